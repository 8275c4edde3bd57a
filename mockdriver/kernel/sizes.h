#pragma once

#include <cstddef>
#include <cstdint>

namespace mockdriver::kernel {

/// Of types in types, constants in constants, loops in loops and calls in calls.
inline constexpr std::uint32_t kMaxNesting = 128;
inline constexpr std::uint32_t kMaxId = 0x3fffff;
/// In one SSA value. Variables in memory may be larger.
inline constexpr std::uint64_t kMaxValueScalars = 1 << 16;
inline constexpr std::uint32_t kMaxRegisters = 1 << 16;
inline constexpr std::uint64_t kMaxPrivateBytes = 1 << 20;
inline constexpr std::uint64_t kMaxLocalBytes = 16 << 20;
inline constexpr std::uint64_t kMaxVariableBytes = 1 << 30;
inline constexpr std::size_t kMaxPrintedBytes = 16 << 20;

/// The strictest alignment of any OpenCL type, that of `long16`.
inline constexpr std::uint64_t kMaxAlignment = 128;

constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t step) {
  return (value + step - 1) / step * step;
}

constexpr std::uint64_t low_bits(std::uint64_t count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

}  // namespace mockdriver::kernel
