#pragma once

#include <cstddef>

#include "mockdriver/kernel/program.h"

namespace mockdriver::kernel {

/// A group of at most `limit` work-items that divides `global_size`, chosen as Intel's driver
/// chooses. It takes no account of a size that the kernel requires.
Size3 default_local_size(const KernelInfo& kernel, const Size3& global_size, std::size_t limit);

}  // namespace mockdriver::kernel
