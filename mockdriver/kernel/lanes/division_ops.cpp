// Integer division. Processors have none for vectors, but a division of doubles is exact for
// numbers below 2^51. The rare lanes with larger ones are then done again, one by one.

#include <bit>
#include <cmath>

#include "mockdriver/kernel/lanes/lane_ops.h"

namespace mockdriver::kernel {
namespace {

/// Adding it to a small whole number puts that into the low bits of the double.
constexpr double kShifter = 0x1.8p52;
constexpr auto kShifterBits = std::bit_cast<std::uint64_t>(kShifter);
constexpr int kExactBits = 51;

template <class T>
[[gnu::always_inline]] inline double as_double(T x) {
  if constexpr (std::is_same_v<T, std::int32_t>) {
    return x;
  } else if constexpr (std::is_same_v<T, std::uint32_t>) {
    return static_cast<std::int32_t>(x ^ 0x80000000U) + 0x1p31;
  } else {
    return std::bit_cast<double>(static_cast<std::uint64_t>(x) + kShifterBits) - kShifter;
  }
}

/// 0 if as_double() is exact.
template <class T>
[[gnu::always_inline]] inline std::uint64_t excess_of(T x) {
  const std::uint64_t offset = std::is_signed_v<T> ? std::uint64_t{1} << (kExactBits - 1) : 0;
  return (static_cast<std::uint64_t>(x) + offset) >> kExactBits;
}

/// Division by zero and overflow give an undefined value in a kernel, and must not trap the host.
template <LaneOp kOp, class T, class U = std::make_unsigned_t<T>>
[[gnu::always_inline]] inline U finish(T a, T b, U quotient) {
  if constexpr (kOp == LaneOp::kUDiv || kOp == LaneOp::kSDiv) return b == 0 ? ~U{0} : quotient;
  const U rest = static_cast<U>(a) - quotient * static_cast<U>(b);
  if constexpr (kOp != LaneOp::kSMod) return rest;
  const bool other_sign = rest != 0 && (static_cast<T>(rest) ^ b) < 0;
  return b == 0 ? 0 : other_sign ? rest + static_cast<U>(b) : rest;
}

template <LaneOp kOp, class T>
[[gnu::always_inline]] inline void divide(void* __restrict out, const void* dividends,
                                          const void* divisors, const void* /*unused*/,
                                          std::size_t count, std::uint64_t /*immediate*/) {
  using U = std::make_unsigned_t<T>;
  const auto* const a = static_cast<const T*>(dividends);
  const auto* const b = static_cast<const T*>(divisors);
  std::uint64_t excess = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const double whole = std::trunc(as_double(a[i]) / as_double(b[i]));
    const auto quotient =
        static_cast<U>(std::bit_cast<std::uint64_t>(whole + kShifter) - kShifterBits);
    static_cast<U*>(out)[i] = finish<kOp>(a[i], b[i], quotient);
    if constexpr (sizeof(T) == 8) excess |= excess_of(a[i]) | excess_of(b[i]);
  }
  for (std::size_t i = 0; excess != 0 && i < count; ++i) {
    if ((excess_of(a[i]) | excess_of(b[i])) == 0) continue;
    const bool may_trap = b[i] == 0 || (std::is_signed_v<T> && b[i] == static_cast<T>(-1));
    const U quotient = may_trap ? 0 - static_cast<U>(a[i]) : static_cast<U>(a[i] / b[i]);
    static_cast<U*>(out)[i] = finish<kOp>(a[i], b[i], quotient);
  }
}

template <class U>
LaneFn division_of(LaneOp op) {
  using S = std::make_signed_t<U>;
  // clang-format off
  switch (op) {
    case LaneOp::kUDiv: return Built<divide<LaneOp::kUDiv, U>>::best();
    case LaneOp::kURem: return Built<divide<LaneOp::kURem, U>>::best();
    case LaneOp::kSDiv: return Built<divide<LaneOp::kSDiv, S>>::best();
    case LaneOp::kSRem: return Built<divide<LaneOp::kSRem, S>>::best();
    default: return Built<divide<LaneOp::kSMod, S>>::best();
  }
  // clang-format on
}

}  // namespace

LaneFunction division_function(LaneOp op, bool wide) {
  return {.run = wide ? division_of<std::uint64_t>(op) : division_of<std::uint32_t>(op),
          .arity = 2,
          .wide_in = {wide, wide},
          .wide_out = wide};
}

}  // namespace mockdriver::kernel
