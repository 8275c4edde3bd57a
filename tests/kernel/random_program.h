#pragma once

#include <cstdint>
#include <string>

namespace mockdriver::kernel {

/// An OpenCL C kernel `random_SEED(out, in)` of integer arithmetic in every width, with branches,
/// loops, switches and a private array. Its behaviour is fully defined.
std::string random_kernel(std::uint32_t seed);

}  // namespace mockdriver::kernel
