#include "mockdriver/kernel/lanes/lane_ops.h"

#include <cmath>
#include <limits>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace mockdriver::kernel {
namespace {

template <class Int, class Float>
[[gnu::always_inline]] inline Int truncate_saturating(Float x) {
  constexpr Int kLeast = std::numeric_limits<Int>::min();
  constexpr Int kMost = std::numeric_limits<Int>::max();
  constexpr Int kHalfRange = kMost / 2 + 1;
  constexpr Float kPast = static_cast<Float>(kHalfRange) * 2;
  const bool fits = x > static_cast<Float>(kLeast) && x < kPast;
  const auto value = static_cast<Int>(fits ? x : 0);
  return x >= kPast ? kMost : x <= static_cast<Float>(kLeast) ? kLeast : value;
}

template <class U, class Other>
LaneFunction integer_function(LaneOp op) {
  using S = std::make_signed_t<U>;
  using Address = std::uint64_t;
  constexpr U kBits = sizeof(U) * 8;
  switch (op) {
    case LaneOp::kCopy:
      return vectorised([](U a) { return a; });
    case LaneOp::kAdd:
      return vectorised([](U a, U b) { return a + b; });
    case LaneOp::kSub:
      return vectorised([](U a, U b) { return a - b; });
    case LaneOp::kMul:
      return vectorised([](U a, U b) { return a * b; });
    case LaneOp::kAnd:
      return vectorised([](U a, U b) { return a & b; });
    case LaneOp::kOr:
      return vectorised([](U a, U b) { return a | b; });
    case LaneOp::kXor:
      return vectorised([](U a, U b) { return a ^ b; });
    case LaneOp::kShiftLeft:
      return vectorised([](U a, U b) { return a << (b % kBits); });
    case LaneOp::kShiftRight:
      return vectorised([](U a, U b) { return a >> (b % kBits); });
    case LaneOp::kShiftRightSigned:
      return vectorised([](S a, U b) { return a >> (b % kBits); });
    case LaneOp::kEqual:
      return vectorised([](U a, U b) { return a == b; });
    case LaneOp::kNotEqual:
      return vectorised([](U a, U b) { return a != b; });
    case LaneOp::kULess:
      return vectorised([](U a, U b) { return a < b; });
    case LaneOp::kULessEqual:
      return vectorised([](U a, U b) { return a <= b; });
    case LaneOp::kSLess:
      return vectorised([](S a, S b) { return a < b; });
    case LaneOp::kSLessEqual:
      return vectorised([](S a, S b) { return a <= b; });
    case LaneOp::kUMin:
      return vectorised([](U a, U b) { return a < b ? a : b; });
    case LaneOp::kUMax:
      return vectorised([](U a, U b) { return a < b ? b : a; });
    case LaneOp::kSMin:
      return vectorised([](S a, S b) { return a < b ? a : b; });
    case LaneOp::kSMax:
      return vectorised([](S a, S b) { return a < b ? b : a; });
    case LaneOp::kSelect:
      return vectorised([](U a, U b, std::uint32_t c) { return c != 0 ? a : b; });
    case LaneOp::kSignExtend:
      return vectorised([](U a, Immediate bits) {
        const U sign = U{1} << (bits.value - 1);
        return (a ^ sign) - sign;
      });
    case LaneOp::kResize:
      return vectorised([](U a) { return static_cast<Other>(a); });
    case LaneOp::kWidenSigned:
      return vectorised([](S a) { return std::int64_t{a}; });
    case LaneOp::kIndex:
      return vectorised(
          [](S a, Address b, Immediate size) { return b + static_cast<Address>(a) * size.value; });
    case LaneOp::kIndexShift:
      return vectorised(
          [](S a, Address b, Immediate by) { return b + (static_cast<Address>(a) << by.value); });
    case LaneOp::kSToFloat:
      return vectorised([](S a) { return static_cast<float>(a); });
    case LaneOp::kUToFloat:
      return vectorised([](U a) { return static_cast<float>(a); });
    case LaneOp::kSToDouble:
      return vectorised([](S a) { return static_cast<double>(a); });
    case LaneOp::kUToDouble:
      return vectorised([](U a) { return static_cast<double>(a); });
    default:
      return division_function(op, sizeof(U) == 8);
  }
}

template <class F, class Other>
LaneFunction float_function(LaneOp op) {
  switch (op) {
    case LaneOp::kFAdd:
      return vectorised([](F a, F b) { return a + b; });
    case LaneOp::kFSub:
      return vectorised([](F a, F b) { return a - b; });
    case LaneOp::kFMul:
      return vectorised([](F a, F b) { return a * b; });
    case LaneOp::kFDiv:
      return vectorised([](F a, F b) { return a / b; });
    case LaneOp::kFma:
      return vectorised([](F a, F b, F c) { return std::fma(a, b, c); });
    case LaneOp::kSqrt:
      return vectorised([](F a) { return std::sqrt(a); });
    case LaneOp::kFMin:
      return vectorised([](F a, F b) { return b < a || std::isnan(a) ? b : a; });
    case LaneOp::kFMax:
      return vectorised([](F a, F b) { return a < b || std::isnan(a) ? b : a; });
    case LaneOp::kFloor:
      return vectorised([](F a) { return std::floor(a); });
    case LaneOp::kCeil:
      return vectorised([](F a) { return std::ceil(a); });
    case LaneOp::kTrunc:
      return vectorised([](F a) { return std::trunc(a); });
    case LaneOp::kRint:
      return vectorised([](F a) { return std::rint(a); });
    case LaneOp::kFEqual:
      return vectorised([](F a, F b) { return a == b; });
    case LaneOp::kFLess:
      return vectorised([](F a, F b) { return a < b; });
    case LaneOp::kFLessEqual:
      return vectorised([](F a, F b) { return a <= b; });
    case LaneOp::kFLessOrGreater:
      return vectorised([](F a, F b) { return std::islessgreater(a, b); });
    case LaneOp::kFUnordered:
      return vectorised([](F a, F b) { return std::isunordered(a, b); });
    case LaneOp::kFResize:
      return vectorised([](F a) { return static_cast<Other>(a); });
    case LaneOp::kFToS32:
      return vectorised([](F a) { return truncate_saturating<std::int32_t>(a); });
    case LaneOp::kFToU32:
      return lane_by_lane([](F a) { return truncate_saturating<std::uint32_t>(a); });
    case LaneOp::kFToS64:
      return lane_by_lane([](F a) { return truncate_saturating<std::int64_t>(a); });
    default:
      return lane_by_lane([](F a) { return truncate_saturating<std::uint64_t>(a); });
  }
}

}  // namespace

bool has_wide_vectors() {
#if defined(__x86_64__)
  static const bool kHas = [] {
    // Not every compiler's __builtin_cpu_supports knows F16C.
    std::array<unsigned, 4> id = {};
    __get_cpuid(1, &id[0], &id[1], &id[2], &id[3]);
    return (id[2] & bit_F16C) != 0 && __builtin_cpu_supports("avx2") &&
           __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
  }();
  return kHas;
#else
  return false;
#endif
}

LaneFunction lane_function(LaneOp op, bool wide) {
  LaneFunction function;
  if ((op >= LaneOp::kFAdd && op <= LaneOp::kFResize) || op >= LaneOp::kFToS32) {
    function = wide ? float_function<double, float>(op) : float_function<float, double>(op);
  } else {
    function = wide ? integer_function<std::uint64_t, std::uint32_t>(op)
                    : integer_function<std::uint32_t, std::uint64_t>(op);
  }
  function.op = op;
  return function;
}

}  // namespace mockdriver::kernel
