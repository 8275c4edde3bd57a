#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>
#include <bit>

#include "mockdriver/kernel/lanes/library_ops.h"
#include "mockdriver/kernel/sizes.h"

namespace mockdriver::kernel {
namespace {

using Bits = std::uint64_t;
using Signed128 = __int128_t;
using Unsigned128 = __uint128_t;

Bits sign_bit(Immediate width) { return Bits{1} << (width.value - 1); }

/// The number that a pattern stands for, in a type where no product or sum of two overflows.
template <class Wide>
Wide number_of(Bits x, Immediate width) {
  if constexpr (std::is_same_v<Wide, Unsigned128>) return x;
  return static_cast<Wide>(static_cast<std::int64_t>((x ^ sign_bit(width)) - sign_bit(width)));
}

template <class Wide>
Bits saturate(Wide x, Immediate width) {
  if constexpr (std::is_same_v<Wide, Unsigned128>) {
    return static_cast<Bits>(std::min<Wide>(x, low_bits(width.value)));
  } else {
    const Wide limit = sign_bit(width);
    return static_cast<Bits>(std::clamp(x, -limit, limit - 1));
  }
}

enum class Arithmetic : std::uint8_t {
  kAbsDiff,
  kAddSat,
  kSubSat,
  kHalfAdd,
  kRoundedHalfAdd,
  kMulHigh,
};

template <class Wide, Arithmetic kWhich>
LaneFunction binary_arithmetic() {
  return lane_by_lane([](Bits x, Bits y, Immediate width) {
    const Wide a = number_of<Wide>(x, width);
    const Wide b = number_of<Wide>(y, width);
    switch (kWhich) {
      case Arithmetic::kAbsDiff:
        return static_cast<Bits>(a < b ? b - a : a - b);
      case Arithmetic::kAddSat:
        return saturate(a + b, width);
      case Arithmetic::kSubSat:
        return std::is_same_v<Wide, Unsigned128> && a < b ? Bits{0} : saturate(a - b, width);
      case Arithmetic::kHalfAdd:
        return static_cast<Bits>((a + b) >> 1);
      case Arithmetic::kRoundedHalfAdd:
        return static_cast<Bits>((a + b + 1) >> 1);
      default:
        return static_cast<Bits>((a * b) >> width.value);
    }
  });
}

template <class Wide, bool kSaturating>
LaneFunction multiply_add() {
  return lane_by_lane([](Bits x, Bits y, Bits z, Immediate width) {
    const Wide product = number_of<Wide>(x, width) * number_of<Wide>(y, width);
    if (kSaturating) return saturate(product + number_of<Wide>(z, width), width);
    return static_cast<Bits>(product >> width.value) + z;
  });
}

Bits float_infinity(Immediate width) {
  return width.value == 16 ? 0x7c00 : width.value == 32 ? 0x7f800000 : Bits{0x7ff} << 52;
}

Bits quiet_nan(Immediate width) {
  return (float_infinity(width) | float_infinity(width) >> 1) & ~sign_bit(width);
}

Bits next_after(Bits x, Bits y, Immediate width) {
  const Bits sign = sign_bit(width);
  const Bits from = x & ~sign;
  const Bits to = y & ~sign;
  if (std::max(from, to) > float_infinity(width)) return quiet_nan(width);
  if (x == y || (from == 0 && to == 0)) return y;
  if (from == 0) return (y & sign) | 1;
  return (x & sign) == (y & sign) && from < to ? x + 1 : x - 1;
}

}  // namespace

std::optional<LaneFunction> bits_function(std::uint32_t instruction) {
  namespace cl = OpenCLLIB;
  using enum Arithmetic;
  // clang-format off
  switch (instruction) {
    case cl::SAbs_diff: return binary_arithmetic<Signed128, kAbsDiff>();
    case cl::UAbs_diff: return binary_arithmetic<Unsigned128, kAbsDiff>();
    case cl::SAdd_sat: return binary_arithmetic<Signed128, kAddSat>();
    case cl::UAdd_sat: return binary_arithmetic<Unsigned128, kAddSat>();
    case cl::SSub_sat: return binary_arithmetic<Signed128, kSubSat>();
    case cl::USub_sat: return binary_arithmetic<Unsigned128, kSubSat>();
    case cl::SHadd: return binary_arithmetic<Signed128, kHalfAdd>();
    case cl::UHadd: return binary_arithmetic<Unsigned128, kHalfAdd>();
    case cl::SRhadd: return binary_arithmetic<Signed128, kRoundedHalfAdd>();
    case cl::URhadd: return binary_arithmetic<Unsigned128, kRoundedHalfAdd>();
    case cl::SMul_hi: return binary_arithmetic<Signed128, kMulHigh>();
    case cl::UMul_hi: return binary_arithmetic<Unsigned128, kMulHigh>();
    case cl::SMad_hi: return multiply_add<Signed128, false>();
    case cl::UMad_hi: return multiply_add<Unsigned128, false>();
    case cl::SMad_sat: return multiply_add<Signed128, true>();
    case cl::UMad_sat: return multiply_add<Unsigned128, true>();
    // clang-format on
    case cl::Clz:
      return lane_by_lane([](Bits x, Immediate width) {
        return width.value - static_cast<Bits>(std::bit_width(x));
      });
    case cl::Ctz:
      return lane_by_lane([](Bits x, Immediate width) {
        return x == 0 ? width.value : static_cast<Bits>(std::countr_zero(x));
      });
    case cl::Popcount:
      return lane_by_lane([](Bits x) { return static_cast<Bits>(std::popcount(x)); });
    case cl::Nan:
      return lane_by_lane(
          [](Bits code, Immediate width) { return (code & ~sign_bit(width)) | quiet_nan(width); });
    case cl::Nextafter:
      return lane_by_lane([](Bits x, Bits y, Immediate width) { return next_after(x, y, width); });
    default:
      return std::nullopt;
  }
}

LaneFunction bit_reverse_function() {
  return lane_by_lane([](Bits x, Immediate width) {
    Bits reversed = 0;
    for (Bits bit = 0; bit < width.value; ++bit) reversed = reversed << 1 | ((x >> bit) & 1);
    return reversed;
  });
}

}  // namespace mockdriver::kernel
