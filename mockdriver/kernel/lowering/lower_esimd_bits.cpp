// ESIMD's operations on bits, and its shifts and sums of bytes.

#include <spirv/unified1/OpenCL.std.h>

#include "mockdriver/kernel/lanes/library_ops.h"
#include "mockdriver/kernel/lowering/lowering.h"
#include "mockdriver/kernel/sizes.h"

namespace mockdriver::kernel {
namespace {

using enum LaneOp;

}  // namespace

/// Of 32 bits; all ones if none is set.
Operand Lowering::leading_zeros(Operand x) {
  const Operand count =
      out_.apply(*bits_function(OpenCLLIB::Clz), out_.resize(x, true), {}, {}, 32);
  return out_.select(out_.with(kEqual, x, 0), out_.literal(UINT32_MAX, false),
                     out_.resize(count, false));
}

bool Lowering::lower_esimd_bits(Words words, std::string_view name) {
  const auto each = [&](auto compute) {
    const std::uint32_t bits = result_type(words, TypeKind::kInt).bits;
    define_each(words, [&](std::size_t i) {
      const auto in = [&](std::uint32_t index) {
        return out_.resize(component(operand(words, 4 + index, TypeKind::kInt), i), bits > 32);
      };
      return out_.wrap(compute(in, bits), bits);
    });
  };
  const auto inverted = [&](Operand x) {
    return out_.with(kXor, x, x.wide() ? UINT64_MAX : UINT32_MAX);
  };
  const auto ones = [&](Operand count) {
    return out_.with(kSub,
                     out_.apply(kShiftLeft, out_.literal(1, count), out_.with(kAnd, count, 31)), 1);
  };
  if (name == "ror") {
    each([&](auto in, std::uint32_t bits) {
      const Operand left =
          out_.with(kAnd, out_.apply(kSub, out_.literal(0, in(1)), in(1)), bits - 1);
      return out_.apply(kOr, out_.apply(kShiftRight, in(0), out_.with(kAnd, in(1), bits - 1)),
                        out_.apply(kShiftLeft, in(0), left));
    });
  } else if (name == "bfi") {  // The width, the offset, the field, and what it goes into.
    each([&](auto in, std::uint32_t) {
      const Operand offset = out_.with(kAnd, in(1), 31);
      const Operand mask = out_.apply(kShiftLeft, ones(in(0)), offset);
      return out_.apply(kOr, out_.apply(kAnd, out_.apply(kShiftLeft, in(2), offset), mask),
                        out_.apply(kAnd, in(3), inverted(mask)));
    });
  } else if (name == "sbfe" ||
             name == "ubfe") {  // The width, the offset, and what holds the field.
    each([&](auto in, std::uint32_t) {
      const Operand mask = ones(in(0));
      const Operand field = out_.apply(kAnd,
                                       out_.apply(name == "sbfe" ? kShiftRightSigned : kShiftRight,
                                                  in(2), out_.with(kAnd, in(1), 31)),
                                       mask);
      const Operand sign = out_.apply(kXor, mask, out_.with(kShiftRight, mask, 1));
      return name == "sbfe" ? out_.apply(kSub, out_.apply(kXor, field, sign), sign) : field;
    });
  } else if (name == "bfn") {  // The last operand is a truth table of the three others.
    each([&](auto in, std::uint32_t) {
      Operand result = out_.literal(0, in(0));
      for (std::uint32_t row = 0; row < 8; ++row) {
        if ((scope_.number(words[7]) >> row & 1) == 0) continue;
        const auto term = [&](std::uint32_t k) {
          return (row >> k & 1) != 0 ? in(k) : inverted(in(k));
        };
        result =
            out_.apply(kOr, result, out_.apply(kAnd, term(0), out_.apply(kAnd, term(1), term(2))));
      }
      return result;
    });
  } else if (name == "fbl" || name == "ufbh" || name == "sfbh") {
    if (result_type(words).bits != 32) words.reject("has a result of the wrong type");
    each([&](auto in, std::uint32_t) {
      const Operand x = in(0);
      if (name == "ufbh") return leading_zeros(x);
      if (name == "sfbh")
        return leading_zeros(out_.apply(kXor, x, out_.with(kShiftRightSigned, x, 31)));
      const Operand above =
          leading_zeros(out_.apply(kAnd, x, out_.apply(kSub, out_.literal(0, x), x)));
      return out_.select(out_.with(kEqual, x, 0), above, out_.with(kXor, above, 31));
    });
  } else {
    return false;
  }
  return true;
}

// Names such as "sushl.sat": the signs of the result and of the operands, then the operation. It is
// computed in 64 bits, and cut or saturated.
bool Lowering::lower_esimd_integers(Words words, std::string_view name) {
  const bool saturates = name.ends_with(".sat");
  if (saturates) name.remove_suffix(4);
  const bool is_shift = name.size() == 5 && name.ends_with("shl");
  if (!is_shift && !(name.size() == 6 && name.ends_with("dp4a"))) return false;
  const std::uint32_t bits = result_type(words, TypeKind::kInt).bits;
  const bool first_signed = name[0] == 's';
  const bool second_signed = name[1] == 's';
  define_each(words, [&](std::size_t i) {
    const auto in = [&](std::uint32_t index, bool is_signed) {
      const Value x = operand(words, 4 + index, TypeKind::kInt);
      return out_.convert_int(component(x, i), x.type->bits, 64, is_signed);
    };
    Operand exact = in(0, is_shift ? second_signed : first_signed);
    if (is_shift)
      exact = out_.apply(kShiftLeft, exact, out_.with(kAnd, in(1, false), bits > 32 ? 63 : 31));
    for (std::uint32_t at = 0; !is_shift && at < 32; at += 8) {
      const auto byte = [&](std::uint32_t index) {
        return out_.convert_int(
            out_.wrap(out_.with(kShiftRight, out_.resize(in(index, false), false), at), 8), 8, 64,
            second_signed);
      };
      exact = add_product(exact, byte(1), byte(2), false);
    }
    return saturates ? out_.saturate_int(exact, 64, second_signed || (!is_shift && first_signed),
                                         bits, first_signed)
                     : out_.convert_int(exact, 64, bits, false);
  });
  return true;
}

}  // namespace mockdriver::kernel
