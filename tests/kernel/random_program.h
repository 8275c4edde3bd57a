#pragma once

#include <cstdint>
#include <string>

namespace mockdriver::kernel {

/// An OpenCL C kernel `random_SEED(out, in)` of integer arithmetic in every width, with branches,
/// loops, switches and a private array. Its behaviour is fully defined.
std::string random_kernel(std::uint32_t seed);

/// A kernel `indexing_SEED(global uint* out, global const uint* in, uint n)` that computes indexes
/// from its ids, in any number of dimensions. It may race, and may overrun buffers of 2^14 words.
std::string random_indexing_kernel(std::uint32_t seed);

}  // namespace mockdriver::kernel
