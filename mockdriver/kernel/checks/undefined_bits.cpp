#include "mockdriver/kernel/checks/undefined_bits.h"

#include "mockdriver/kernel/sizes.h"

namespace mockdriver::kernel {

Propagated propagate(const Instruction& instruction, const std::array<PartlyDefined, 3>& in) {
  const std::optional<LaneOp> op = instruction.op;
  const auto& [a, b, c] = in;
  const std::uint64_t all = low_bits(8 * instruction.out.lane_bytes());
  const std::uint64_t either = a.undefined | b.undefined;
  const std::uint64_t carried = (either | (0 - either)) & all;
  const auto moved = [&] {
    std::uint64_t bits = 0;
    instruction.lanes(&bits, &a.undefined, &b.value, nullptr, 1, instruction.immediate);
    return Propagated{bits, false};
  };
  if (!op) return {all};
  switch (*op) {
    case LaneOp::kCopy:
    case LaneOp::kSignExtend:
    case LaneOp::kResize:
    case LaneOp::kWidenSigned:
      return moved();
    case LaneOp::kShiftLeft:
    case LaneOp::kShiftRight:
    case LaneOp::kShiftRightSigned:
      // Compilers shift whole bytes to copy them, and by other amounts to multiply and divide.
      return b.undefined == 0 ? Propagated{moved().undefined, b.value % 8 != 0} : Propagated{all};
    case LaneOp::kAnd:
      return {either & (a.value | a.undefined) & (b.value | b.undefined), false};
    case LaneOp::kOr:
      return {either & (~a.value | a.undefined) & (~b.value | b.undefined), false};
    case LaneOp::kXor:
      return {either};
    case LaneOp::kAdd:
    case LaneOp::kSub:
      return {carried};
    case LaneOp::kMul:
      return {(a.value | a.undefined) == 0 || (b.value | b.undefined) == 0 ? 0 : carried};
    case LaneOp::kSelect:
      if ((c.undefined & 1) != 0) return {either | (a.value ^ b.value)};
      return {c.value != 0 ? a.undefined : b.undefined, false};
    case LaneOp::kEqual:
    case LaneOp::kNotEqual:
      return {((a.value ^ b.value) & ~either) == 0 ? 1U : 0U};
    case LaneOp::kULess:
    case LaneOp::kULessEqual:
    case LaneOp::kSLess:
    case LaneOp::kSLessEqual: {
      // Flipping the sign turns a signed comparison into an unsigned one.
      const std::uint64_t sign =
          *op >= LaneOp::kSLess ? std::uint64_t{1} << (8 * instruction.in[0].lane_bytes() - 1) : 0;
      const auto least = [&](PartlyDefined x) { return (x.value ^ sign) & ~x.undefined; };
      const auto most = [&](PartlyDefined x) { return (x.value ^ sign) | x.undefined; };
      const bool is_strict = *op == LaneOp::kULess || *op == LaneOp::kSLess;
      const auto holds = [&](std::uint64_t x, std::uint64_t y) {
        return is_strict ? x < y : x <= y;
      };
      return {holds(least(a), most(b)) != holds(most(a), least(b)) ? 1U : 0U};
    }
    default:
      return {*op >= LaneOp::kFEqual && *op <= LaneOp::kFUnordered ? 1 : all};
  }
}

}  // namespace mockdriver::kernel
