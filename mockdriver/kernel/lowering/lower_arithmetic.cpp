#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>

#include "mockdriver/kernel/lanes/library_ops.h"
#include "mockdriver/kernel/lowering/lowering.h"
#include "mockdriver/kernel/sizes.h"

namespace mockdriver::kernel {

using enum LaneOp;

bool Lowering::lower_arithmetic(Words words) {
  const auto with_each = [&](TypeKind kind, auto compute) {
    const Value x = operand(words, 3, kind);
    define_each(words, [&](std::size_t i) { return compute(component(x, i), x.type->bits); });
  };
  // clang-format off
  switch (words.op()) {
    case Op::OpIAdd: map_ints(words, kAdd, false); break;
    case Op::OpISub: map_ints(words, kSub, false); break;
    case Op::OpIMul: map_ints(words, kMul, false); break;
    case Op::OpUDiv: map_ints(words, kUDiv, false); break;
    case Op::OpSDiv: map_ints(words, kSDiv, true); break;
    case Op::OpUMod: map_ints(words, kURem, false); break;
    case Op::OpSRem: map_ints(words, kSRem, true); break;
    case Op::OpSMod: map_ints(words, kSMod, true); break;
    case Op::OpBitwiseAnd: case Op::OpLogicalAnd: map_ints(words, kAnd, false); break;
    case Op::OpBitwiseOr: case Op::OpLogicalOr: map_ints(words, kOr, false); break;
    case Op::OpBitwiseXor: map_ints(words, kXor, false); break;
    case Op::OpShiftLeftLogical: map_ints(words, kShiftLeft, false); break;
    case Op::OpShiftRightLogical: map_ints(words, kShiftRight, false); break;
    case Op::OpShiftRightArithmetic: map_ints(words, kShiftRightSigned, true); break;
    case Op::OpFAdd: map_floats(words, kFAdd); break;
    case Op::OpFSub: map_floats(words, kFSub); break;
    case Op::OpFMul: case Op::OpVectorTimesScalar: map_floats(words, kFMul); break;
    case Op::OpFDiv: map_floats(words, kFDiv); break;
    case Op::OpFRem: case Op::OpFMod: lower_float_modulo(words); break;
    case Op::OpDot: lower_dot(words); break;
    case Op::OpBitCount: map_bits(words, *bits_function(OpenCLLIB::Popcount), 3); break;
    case Op::OpBitReverse: map_bits(words, bit_reverse_function(), 3); break;
    case Op::OpIAddCarry: case Op::OpISubBorrow: case Op::OpUMulExtended: case Op::OpSMulExtended:
      lower_extended_arithmetic(words); break;
    case Op::OpBitFieldInsert: case Op::OpBitFieldSExtract: case Op::OpBitFieldUExtract:
      lower_bit_field(words); break;
    // clang-format on
    case Op::OpSNegate:
      with_each(TypeKind::kInt, [&](Operand x, std::uint32_t bits) {
        return out_.wrap(out_.apply(kSub, out_.literal(0, x), x), bits);
      });
      break;
    case Op::OpFNegate:
      with_each(TypeKind::kFloat, [&](Operand x, std::uint32_t bits) {
        return out_.with(kXor, x, low_bits(bits - 1) + 1);
      });
      break;
    case Op::OpNot:
    case Op::OpLogicalNot:
      with_each(numbers(words, 3).type->component().kind,
                [&](Operand x, std::uint32_t bits) { return out_.with(kXor, x, low_bits(bits)); });
      break;
    default:
      return false;
  }
  return true;
}

void Lowering::map_ints(Words words, LaneOp op, bool is_signed, std::uint32_t first) {
  const Value a = numbers(words, first);
  const Value b = numbers(words, first + 1);
  const std::uint32_t bits = a.type->bits;
  const bool is_shift = op >= kShiftLeft && op <= kShiftRightSigned;
  const bool stays_inside = op == kAnd || op == kOr || op == kXor || op == kShiftRight;
  define_each(words, [&](std::size_t i) {
    Operand x = component(a, i);
    Operand y = component(b, i);
    if (is_signed) x = out_.extend(x, bits);
    if (is_signed && !is_shift) y = out_.extend(y, bits);
    const Operand result = out_.apply(op, x, is_shift ? out_.resize(y, x.wide()) : y);
    return stays_inside ? result : out_.wrap(result, bits);
  });
}

void Lowering::map_floats(Words words, LaneOp op, std::uint32_t first) {
  const std::uint32_t bits = result_type(words, TypeKind::kFloat).bits;
  const LaneFunction function = lane_function(op, bits == 64);
  define_each(words, [&](std::size_t i) {
    std::array<Operand, 3> in;
    for (std::uint32_t k = 0; k < function.arity; ++k) {
      const Value x = operand(words, first + k, TypeKind::kFloat);
      in[k] = promote(component(x, i), bits);
    }
    // Of these operations, only a fused one can be changed by rounding it first to float.
    if (bits == 16 && op == kFma) return out_.half_fma(in[0], in[1], in[2]);
    return demote(out_.apply(function, in[0], in[1], in[2]), bits);
  });
}

void Lowering::map_bits(Words words, const LaneFunction& function, std::uint32_t first) {
  const std::uint32_t bits = numbers(words, first).type->bits;
  const Type& result = result_type(words);
  define_each(words, [&](std::size_t i) {
    std::array<Operand, 3> in;
    for (std::uint32_t k = 0; k < function.arity; ++k) {
      in[k] = out_.resize(component(numbers(words, first + k), i), true);
    }
    return out_.convert_int(out_.apply(function, in[0], in[1], in[2], bits), 64, result.bits,
                            false);
  });
}

void Lowering::lower_float_modulo(Words words) {
  const std::uint32_t bits = result_type(words, TypeKind::kFloat).bits;
  const std::vector<Operand> a = doubles(words, 3);
  const std::vector<Operand> b = doubles(words, 4);
  define_each(words, [&](std::size_t i) {
    const Operand y = component({nullptr, b}, i);
    Operand rest = out_.apply(*math_function(OpenCLLIB::Fmod), component({nullptr, a}, i), y);
    if (words.op() == Op::OpFMod) {
      // The result takes the divisor's sign.
      const Operand differs = out_.with(kSLess, out_.apply(kXor, rest, y), 0);
      const Operand moves = out_.apply(kAnd, differs, out_.with(kFLessOrGreater, rest, 0));
      rest = out_.select(moves, out_.apply(kFAdd, rest, y), rest);
    }
    return out_.convert_float(rest, 64, bits);
  });
}

void Lowering::lower_dot(Words words) {
  const Value a = operand(words, 3, TypeKind::kFloat);
  const Value b = operand(words, 4, TypeKind::kFloat);
  const std::uint32_t bits = a.type->bits;
  Operand sum;
  for (std::size_t i = 0; i < a.scalars.size(); ++i) {
    const Operand x = promote(a.scalars[i], bits);
    const Operand y = promote(component(b, i), bits);
    sum = i == 0 ? out_.apply(kFMul, x, y) : out_.apply(kFma, x, y, sum);
  }
  define(words, demote(sum, bits));
}

/// The result is a struct of the low parts and then the high parts.
void Lowering::lower_extended_arithmetic(Words words) {
  const Value a = operand(words, 3, TypeKind::kInt);
  const Value b = operand(words, 4, TypeKind::kInt);
  const std::uint32_t bits = a.type->bits;
  const std::size_t count = a.scalars.size();
  std::vector<Operand> result(2 * count);
  for (std::size_t i = 0; i < count; ++i) {
    const Operand x = a.scalars[i];
    const Operand y = component(b, i);
    Operand high;
    if (words.op() == Op::OpIAddCarry) {
      result[i] = out_.wrap(out_.apply(kAdd, x, y), bits);
      high = out_.apply(kULess, result[i], x);
    } else if (words.op() == Op::OpISubBorrow) {
      result[i] = out_.wrap(out_.apply(kSub, x, y), bits);
      high = out_.apply(kULess, x, y);
    } else {
      const auto which = words.op() == Op::OpSMulExtended ? OpenCLLIB::SMul_hi : OpenCLLIB::UMul_hi;
      result[i] = out_.wrap(out_.apply(kMul, x, y), bits);
      high =
          out_.apply(*bits_function(which), out_.resize(x, true), out_.resize(y, true), {}, bits);
    }
    result[count + i] = out_.wrap(out_.resize(high, x.wide()), bits);
  }
  define(words, result);
}

void Lowering::lower_bit_field(Words words) {
  const bool inserts = words.op() == Op::OpBitFieldInsert;
  const Value base = operand(words, 3, TypeKind::kInt);
  const Operand offset = size_operand(words, inserts ? 5 : 4);
  const Operand count = size_operand(words, inserts ? 6 : 5);
  const Operand zero = out_.literal(0, true);
  const Operand sign =
      out_.select(out_.with(kEqual, count, 0), zero,
                  out_.apply(kShiftLeft, out_.literal(1, true), out_.with(kSub, count, 1)));
  const Operand mask = out_.select(out_.with(kEqual, count, 0), zero,
                                   out_.with(kSub, out_.apply(kAdd, sign, sign), 1));
  define_each(words, [&](std::size_t i) {
    Operand x = out_.resize(component(base, i), true);
    if (inserts) {
      const Operand field = out_.resize(component(operand(words, 4, TypeKind::kInt), i), true);
      const Operand changed = out_.apply(kXor, x, out_.apply(kShiftLeft, field, offset));
      x = out_.apply(kXor, x, out_.apply(kAnd, changed, out_.apply(kShiftLeft, mask, offset)));
    } else {
      x = out_.apply(kAnd, out_.apply(kShiftRight, x, offset), mask);
    }
    if (words.op() == Op::OpBitFieldSExtract) x = out_.apply(kSub, out_.apply(kXor, x, sign), sign);
    return out_.convert_int(x, 64, base.type->bits, false);
  });
}

bool Lowering::lower_comparison(Words words) {
  constexpr bool kSwap = true;
  constexpr bool kKeep = false;
  // clang-format off
  switch (words.op()) {
    case Op::OpIEqual: case Op::OpLogicalEqual: case Op::OpPtrEqual:
      compare_ints(words, kEqual, kKeep); break;
    case Op::OpINotEqual: case Op::OpLogicalNotEqual: case Op::OpPtrNotEqual:
      compare_ints(words, kNotEqual, kKeep); break;
    case Op::OpULessThan: compare_ints(words, kULess, kKeep); break;
    case Op::OpULessThanEqual: compare_ints(words, kULessEqual, kKeep); break;
    case Op::OpUGreaterThan: compare_ints(words, kULess, kSwap); break;
    case Op::OpUGreaterThanEqual: compare_ints(words, kULessEqual, kSwap); break;
    case Op::OpSLessThan: compare_ints(words, kSLess, kKeep, true); break;
    case Op::OpSLessThanEqual: compare_ints(words, kSLessEqual, kKeep, true); break;
    case Op::OpSGreaterThan: compare_ints(words, kSLess, kSwap, true); break;
    case Op::OpSGreaterThanEqual: compare_ints(words, kSLessEqual, kSwap, true); break;
    case Op::OpFOrdEqual: compare_floats(words, kFEqual, kKeep, false); break;
    case Op::OpFOrdNotEqual: case Op::OpLessOrGreater:
      compare_floats(words, kFLessOrGreater, kKeep, false); break;
    case Op::OpFOrdLessThan: compare_floats(words, kFLess, kKeep, false); break;
    case Op::OpFOrdLessThanEqual: compare_floats(words, kFLessEqual, kKeep, false); break;
    case Op::OpFOrdGreaterThan: compare_floats(words, kFLess, kSwap, false); break;
    case Op::OpFOrdGreaterThanEqual: compare_floats(words, kFLessEqual, kSwap, false); break;
    // An unordered comparison is the negation of the opposite ordered one.
    case Op::OpFUnordEqual: compare_floats(words, kFLessOrGreater, kKeep, true); break;
    case Op::OpFUnordNotEqual: compare_floats(words, kFEqual, kKeep, true); break;
    case Op::OpFUnordLessThan: compare_floats(words, kFLessEqual, kSwap, true); break;
    case Op::OpFUnordLessThanEqual: compare_floats(words, kFLess, kSwap, true); break;
    case Op::OpFUnordGreaterThan: compare_floats(words, kFLessEqual, kKeep, true); break;
    case Op::OpFUnordGreaterThanEqual: compare_floats(words, kFLess, kKeep, true); break;
    case Op::OpUnordered: compare_floats(words, kFUnordered, kKeep, false); break;
    case Op::OpOrdered: compare_floats(words, kFUnordered, kKeep, true); break;
    case Op::OpIsNan: case Op::OpIsInf: case Op::OpIsFinite: case Op::OpIsNormal:
    case Op::OpSignBitSet:
      classify_floats(words); break;
    // clang-format on
    case Op::OpAny:
    case Op::OpAll: {
      const Scalars all = operand(words, 3, TypeKind::kBool).scalars;
      Operand result = all[0];
      for (const Operand next : all.subspan(1)) {
        result = out_.apply(words.op() == Op::OpAny ? kOr : kAnd, result, next);
      }
      define(words, result);
      break;
    }
    default:
      return false;
  }
  return true;
}

void Lowering::compare_ints(Words words, LaneOp op, bool swap, bool is_signed) {
  const auto side = [&](std::uint32_t index, std::size_t i) {
    const Value x = value(words[index]);
    if (x.type->component().kind == TypeKind::kPointer) return component(x, 2 * i);
    const Operand scalar = component(numbers(words, index), i);
    return is_signed ? out_.extend(scalar, x.type->bits) : scalar;
  };
  define_each(words, [&](std::size_t i) {
    const Operand left = side(swap ? 4 : 3, i);
    return out_.apply(op, left, side(swap ? 3 : 4, i));
  });
}

void Lowering::compare_floats(Words words, LaneOp op, bool swap, bool negate) {
  const Value a = operand(words, swap ? 4 : 3, TypeKind::kFloat);
  const Value b = operand(words, swap ? 3 : 4, TypeKind::kFloat);
  define_each(words, [&](std::size_t i) {
    const Operand left = promote(component(a, i), a.type->bits);
    const Operand result = out_.apply(op, left, promote(component(b, i), b.type->bits));
    return negate ? out_.with(kXor, result, 1) : result;
  });
}

void Lowering::classify_floats(Words words) {
  const Value x = operand(words, 3, TypeKind::kFloat);
  const std::uint32_t bits = x.type->bits;
  const std::uint64_t fraction = low_bits(bits == 16 ? 10 : bits == 32 ? 23 : 52);
  const std::uint64_t infinity = low_bits(bits - 1) - fraction;
  define_each(words, [&](std::size_t i) {
    const Operand magnitude = out_.wrap(component(x, i), bits - 1);
    switch (words.op()) {
      case Op::OpIsNan:
        return out_.apply(kULess, out_.literal(infinity, magnitude), magnitude);
      case Op::OpIsInf:
        return out_.with(kEqual, magnitude, infinity);
      case Op::OpIsFinite:
        return out_.with(kULess, magnitude, infinity);
      case Op::OpIsNormal:
        return out_.with(kULess, out_.with(kSub, magnitude, fraction + 1), infinity - fraction - 1);
      default:
        return out_.apply(kNotEqual, magnitude, component(x, i));
    }
  });
}

}  // namespace mockdriver::kernel
