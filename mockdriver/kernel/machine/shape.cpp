#include "mockdriver/kernel/machine/shape.h"

#include <bit>

#include "mockdriver/kernel/lanes/lane_ops.h"
#include "mockdriver/kernel/sizes.h"

namespace mockdriver::kernel {
namespace {

using enum LaneOp;

std::uint64_t sign_extended(std::uint64_t x) {
  return static_cast<std::uint64_t>(std::int64_t{static_cast<std::int32_t>(x)});
}

/// The least and the greatest lane. Signed ones have their top bit flipped, which keeps their
/// order.
struct Bounds {
  std::uint64_t least;
  std::uint64_t greatest;
  bool hold;  ///< Or else its lanes wrap.
};

/// Arithmetic on the shapes of one width. Each function that returns a truth says whether it has
/// set the result, which may have more bits than its lanes.
class Arithmetic {
 public:
  Arithmetic(bool wide, const Layout& layout, Shape& result)
      : bits_(wide ? 64 : 32), layout_(layout), result_(result) {}

  bool apply(LaneOp op, const Shape& a, const Shape& b, std::uint64_t immediate) {
    const std::uint64_t shift = b.base & (bits_ - 1);
    // clang-format off
    switch (op) {
      case kCopy: return give(a);
      case kAdd: return give(a) && scale_and_add(1, b);
      case kSub: return give(b) && scale_and_add(UINT64_MAX, a);
      case kResize: return widen(a, false);
      case kWidenSigned: return widen(a, true);
      case kIndex: return widen(a, true) && scale_and_add(immediate, b);
      case kIndexShift: return widen(a, true) && scale_and_add(std::uint64_t{1} << immediate, b);
      case kEqual: case kNotEqual: return compare_equal(a, b, op == kEqual);
      case kULess: case kSLess: return compare_less(a, b, op == kSLess, true);
      case kULessEqual: case kSLessEqual: return compare_less(b, a, op == kSLessEqual, false);
      case kUMin: case kSMin: return choose(a, b, op == kSMin, true);
      case kUMax: case kSMax: return choose(a, b, op == kSMax, false);
      case kShiftLeft: return b.is_uniform() && give(a) && scale_and_add(std::uint64_t{1} << shift, {});
      case kShiftRight: return b.is_uniform() && shift_right(a, shift, false);
      case kShiftRightSigned: return b.is_uniform() && shift_right(a, shift, true);
      case kMul: case kAnd: case kOr: case kXor:
        return a.is_uniform() ? with_uniform(op, b, a.base) : b.is_uniform() && with_uniform(op, a, b.base);
      case kUDiv: case kSDiv: return b.is_uniform() && divide(a, b.base, false);
      case kURem: case kSRem: case kSMod: return b.is_uniform() && divide(a, b.base, true);
      default: return false;
    }
    // clang-format on
  }

 private:
  [[nodiscard]] std::uint64_t top_bit() const { return std::uint64_t{1} << (bits_ - 1); }

  bool give(const Shape& shape) {
    result_.copy(shape);
    return true;
  }
  bool give(std::uint64_t value) { return give(Shape{value}); }
  bool scale_and_add(std::uint64_t factor, const Shape& added) {
    result_.base = result_.base * factor + added.base;
    for (std::size_t axis = 0; axis < 3; ++axis)
      result_.step[axis] = result_.step[axis] * factor + added.step[axis];
    return true;
  }

  [[nodiscard]] Bounds bounds_of(const Shape& shape, bool is_signed) const {
    const auto [below, above] = shape.reach(layout_);
    const std::uint64_t base = is_signed ? shape.base ^ top_bit() : shape.base;
    return {base - below, base + above,
            shape.has_small_steps() && below <= base && above <= low_bits(bits_) - base};
  }

  bool widen(const Shape& a, bool is_signed) {
    give(a);
    if (bits_ == 64) return true;
    if (is_signed) result_.base = sign_extended(a.base);
    return bounds_of(a, is_signed).hold;
  }

  bool compare_less(const Shape& a, const Shape& b, bool is_signed, bool wanted) {
    const Bounds left = bounds_of(a, is_signed);
    const Bounds right = bounds_of(b, is_signed);
    const bool is_less = left.greatest < right.least;
    return left.hold && right.hold && (is_less || left.least >= right.greatest) &&
           give(is_less == wanted ? 1 : 0);
  }
  bool compare_equal(const Shape& a, const Shape& b, bool wanted) {
    if (a.has_steps_of(b)) return give((a.base == b.base) == wanted ? 1 : 0);
    const Bounds left = bounds_of(a, false);
    const Bounds right = bounds_of(b, false);
    return left.hold && right.hold &&
           (left.greatest < right.least || right.greatest < left.least) && give(wanted ? 0 : 1);
  }
  bool choose(const Shape& a, const Shape& b, bool is_signed, bool least) {
    const Bounds left = bounds_of(a, is_signed);
    const Bounds right = bounds_of(b, is_signed);
    const bool is_less = left.greatest <= right.least;
    return left.hold && right.hold && (is_less || right.greatest <= left.least) &&
           give(is_less == least ? a : b);
  }

  /// The low bits that all lanes share.
  static std::uint64_t fixed_low_bits(const Shape& a) {
    return low_bits(
        static_cast<std::uint64_t>(std::countr_zero(a.step[0] | a.step[1] | a.step[2])));
  }
  /// The bits in which lanes may differ.
  [[nodiscard]] std::uint64_t varying_bits(const Shape& a) const {
    const Bounds bounds = bounds_of(a, false);
    const std::uint64_t differing = bounds.hold ? bounds.least ^ bounds.greatest : low_bits(bits_);
    return low_bits(64 - static_cast<std::uint64_t>(std::countl_zero(differing))) &
           ~fixed_low_bits(a);
  }

  bool shift_right(const Shape& a, std::uint64_t by, bool is_signed) {
    const auto shifted = [&](std::uint64_t x) {
      return static_cast<std::uint64_t>(static_cast<std::int64_t>(x) >> by);
    };
    give(is_signed ? shifted(bits_ == 64 ? a.base : sign_extended(a.base)) : a.base >> by);
    if ((low_bits(by) & ~fixed_low_bits(a)) != 0) return (varying_bits(a) >> by) == 0;
    for (std::size_t axis = 0; axis < 3; ++axis) result_.step[axis] = shifted(a.step[axis]);
    return bounds_of(a, is_signed).hold;
  }

  /// A bitwise operation must keep all the bits that vary, or fix them all.
  bool with_uniform(LaneOp op, const Shape& a, std::uint64_t b) {
    if (op == kMul) return give(a) && scale_and_add(b, {});
    const std::uint64_t base = op == kAnd ? a.base & b : op == kOr ? a.base | b : a.base ^ b;
    const std::uint64_t kept = op == kAnd ? b : ~b;
    const std::uint64_t varying = varying_bits(a);
    if (op != kXor && (varying & kept) == 0) return give(base);
    give(a);
    result_.base = base;
    return (varying & ~kept) == 0;
  }

  /// All lanes must have one quotient, as in a row of a matrix.
  bool divide(const Shape& a, std::uint64_t b, bool gives_rest) {
    const Bounds bounds = bounds_of(a, false);
    if (!bounds.hold || b == 0 || (bounds.greatest | b) >= top_bit()) return false;
    const std::uint64_t quotient = bounds.least / b;
    if (bounds.greatest - quotient * b >= b) return false;
    return gives_rest ? give(a) && scale_and_add(1, {0 - quotient * b}) : give(quotient);
  }

  std::uint64_t bits_;
  const Layout& layout_;
  Shape& result_;
};

}  // namespace

[[gnu::flatten]] bool combine(const Instruction& instruction, const Shape& a, const Shape& b,
                              const Shape& c, const Layout& layout, Shape& result) {
  const LaneOp op = instruction.op.value_or(kFAdd);
  if (op == kSelect) {
    result.copy(c.base != 0 ? a : b);
    return c.is_uniform();
  }
  if (!Arithmetic(instruction.in[0].wide(), layout, result).apply(op, a, b, instruction.immediate))
    return false;
  if (instruction.out.wide()) return true;
  result.base &= UINT32_MAX;
  for (std::uint64_t& step : result.step) step = sign_extended(step);
  return true;
}

}  // namespace mockdriver::kernel
