#include <algorithm>

#include "mockdriver/kernel/lowering/lowering.h"

namespace mockdriver::kernel {

Rounding Lowering::rounding_of(Words words, Rounding otherwise) {
  const auto mode = unit_.decorations(words[2]).rounding;
  if (mode > spv::FPRoundingMode::RTN) words.reject("has an invalid rounding mode");
  return mode ? static_cast<Rounding>(*mode) : otherwise;
}

bool Lowering::lower_conversion(Words words) {
  const Op op = words.op();
  const auto convert = [&](TypeKind from, TypeKind to, auto compute) {
    const Value x = operand(words, 3, from);
    const std::uint32_t bits = result_type(words, to).bits;
    define_each(words, [&](std::size_t i) { return compute(component(x, i), x.type->bits, bits); });
  };
  using Width = std::uint32_t;
  switch (op) {
    case Op::OpUConvert:
    case Op::OpSConvert:
      convert(TypeKind::kInt, TypeKind::kInt, [&](Operand x, Width from, Width to) {
        const bool is_signed = op == Op::OpSConvert;
        return unit_.decorations(words[2]).saturated
                   ? out_.saturate_int(x, from, is_signed, to, is_signed)
                   : out_.convert_int(x, from, to, is_signed);
      });
      return true;
    case Op::OpSatConvertSToU:
    case Op::OpSatConvertUToS:
      convert(TypeKind::kInt, TypeKind::kInt, [&](Operand x, Width from, Width to) {
        return out_.saturate_int(x, from, op == Op::OpSatConvertSToU, to,
                                 op != Op::OpSatConvertSToU);
      });
      return true;
    case Op::OpFConvert:
      convert(TypeKind::kFloat, TypeKind::kFloat, [&](Operand x, Width from, Width to) {
        return out_.convert_float(x, from, to, rounding_of(words, Rounding::kNearestEven));
      });
      return true;
    case Op::OpConvertFToS:
    case Op::OpConvertFToU:
      convert(TypeKind::kFloat, TypeKind::kInt, [&](Operand x, Width from, Width to) {
        return out_.float_to_int(x, from, to, op == Op::OpConvertFToS,
                                 rounding_of(words, Rounding::kTowardZero));
      });
      return true;
    case Op::OpConvertSToF:
    case Op::OpConvertUToF:
      convert(TypeKind::kInt, TypeKind::kFloat, [&](Operand x, Width from, Width to) {
        return out_.int_to_float(x, from, op == Op::OpConvertSToF, to,
                                 rounding_of(words, Rounding::kNearestEven));
      });
      return true;
    case Op::OpConvertPtrToU: {
      // ESIMD gets the number of an image's surface this way.
      const bool is_image = value(words[3]).type->kind == TypeKind::kImage;
      const Value x = operand(words, 3, is_image ? TypeKind::kImage : TypeKind::kPointer);
      const Width bits = result_type(words, TypeKind::kInt).bits;
      define_each(words, [&](std::size_t i) {
        return out_.convert_int(component(x, 2 * i), 64, bits, false);
      });
      return true;
    }
    case Op::OpConvertUToPtr: {
      const Value x = operand(words, 3, TypeKind::kInt);
      define_each(words, [&](std::size_t i) {
        return i % 2 == 0 ? out_.resize(component(x, i / 2), true)
                          : out_.literal(kUnknownRegion, false);
      });
      return true;
    }
    // All address spaces share the host's.
    case Op::OpPtrCastToGeneric:
      if (result_type(words).kind == TypeKind::kPointer) {
        const Address at = pointer(words, 3);
        define(words, std::array{at.address, at.region});
        return true;
      }
      [[fallthrough]];
    case Op::OpGenericCastToPtr:
    case Op::OpPtrCastToCrossWorkgroupINTEL:
    case Op::OpCrossWorkgroupCastToPtrINTEL:
      define(words, operand(words, 3, TypeKind::kPointer).scalars);
      return true;
    case Op::OpBitcast:
      lower_bitcast(words);
      return true;
    default:
      return false;
  }
}

void Lowering::lower_bitcast(Words words) {
  const Value x = value(words[3]);
  const Type& from = *x.type;
  const Type& to = result_type(words);
  if (to.bits == 0 || from.bits * from.count != to.bits * to.count) {
    words.reject("changes the number of bits");
  }
  if (from.bits == to.bits && from.scalars == to.scalars) return define(words, x.scalars);

  const std::size_t step = from.component().scalars;
  std::vector<Operand> result;
  for (std::uint64_t begin = 0; begin < to.bits * to.count; begin += to.bits) {
    Operand joined;
    for (std::uint64_t bit = begin; bit < begin + to.bits; bit += from.bits - bit % from.bits) {
      Operand part = x.scalars[bit / from.bits * step];
      if (bit % from.bits != 0) part = out_.with(LaneOp::kShiftRight, part, bit % from.bits);
      part = out_.resize(part, to.wide());
      joined = bit == begin ? part
                            : out_.apply(LaneOp::kOr, joined,
                                         out_.with(LaneOp::kShiftLeft, part, bit - begin));
    }
    result.push_back(out_.wrap(joined, to.bits));
    if (to.component().kind == TypeKind::kPointer) {
      result.push_back(out_.literal(kUnknownRegion, false));
    }
  }
  define(words, result);
}

}  // namespace mockdriver::kernel
