#pragma once

#include "mockdriver/kernel/lowering/code.h"

namespace mockdriver::kernel {

/// Sets `live_until` of the instructions and moves of a function whose `registers` registers are
/// still virtual.
void find_live_ranges(Function& function, std::size_t registers);

}  // namespace mockdriver::kernel
