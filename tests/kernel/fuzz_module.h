#pragma once

#include <span>

#include "mockdriver/kernel/launch.h"

namespace mockdriver::kernel {

/// Loads any bytes as a module and briefly runs its kernels. False if it was refused.
bool load_and_run(std::span<const std::byte> bytes);

}  // namespace mockdriver::kernel
