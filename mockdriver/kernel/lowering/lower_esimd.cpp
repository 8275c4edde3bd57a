// Intel's explicit SIMD. One ESIMD thread is one work-item, whose long vectors are registers like
// any other's. What SPIR-V has no instruction for arrives as a call of a function whose name is
// such as "llvm.genx.rdregioni.v4i32.v16i32.i16": the operation, and then the types that it is used
// with.

#include <fmt/core.h>
#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <utility>

#include "mockdriver/kernel/lanes/library_ops.h"
#include "mockdriver/kernel/lowering/lowering.h"
#include "mockdriver/kernel/sizes.h"

namespace mockdriver::kernel {
namespace {

using enum LaneOp;

std::string_view without_types(std::string_view name) {
  for (std::size_t dot = name.find('.'); dot < name.size(); dot = name.find('.', dot + 1)) {
    if (dot + 2 < name.size() && std::isdigit(static_cast<unsigned char>(name[dot + 2])) != 0)
      return name.substr(0, dot);
  }
  return name;
}

}  // namespace

void Lowering::lower_esimd(Words words, std::string_view full_name) {
  const std::string_view name = without_types(full_name);
  if (name.starts_with("rdregion")) return read_region(words);
  if (name.starts_with("wrregion")) return write_region(words);
  if (name == "dpas2" || name == "dpas.nosrc0") return lower_dpas(words, name == "dpas2");
  if (name == "media.ld" || name == "media.st") return lower_media_block(words, name == "media.st");
  if (name == "nbarrier.arrive") return arrive_at_named_barrier(words);
  if (name == "nbarrier") return wait_at_named_barrier(word_operand(words, 5));
  if (!lower_esimd_memory(words, name) && !lower_esimd_math(words, name) &&
      !lower_esimd_bits(words, name) && !lower_esimd_integers(words, name) &&
      !lower_esimd_saturation(words, name)) {
    unsupported(fmt::format("the ESIMD operation '{}'", name));
  }
}

/// Where each of a region's elements lies, from its start. Operand `at` is the stride between rows;
/// the width and the stride within a row follow.
std::vector<std::int64_t> Lowering::region_places(Words words, std::uint32_t at,
                                                  std::size_t count) {
  const auto number = [&](std::uint32_t index) {
    return std::int64_t{static_cast<std::int32_t>(scope_.number(words[index]))};
  };
  const std::int64_t width = number(at + 1);
  if (width <= 0) words.reject("has a region of no width");
  std::vector<std::int64_t> places(count);
  for (std::int64_t i = 0; std::int64_t& place : places) {
    place = i / width * number(at) + i % width * number(at + 2);
    ++i;
  }
  return places;
}

/// Moves every element `distance` places towards the front, or the back, and fills in zeros. It
/// takes one round of selects for each bit of a distance that is not constant.
std::vector<Operand> Lowering::slide(Scalars vector, Operand distance, bool to_back) {
  std::vector<Operand> result(vector.begin(), vector.end());
  const Operand zero = out_.literal(0, vector[0]);
  if (to_back) std::ranges::reverse(result);
  for (std::size_t step = 1; step < result.size(); step *= 2) {
    const Operand moves = out_.with(kNotEqual, out_.with(kAnd, distance, step), 0);
    linker_.spend(result.size() / 16);
    for (std::size_t i = 0; i < result.size(); ++i) {
      result[i] = out_.select(moves, i + step < result.size() ? result[i + step] : zero, result[i]);
    }
  }
  if (to_back) std::ranges::reverse(result);
  return result;
}

/// From an offset in bytes.
Operand Lowering::element_index(Operand offset, const Value& vector) {
  return out_.with(kShiftRight, out_.resize(offset, false),
                   static_cast<unsigned>(std::countr_zero(vector.type->component().size)));
}

// Operands: the vector, the region's shape, its offset. Offsets may come one for each row.
void Lowering::read_region(Words words) {
  const Value vector = numbers(words, 4);
  const Scalars offsets = operand(words, 8, TypeKind::kInt).scalars;
  const std::size_t count = result_type(words).scalars;
  const std::vector<std::int64_t> places = region_places(words, 5, count / offsets.size());
  std::vector<Operand> result;
  for (const Operand offset : offsets) {
    const std::vector<Operand> moved = slide(vector.scalars, element_index(offset, vector), false);
    for (const std::int64_t place : places) {
      if (place < 0 || std::cmp_greater_equal(place, moved.size()))
        words.reject("has a region outside its vector");
      result.push_back(moved[static_cast<std::size_t>(place)]);
    }
  }
  define(words, result);
}

// Operands: the vector, the new elements, the shape, the offset, a hint, and which to write.
void Lowering::write_region(Words words) {
  const Value vector = numbers(words, 4);
  const Value given = numbers(words, 5);
  const Scalars offsets = operand(words, 9, TypeKind::kInt).scalars;
  const Value mask = operand(words, 11, TypeKind::kBool);
  const std::vector<std::int64_t> places =
      region_places(words, 6, given.scalars.size() / offsets.size());
  std::vector<Operand> result(vector.scalars.begin(), vector.scalars.end());
  for (std::size_t next = 0; const Operand offset : offsets) {
    if (places.size() == 1 && !linker_.literal_value(offset)) {  // Cheaper than to slide.
      const Operand index = element_index(offset, vector);
      linker_.spend(result.size() / 16);
      for (std::size_t i = 0; i < result.size(); ++i) {
        result[i] = out_.select(
            out_.select(component(mask, next), out_.with(kEqual, index, i), out_.literal(0, false)),
            given.scalars[next], result[i]);
      }
      ++next;
      continue;
    }
    std::vector<Operand> values(result.size(), out_.literal(0, result[0]));
    std::vector<Operand> written(result.size(), out_.literal(0, false));
    for (const std::int64_t place : places) {
      if (place < 0 || std::cmp_greater_equal(place, result.size()))
        words.reject("has a region outside its vector");
      values[static_cast<std::size_t>(place)] = given.scalars[next];
      written[static_cast<std::size_t>(place)] = component(mask, next++);
    }
    values = slide(values, element_index(offset, vector), true);
    written = slide(written, element_index(offset, vector), true);
    for (std::size_t i = 0; i < result.size(); ++i)
      result[i] = out_.select(written[i], values[i], result[i]);
  }
  define(words, result);
}

bool Lowering::lower_esimd_math(Words words, std::string_view name) {
  constexpr std::uint32_t kFirst = 4;
  static const std::map<std::string_view, LaneOp> kOfFloats = {
      {"fmax", kFMax}, {"fmin", kFMin},  {"rndd", kFloor},   {"rndu", kCeil},
      {"rnde", kRint}, {"rndz", kTrunc}, {"ieee.div", kFDiv}};
  static const std::map<std::string_view, LaneOp> kOfInts = {
      {"smax", kSMax}, {"smin", kSMin}, {"umax", kUMax}, {"umin", kUMin}};
  static const std::map<std::string_view, OpenCLLIB::Entrypoints> kOfBits = {
      {"cbit", OpenCLLIB::Popcount},
      {"lzd", OpenCLLIB::Clz},
      {"rol", OpenCLLIB::Rotate},
      {"umulh", OpenCLLIB::UMul_hi},
      {"smulh", OpenCLLIB::SMul_hi}};
  const auto each = [&](auto compute) {
    const Value x = numbers(words, kFirst);
    define_each(words, [&](std::size_t i) { return compute(component(x, i), x.type->bits, i); });
  };
  if (kOfFloats.contains(name)) {
    map_floats(words, kOfFloats.at(name), kFirst);
  } else if (kOfInts.contains(name)) {
    map_ints(words, kOfInts.at(name), name[0] == 's', kFirst);
  } else if (kOfBits.contains(name)) {
    map_bits(words, *bits_function(kOfBits.at(name)), kFirst);
  } else if (name == "bfrev") {
    map_bits(words, bit_reverse_function(), kFirst);
  } else if (name == "ieee.sqrt") {
    each([&](Operand x, std::uint32_t bits, std::size_t) {
      return demote(out_.apply(kSqrt, promote(x, bits)), bits);
    });
  } else if (name == "absf") {
    each([&](Operand x, std::uint32_t bits, std::size_t) { return out_.wrap(x, bits - 1); });
  } else if (name == "absi") {
    each([&](Operand x, std::uint32_t bits, std::size_t) {
      x = out_.extend(x, bits);
      return out_.wrap(out_.apply(kSMax, x, out_.apply(kSub, out_.literal(0, x), x)), bits);
    });
  } else if (name == "bf.cvt") {  // Either way. The type of a bfloat16 is given as half.
    each([&](Operand x, std::uint32_t bits, std::size_t) {
      return bits == 16 ? widen(x, {Factor::kBrainFloat, 16})
                        : narrow(x, {Factor::kBrainFloat, 16});
    });
  } else if (name == "tf32.cvt") {
    each([&](Operand x, std::uint32_t, std::size_t) {
      return narrow(x, {Factor::kTensorFloat, 32});
    });
  } else if (name == "srnd") {  // To a half, with random bits added below its last.
    each([&](Operand x, std::uint32_t, std::size_t i) {
      const Operand random = out_.wrap(component(numbers(words, kFirst + 1), i), 13);
      const Operand is_finite = out_.with(kULess, out_.wrap(x, 31), 0x7f800000);
      return out_.convert_float(out_.select(is_finite, out_.apply(kAdd, x, random), x), 32, 16,
                                Rounding::kTowardZero);
    });
  } else if (name == "frc") {
    each([&](Operand x, std::uint32_t bits, std::size_t) {
      x = promote(x, bits);
      return demote(out_.apply(kFSub, x, out_.apply(kFloor, x)), bits);
    });
  } else if (name == "pow") {
    each([&](Operand x, std::uint32_t bits, std::size_t i) {
      const Operand y = out_.convert_float(component(numbers(words, kFirst + 1), i), bits, 64);
      return out_.convert_float(
          out_.apply(*math_function(OpenCLLIB::Pow), out_.convert_float(x, bits, 64), y, {}, bits),
          64, bits);
    });
  } else if (name == "any" || name == "all") {
    Operand result = out_.literal(name == "all" ? 1 : 0, false);
    for (const Operand x : numbers(words, kFirst).scalars)
      result = out_.apply(name == "all" ? kAnd : kOr, result, out_.with(kNotEqual, x, 0));
    define(words, result);
  } else {
    return false;
  }
  return true;
}

bool Lowering::lower_esimd_saturation(Words words, std::string_view name) {
  const bool of_ints = name.size() > 2 && name.substr(2) == "trunc.sat";
  if (!of_ints && name != "sat" && name != "fptosi.sat" && name != "fptoui.sat") return false;
  const Value x = operand(words, 4, of_ints ? TypeKind::kInt : TypeKind::kFloat);
  const std::uint32_t from = x.type->bits;
  const std::uint32_t to =
      result_type(words, name == "sat" ? TypeKind::kFloat : TypeKind::kInt).bits;
  define_each(words, [&](std::size_t i) {
    // The first letter is the result's sign, and the second the operand's.
    if (of_ints)
      return out_.saturate_int(component(x, i), from, name[1] == 's', to, name[0] == 's');
    if (name != "sat") return out_.float_to_int(component(x, i), from, to, name == "fptosi.sat");
    const Operand positive = out_.with(kFMax, out_.convert_float(component(x, i), from, 64), 0);
    return out_.convert_float(out_.with(kFMin, positive, std::bit_cast<std::uint64_t>(1.0)), 64,
                              to);
  });
  return true;
}

}  // namespace mockdriver::kernel
