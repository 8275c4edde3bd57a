// The OpenCL.std instruction set. Its operands start at word 5.

#include <fmt/core.h>
#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>

#include "mockdriver/kernel/lanes/library_ops.h"
#include "mockdriver/kernel/lowering/lowering.h"
#include "mockdriver/kernel/sizes.h"

namespace mockdriver::kernel {
namespace {

using enum LaneOp;
namespace cl = OpenCLLIB;

constexpr std::uint32_t kFirst = 5;

}  // namespace

void Lowering::lower_extended(Words words) {
  const Words import = unit_.definition(words[3]);
  if (import.op() != Op::OpExtInstImport) words.reject("names no instruction set");
  const std::string_view set = import.text(2);
  if (set.starts_with("NonSemantic.") || set.starts_with("OpenCL.DebugInfo") ||
      set == "DebugInfo" || set == "SPIRV.debug") {
    return;
  }
  if (set != "OpenCL.std") unsupported(fmt::format("the instruction set '{}'", set));

  if (const auto function = math_function(words[4])) return map_math(words, *function);
  if (const auto function = bits_function(words[4])) return map_bits(words, *function, kFirst);
  if (!lower_simple_function(words) && !lower_integer_function(words) &&
      !lower_vector_function(words)) {
    unsupported(fmt::format("instruction {} of OpenCL.std", words[4]));
  }
}

Operand Lowering::apply_math(Words words, const LaneFunction& function, std::size_t index,
                             const Type& to) {
  std::array<Operand, 3> in;
  for (std::uint32_t k = 0; k < function.arity; ++k) {
    const Value x = numbers(words, kFirst + k);
    in[k] = x.type->component().kind == TypeKind::kFloat
                ? out_.convert_float(component(x, index), x.type->bits, 64)
                : out_.int_to_float(component(x, index), x.type->bits, true, 64);
  }
  const Operand result = out_.apply(function, in[0], in[1], in[2], to.bits);
  if (to.component().kind == TypeKind::kFloat) return out_.convert_float(result, 64, to.bits);
  if (to.component().kind != TypeKind::kInt) words.reject("has a result of the wrong type");
  return out_.float_to_int(result, 64, to.bits, true);
}

void Lowering::map_math(Words words, const LaneFunction& function) {
  if (const auto second = second_result_function(words[4])) {
    const std::uint32_t at = kFirst + function.arity;
    const Type& type = pointee(words, at);
    const std::size_t count = result_type(words, TypeKind::kFloat).count;
    std::vector<Operand> stored;
    stored.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
      stored.push_back(apply_math(words, *second, i, type));
    }
    store(pointer(words, at), row_of(stored.size(), type.bits), stored);
  }
  define_each(words,
              [&](std::size_t i) { return apply_math(words, function, i, result_type(words)); });
}

bool Lowering::lower_simple_function(Words words) {
  const auto in = [&](std::uint32_t k, std::size_t i) {
    return component(numbers(words, kFirst + k), i);
  };
  const auto merge = [&](Operand a, Operand b, Operand take_b) {
    return out_.apply(kXor, a, out_.apply(kAnd, out_.apply(kXor, a, b), take_b));
  };
  const auto bits = [&] { return numbers(words, kFirst).type->bits; };
  // clang-format off
  switch (words[4]) {
    case cl::Fma: case cl::Mad: map_floats(words, kFma, kFirst); break;
    case cl::Sqrt: case cl::Half_sqrt: case cl::Native_sqrt: map_floats(words, kSqrt, kFirst); break;
    case cl::Half_divide: case cl::Native_divide: map_floats(words, kFDiv, kFirst); break;
    case cl::Fmin: case cl::FMin_common: map_floats(words, kFMin, kFirst); break;
    case cl::Fmax: case cl::FMax_common: map_floats(words, kFMax, kFirst); break;
    case cl::Floor: map_floats(words, kFloor, kFirst); break;
    case cl::Ceil: map_floats(words, kCeil, kFirst); break;
    case cl::Trunc: map_floats(words, kTrunc, kFirst); break;
    case cl::Rint: map_floats(words, kRint, kFirst); break;
    case cl::Printf: lower_printf(words); break;
    case cl::Prefetch: break;
    // clang-format on
    case cl::Fabs:
      define_each(words, [&](std::size_t i) { return out_.wrap(in(0, i), bits() - 1); });
      break;
    case cl::Copysign:
      define_each(words, [&](std::size_t i) {
        return merge(in(0, i), in(1, i), out_.literal(low_bits(bits() - 1) + 1, in(0, i)));
      });
      break;
    case cl::FClamp:
      define_each(words, [&](std::size_t i) {
        const Operand x = promote(in(0, i), bits());
        const Operand above = out_.apply(kFMax, x, promote(in(1, i), bits()));
        return demote(out_.apply(kFMin, above, promote(in(2, i), bits())), bits());
      });
      break;
    case cl::Bitselect:
      define_each(words, [&](std::size_t i) { return merge(in(0, i), in(1, i), in(2, i)); });
      break;
    case cl::Select: {
      // A vector selects by the top bit, and a scalar by any bit.
      const Type& type = *numbers(words, kFirst + 2).type;
      const std::uint64_t most_false = type.kind == TypeKind::kVector ? low_bits(type.bits - 1) : 0;
      define_each(words, [&](std::size_t i) {
        return out_.select(out_.with(kULessEqual, in(2, i), most_false), in(0, i), in(1, i));
      });
      break;
    }
    default:
      return false;
  }
  return true;
}

bool Lowering::lower_integer_function(Words words) {
  const auto in = [&](std::uint32_t k, std::size_t i) {
    return component(operand(words, kFirst + k, TypeKind::kInt), i);
  };
  const auto each = [&](auto compute) {
    const std::uint32_t bits = operand(words, kFirst, TypeKind::kInt).type->bits;
    const std::uint32_t result_bits = result_type(words, TypeKind::kInt).bits;
    define_each(words, [&](std::size_t i) { return out_.wrap(compute(i, bits), result_bits); });
  };
  using Width = std::uint32_t;
  // clang-format off
  switch (words[4]) {
    case cl::SMin: map_ints(words, kSMin, true, kFirst); break;
    case cl::SMax: map_ints(words, kSMax, true, kFirst); break;
    case cl::UMin: map_ints(words, kUMin, false, kFirst); break;
    case cl::UMax: map_ints(words, kUMax, false, kFirst); break;
    case cl::SMul24: case cl::UMul24: map_ints(words, kMul, false, kFirst); break;
    case cl::UAbs: define(words, operand(words, kFirst, TypeKind::kInt).scalars); break;
    // clang-format on
    case cl::SMad24:
    case cl::UMad24:
      each([&](std::size_t i, Width) {
        return out_.apply(kAdd, out_.apply(kMul, in(0, i), in(1, i)), in(2, i));
      });
      break;
    case cl::SAbs:
      each([&](std::size_t i, Width bits) {
        const Operand x = out_.extend(in(0, i), bits);
        return out_.apply(kSMax, x, out_.apply(kSub, out_.literal(0, x), x));
      });
      break;
    case cl::UClamp:
      each([&](std::size_t i, Width) {
        return out_.apply(kUMin, out_.apply(kUMax, in(0, i), in(1, i)), in(2, i));
      });
      break;
    case cl::SClamp:
      each([&](std::size_t i, Width bits) {
        const Operand x = out_.extend(in(0, i), bits);
        const Operand above = out_.apply(kSMax, x, out_.extend(in(1, i), bits));
        return out_.apply(kSMin, above, out_.extend(in(2, i), bits));
      });
      break;
    case cl::Rotate:
      each([&](std::size_t i, Width bits) {
        const Operand left = out_.with(kAnd, in(1, i), bits - 1);
        const Operand right =
            out_.with(kAnd, out_.apply(kSub, out_.literal(0, left), left), bits - 1);
        const Operand high = out_.apply(kShiftLeft, in(0, i), left);
        return out_.apply(kOr, high, out_.apply(kShiftRight, in(0, i), right));
      });
      break;
    case cl::U_Upsample:
    case cl::S_Upsample:
      each([&](std::size_t i, Width bits) {
        const Operand high = out_.with(kShiftLeft, out_.resize(in(0, i), bits > 16), bits);
        return out_.apply(kOr, high, out_.resize(in(1, i), bits > 16));
      });
      break;
    default:
      return false;
  }
  return true;
}

bool Lowering::lower_vector_function(Words words) {
  const std::uint32_t which = words[4];
  switch (which) {
    case cl::Length:
    case cl::Fast_length:
    case cl::Distance:
    case cl::Fast_distance: {
      std::vector<Operand> x = doubles(words, kFirst);
      if (which == cl::Distance || which == cl::Fast_distance) {
        const std::vector<Operand> y = doubles(words, kFirst + 1);
        for (std::size_t i = 0; i < x.size(); ++i)
          x[i] = out_.apply(kFSub, x[i], component({nullptr, y}, i));
      }
      const std::uint32_t bits = result_type(words, TypeKind::kFloat).bits;
      define(words, out_.convert_float(length_of(x, bits == 64), 64, bits));
      return true;
    }
    case cl::Normalize:
    case cl::Fast_normalize:
      lower_normalize(words);
      return true;
    case cl::Cross: {
      const std::vector<Operand> a = doubles(words, kFirst);
      const std::vector<Operand> b = doubles(words, kFirst + 1);
      if (a.size() < 3 || b.size() < 3) words.reject("takes the cross product of short vectors");
      const Type& type = result_type(words, TypeKind::kFloat);
      define_each(words, [&](std::size_t i) {
        if (i >= 3) return out_.literal(0, type.wide());
        const Operand left = out_.apply(kFMul, a[(i + 1) % 3], b[(i + 2) % 3]);
        const Operand right = out_.apply(kFMul, a[(i + 2) % 3], b[(i + 1) % 3]);
        return out_.convert_float(out_.apply(kFSub, left, right), 64, type.bits);
      });
      return true;
    }
    case cl::Shuffle:
    case cl::Shuffle2: {
      std::vector<Operand> choices;
      const std::uint32_t mask_at = kFirst + (which == cl::Shuffle2 ? 2 : 1);
      for (std::uint32_t at = kFirst; at < mask_at; ++at) {
        std::ranges::copy(numbers(words, at).scalars, std::back_inserter(choices));
      }
      const Value mask = operand(words, mask_at, TypeKind::kInt);
      define_each(words, [&](std::size_t i) {
        return pick(choices,
                    out_.with(kAnd, component(mask, i), std::bit_ceil(choices.size()) - 1));
      });
      return true;
    }
    case cl::Vloadn:
    case cl::Vload_half:
    case cl::Vload_halfn:
    case cl::Vloada_halfn:
      lower_vector_load(words, which != cl::Vloadn, which == cl::Vloada_halfn);
      return true;
    case cl::Vstoren:
    case cl::Vstore_half:
    case cl::Vstore_halfn:
    case cl::Vstorea_halfn:
      lower_vector_store(words, which != cl::Vstoren, which == cl::Vstorea_halfn, false);
      return true;
    case cl::Vstore_half_r:
    case cl::Vstore_halfn_r:
    case cl::Vstorea_halfn_r:
      lower_vector_store(words, true, which == cl::Vstorea_halfn_r, true);
      return true;
    default:
      return false;
  }
}

std::vector<Operand> Lowering::doubles(Words words, std::uint32_t index) {
  const Value x = operand(words, index, TypeKind::kFloat);
  std::vector<Operand> result;
  for (const Operand each : x.scalars) result.push_back(out_.convert_float(each, x.type->bits, 64));
  return result;
}

Operand Lowering::length_of(std::span<const Operand> vector, bool may_overflow) {
  Operand total = out_.literal(0, true);
  for (const Operand x : vector) {
    total = may_overflow ? out_.apply(*math_function(cl::Hypot), total, x)
                         : out_.apply(kFma, x, x, total);
  }
  return may_overflow ? total : out_.apply(kSqrt, total);
}

/// Scales by the greatest magnitude first, so that nothing overflows. An infinite component then
/// counts as one, and the finite ones beside it as zero.
void Lowering::lower_normalize(Words words) {
  constexpr auto kInfinity = std::bit_cast<std::uint64_t>(std::numeric_limits<double>::infinity());
  constexpr auto kOne = std::bit_cast<std::uint64_t>(1.0);
  const std::vector<Operand> x = doubles(words, kFirst);
  Operand greatest = out_.literal(0, true);
  for (const Operand each : x) greatest = out_.apply(kUMax, greatest, out_.wrap(each, 63));
  std::vector<Operand> scaled;
  for (const Operand each : x) {
    const Operand is_infinite = out_.with(kEqual, out_.wrap(each, 63), kInfinity);
    const Operand unit = out_.with(kXor, each, kInfinity ^ kOne);
    scaled.push_back(out_.select(is_infinite, unit, out_.apply(kFDiv, each, greatest)));
  }
  const Operand length = length_of(scaled, false);
  const Operand is_zero = out_.with(kEqual, greatest, 0);
  const std::uint32_t bits = result_type(words, TypeKind::kFloat).bits;
  define_each(words, [&](std::size_t i) {
    const Operand unit = out_.apply(kFDiv, component({nullptr, scaled}, i), length);
    return out_.convert_float(out_.select(is_zero, component({nullptr, x}, i), unit), 64, bits);
  });
}

void Lowering::lower_vector_load(Words words, bool from_half, bool aligned) {
  const Type& type = from_half ? result_type(words, TypeKind::kFloat) : result_type(words);
  if (type.bits == 0) words.reject("has a result of the wrong type");
  const std::uint32_t bits = from_half ? 16 : type.bits;
  const std::uint64_t step = (aligned ? std::bit_ceil(type.count) : type.count) * bits / 8;
  Address at = pointer(words, kFirst + 1);
  at.address = out_.offset(at.address, size_operand(words, kFirst), 64, step);
  const Value loaded{nullptr, load(at, row_of(type.count, bits))};
  define_each(words, [&](std::size_t i) {
    return out_.convert_float(component(loaded, i), bits, type.bits);
  });
}

void Lowering::lower_vector_store(Words words, bool to_half, bool aligned, bool has_rounding) {
  const Value data = to_half ? operand(words, kFirst, TypeKind::kFloat) : numbers(words, kFirst);
  const std::uint64_t count = data.type->count;
  const std::uint32_t bits = to_half ? 16 : data.type->bits;
  const auto rounding = static_cast<Rounding>(has_rounding ? words[kFirst + 3] & 3 : 0);
  std::vector<Operand> stored;
  for (const Operand x : data.scalars)
    stored.push_back(out_.convert_float(x, data.type->bits, bits, rounding));
  const std::uint64_t step = (aligned ? std::bit_ceil(count) : count) * bits / 8;
  Address at = pointer(words, kFirst + 2);
  at.address = out_.offset(at.address, size_operand(words, kFirst + 1), 64, step);
  store(at, row_of(count, bits), stored);
}

void Lowering::lower_printf(Words words) {
  std::vector<Instruction> staged;
  const auto add = [&](Operand x, Staging::Kind kind, std::uint32_t bits, bool continues) {
    staged.push_back({.effect = effects::stage,
                      .immediate = pack(Staging{kind, static_cast<std::uint8_t>(bits), continues}),
                      .in = {x}});
  };
  pointer(words, kFirst);
  for (std::uint32_t at = kFirst; at < words.size(); ++at) {
    if (value(words[at]).type->kind == TypeKind::kPointer) {
      add(pointer(words, at).address, Staging::Kind::kAddress, 64, false);
      add(pointer(words, at).region, Staging::Kind::kRegion, 32, true);
      continue;
    }
    const Value x = numbers(words, at);
    for (std::size_t i = 0; i < x.scalars.size(); ++i) {
      if (x.type->component().kind == TypeKind::kFloat) {
        add(out_.convert_float(x.scalars[i], x.type->bits, 64), Staging::Kind::kDouble, 64, i > 0);
      } else {
        add(x.scalars[i], Staging::Kind::kInt, x.type->bits, i > 0);
      }
    }
  }
  for (const Instruction& instruction : staged) out_.effect(instruction);
  out_.effect({.effect = effects::print});
  define(words, take(0, false));
}

}  // namespace mockdriver::kernel
