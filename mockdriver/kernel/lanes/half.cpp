#include "mockdriver/kernel/lanes/half.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace mockdriver::kernel {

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
