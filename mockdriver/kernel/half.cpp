#include "mockdriver/kernel/half.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "mockdriver/kernel/library_ops.h"

namespace mockdriver::kernel {
namespace {

constexpr std::uint32_t kExponentGap = (127 - 15) << 23;

// Half arithmetic goes through these two, so they have no branches and can be vectorised.

[[gnu::always_inline]] inline std::uint32_t widen_half(std::uint32_t half) {
  const std::uint32_t rest = half & 0x7fff;
  const float tiny = static_cast<float>(static_cast<std::int32_t>(rest)) * 0x1p-24F;
  const std::uint32_t normal = (rest << 13) + (rest >= 0x7c00 ? 2 * kExponentGap : kExponentGap);
  return (half & 0x8000) << 16 | (rest >= 0x400 ? normal : std::bit_cast<std::uint32_t>(tiny));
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

}  // namespace

float half_to_float(std::uint32_t half) { return std::bit_cast<float>(widen_half(half)); }

LaneFunction half_to_float_function() {
  return vectorised([](std::uint32_t half) { return widen_half(half); });
}

LaneFunction float_to_half_function() {
  return vectorised([](std::uint32_t bits) { return narrow_float(bits); });
}

std::uint32_t to_half(double value, Rounding rounding) {
  constexpr std::uint32_t kInfinity = 0x7c00;
  const auto bits = std::bit_cast<std::uint64_t>(value);
  const auto sign = static_cast<std::uint32_t>(bits >> 48) & 0x8000;
  if (std::isnan(value)) return sign | 0x7e00 | (static_cast<std::uint32_t>(bits >> 42) & 0x3ff);
  if (std::isinf(value)) return sign | kInfinity;

  const bool nearest = rounding == Rounding::kNearestEven;
  const bool away = rounding == (sign != 0 ? Rounding::kDown : Rounding::kUp);
  const int exponent = std::max(static_cast<int>((bits >> 52) & 0x7ff) - 1023, -14);
  if (exponent > 15) return sign | (nearest || away ? kInfinity : kInfinity - 1);
  // In units of the last place. A carry out of the fraction runs into the exponent, as it should.
  const double scale = std::bit_cast<double>(static_cast<std::uint64_t>(1033 - exponent) << 52);
  const double units = std::fabs(value) * scale;
  const double whole = nearest ? std::rint(units) : away ? std::ceil(units) : std::floor(units);
  return sign |
         ((static_cast<std::uint32_t>(exponent + 14) << 10) + static_cast<std::uint32_t>(whole));
}

}  // namespace mockdriver::kernel
