#pragma once

#include <bit>
#include <cstdint>

namespace mockdriver::kernel {

/// In the order of SPIR-V's FPRoundingMode.
enum class Rounding : std::uint8_t { kNearestEven, kTowardZero, kUp, kDown };

inline constexpr std::uint32_t kExponentGap = (127 - 15) << 23;

// These two work on bit patterns, and have no branches so that they can be vectorised. Both make a
// NaN quiet, and the second rounds to the nearest.

[[gnu::always_inline]] inline std::uint32_t widen_half(std::uint32_t half) {
  const std::uint32_t rest = half & 0x7fff;
  const float tiny = static_cast<float>(static_cast<std::int32_t>(rest)) * 0x1p-24F;
  const std::uint32_t normal = (rest << 13) + (rest >= 0x7c00 ? 2 * kExponentGap : kExponentGap);
  const std::uint32_t quiet = rest > 0x7c00 ? 0x400000 : 0;
  return (half & 0x8000) << 16 | quiet |
         (rest >= 0x400 ? normal : std::bit_cast<std::uint32_t>(tiny));
}

[[gnu::always_inline]] inline std::uint32_t narrow_float(std::uint32_t bits) {
  const std::uint32_t rest = bits & 0x7fffffff;
  // The last place of 0.5 is that of a subnormal half, so this sum does the rounding.
  const std::uint32_t tiny =
      std::bit_cast<std::uint32_t>(std::bit_cast<float>(rest) + 0.5F) & 0x7ff;
  const std::uint32_t rounded = (rest - kExponentGap + 0xfff + ((rest >> 13) & 1)) >> 13;
  const std::uint32_t normal = rounded < 0x7c00 ? rounded : 0x7c00;
  const std::uint32_t number = rest < std::bit_cast<std::uint32_t>(0x1p-14F) ? tiny : normal;
  return ((bits >> 16) & 0x8000) | (rest > 0x7f800000 ? 0x7e00 | ((rest >> 13) & 0x3ff) : number);
}

inline float half_to_float(std::uint32_t half) { return std::bit_cast<float>(widen_half(half)); }
std::uint32_t to_half(double value, Rounding rounding = Rounding::kNearestEven);

}  // namespace mockdriver::kernel
