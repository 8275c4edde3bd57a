// Sums of products: integer dot products, ESIMD's dpas, and the matrices of a sub-group.
//
// A sub-group's matrix is dealt out in row-major order to its first kMatrixLanes work-items, so
// each holds whole columns. The others hold copies, and are told that they have no elements. That
// way a function need not know the sub-group size of the kernels that call it.

#include <fmt/core.h>

#include <algorithm>

#include "mockdriver/kernel/lowering/lowering.h"
#include "mockdriver/kernel/sizes.h"

namespace mockdriver::kernel {
namespace {

using enum LaneOp;

enum class MatrixLayout : std::uint8_t { kRowMajor, kColumnMajor, kPacked };

constexpr std::uint64_t kTensorFloatBits = 0xffffe000;

}  // namespace

Operand Lowering::widen(Operand x, Factor format) {
  switch (format.kind) {
    case Factor::kSigned:
    case Factor::kUnsigned:
      return out_.convert_int(x, format.bits, 32, format.kind == Factor::kSigned);
    case Factor::kBrainFloat:
      return out_.with(kShiftLeft, x, 16);
    case Factor::kTensorFloat:
      return out_.with(kAnd, x, kTensorFloatBits);
    default:
      return out_.convert_float(x, format.bits, 32);
  }
}

Operand Lowering::narrow(Operand x, Factor format) {
  if (!format.is_float())
    return out_.convert_int(x, 32, format.bits, format.kind == Factor::kSigned);
  if (format.kind == Factor::kFloat) return out_.convert_float(x, 32, format.bits);
  // To the nearest, or else the even one. A NaN must keep a bit of its fraction.
  const std::uint32_t dropped = format.kind == Factor::kBrainFloat ? 16 : 13;
  const Operand odd = out_.with(kAnd, out_.with(kShiftRight, x, dropped), 1);
  const Operand rounded = out_.apply(kAdd, out_.with(kAdd, x, low_bits(dropped - 1)), odd);
  const Operand result =
      out_.select(out_.apply(kFUnordered, x, x), out_.with(kOr, x, 1U << 22U), rounded);
  return format.kind == Factor::kBrainFloat ? out_.with(kShiftRight, result, 16)
                                            : out_.with(kAnd, result, kTensorFloatBits);
}

Operand Lowering::add_product(Operand sum, Operand a, Operand b, bool is_float) {
  return is_float ? out_.apply(kFma, a, b, sum) : out_.apply(kAdd, sum, out_.apply(kMul, a, b));
}

void Lowering::lower_integer_dot(Words words) {
  const Op op = words.op();
  const bool saturates = op >= Op::OpSDotAccSat;
  const bool first_signed = op != Op::OpUDot && op != Op::OpUDotAccSat;
  const bool second_signed = op == Op::OpSDot || op == Op::OpSDotAccSat;
  const std::uint32_t bits = result_type(words, TypeKind::kInt).bits;
  if (saturates && bits > 32) unsupported("saturating dot products of more than 32 bits");
  // A scalar holds four bytes.
  const Value first = operand(words, 3, TypeKind::kInt);
  const bool is_packed = first.type->kind == TypeKind::kInt;
  const auto factor = [&](const Value& of, std::size_t i, bool is_signed) {
    if (!is_packed) return out_.convert_int(component(of, i), of.type->bits, 64, is_signed);
    return out_.convert_int(out_.wrap(out_.with(kShiftRight, of.scalars[0], 8 * i), 8), 8, 64,
                            is_signed);
  };
  Operand sum = saturates
                    ? out_.convert_int(scalar(words, 5, TypeKind::kInt), bits, 64, first_signed)
                    : out_.literal(0, true);
  for (std::size_t i = 0; i < (is_packed ? 4 : first.scalars.size()); ++i) {
    const Operand a = factor(first, i, first_signed);
    sum = add_product(sum, a, factor(operand(words, 4, TypeKind::kInt), i, second_signed), false);
  }
  define(words, saturates ? out_.saturate_int(sum, 64, first_signed, bits, first_signed)
                          : out_.convert_int(sum, 64, bits, false));
}

// The result is C + A B. Both factors come packed in 32-bit words: A by rows, and B with the
// neighbours of a column in one word.
void Lowering::lower_dpas(Words words, bool has_addend) {
  const std::uint32_t first = has_addend ? 5 : 4;
  // B's precision, A's, the depth and the number of rows: four operands, or the bytes of one.
  const auto setting = [&](std::uint32_t index) {
    return has_addend ? scope_.number(words[7 + index])
                      : scope_.number(words[6]) >> (8 * index) & 0xff;
  };
  const auto format_of = [](std::uint64_t precision) -> Factor {
    if (precision >= 3 && precision <= 8)
      return {precision % 2 == 0 ? Factor::kSigned : Factor::kUnsigned, 1U << (precision - 1) / 2};
    if (precision == 9 || precision == 10)
      return {precision == 9 ? Factor::kBrainFloat : Factor::kFloat, 16};
    if (precision != 12) unsupported(fmt::format("dpas of precision {}", precision));
    return {Factor::kTensorFloat, 32};
  };
  const Factor of_b = format_of(setting(0));
  const Factor of_a = format_of(setting(1));
  const auto sum_format = [&](const Type& type) -> Factor {
    if (!of_a.is_float()) return {Factor::kSigned, type.bits};
    return {type.component().kind == TypeKind::kFloat ? Factor::kFloat : Factor::kBrainFloat,
            type.bits};
  };
  const auto unpacked = [&](std::uint32_t index, Factor format) {
    std::vector<Operand> all;
    for (const Operand word : numbers(words, index).scalars) {
      for (std::uint32_t bit = 0; bit < 32; bit += format.bits)
        all.push_back(widen(out_.wrap(out_.with(kShiftRight, word, bit), format.bits), format));
    }
    return all;
  };
  const std::vector<Operand> b = unpacked(first, of_b);
  const std::vector<Operand> a = unpacked(first + 1, of_a);
  const std::uint64_t rows = setting(3);
  if (rows == 0 || rows > a.size()) words.reject("has an invalid number of rows");
  const std::size_t columns = result_type(words).scalars / rows;
  const std::size_t depth = a.size() / rows;
  const std::size_t in_word = 32 / of_b.bits;
  if (b.size() != depth * columns || depth % in_word != 0 ||
      rows * columns != result_type(words).scalars)
    words.reject("has matrices that do not fit together");
  define_each(words, [&](std::size_t i) {
    Operand sum = out_.literal(0, false);
    if (has_addend)
      sum = widen(component(numbers(words, 4), i), sum_format(*numbers(words, 4).type));
    for (std::size_t k = 0; k < depth; ++k) {
      sum = add_product(sum, a[i / columns * depth + k],
                        b[(k / in_word * columns + i % columns) * in_word + k % in_word],
                        of_a.is_float());
    }
    return narrow(sum, sum_format(result_type(words)));
  });
}

bool Lowering::lower_matrix(Words words) {
  if (words.op() >= Op::OpSDot && words.op() <= Op::OpSUDotAccSat) {
    lower_integer_dot(words);
    return true;
  }
  const auto convert = [&](auto compute) {
    const Value x = numbers(words, 3);
    define_each(words, [&](std::size_t i) { return compute(component(x, i)); });
  };
  switch (words.newer_op()) {
    case NewerOp::kConvertFToBF16:
      convert([&](Operand x) { return narrow(x, {Factor::kBrainFloat, 16}); });
      return true;
    case NewerOp::kConvertBF16ToF:
      convert([&](Operand x) { return widen(x, {Factor::kBrainFloat, 16}); });
      return true;
    case NewerOp::kRoundFToTF32:
      convert([&](Operand x) { return narrow(x, {Factor::kTensorFloat, 32}); });
      return true;
    case NewerOp::kMatrixLoad:
      load_matrix(words);
      return true;
    case NewerOp::kMatrixStore:
      store_matrix(words);
      return true;
    case NewerOp::kMatrixMulAdd:
      multiply_matrices(words);
      return true;
    case NewerOp::kMatrixLength: {
      // DPC++ names a matrix, where the specification has its type. Word 1 of either is the type.
      const Type& type = matrix_type(words, &scope_.type(unit_.definition(words[3])[1]));
      const bool wide = result_type(words, TypeKind::kInt).wide();
      define(words,
             out_.select(holds_matrices(), out_.literal(type.count, wide), out_.literal(0, wide)));
      return true;
    }
    case NewerOp::kMatrixCoordinates: {
      const auto [row, column] =
          matrix_coordinates(matrix_type(words, value(words[3]).type), size_operand(words, 4));
      const bool wide = result_type(words, TypeKind::kInt).wide();
      define(words, std::array{out_.resize(row, wide), out_.resize(column, wide)});
      return true;
    }
    case NewerOp::kMatrixPrefetch:
      return true;
    default:
      return false;
  }
}

const Type& Lowering::matrix_type(Words words, const Type* type) {
  if (type->columns == 0) words.reject("has an operand that is no matrix");
  out_.function().needs.work_group = out_.function().needs.sub_group = true;
  return *type;
}

Operand Lowering::holds_matrices() {
  return out_.with(kULess, built_in(BuiltIn::kSubGroupLocalId), kMatrixLanes);
}

/// The row and the column of one of a work-item's elements.
std::array<Operand, 2> Lowering::matrix_coordinates(const Type& type, Operand index) {
  const std::uint64_t in_row = type.columns / kMatrixLanes;
  const Operand lane = out_.with(kAnd, built_in(BuiltIn::kSubGroupLocalId), kMatrixLanes - 1);
  return {out_.with(kUDiv, index, in_row),
          out_.apply(kAdd, out_.with(kMul, out_.with(kURem, index, in_row), kMatrixLanes), lane)};
}

// The layout and the stride are operands `layout` and the next.
Lowering::Address Lowering::matrix_element(Words words, Address at, std::uint32_t layout,
                                           const Type& type, std::size_t index) {
  auto [line, within] = matrix_coordinates(type, out_.literal(index, true));
  const std::uint64_t order = scope_.number(words[layout]);
  if (order > static_cast<std::uint64_t>(MatrixLayout::kPacked))
    unsupported(fmt::format("matrix layout {}", order));
  if (static_cast<MatrixLayout>(order) == MatrixLayout::kColumnMajor) std::swap(line, within);
  if (static_cast<MatrixLayout>(order) == MatrixLayout::kPacked) {
    const std::uint64_t in_word = std::max<std::uint64_t>(4 / type.element->size, 1);
    within = out_.apply(kAdd, out_.with(kMul, within, in_word), out_.with(kURem, line, in_word));
    line = out_.with(kUDiv, line, in_word);
  }
  const Operand place =
      out_.apply(kAdd, out_.apply(kMul, line, size_operand(words, layout + 1)), within);
  return {out_.offset(at.address, place, 64, type.element->size), at.region};
}

void Lowering::load_matrix(Words words) {
  const Type& type = matrix_type(words, &result_type(words));
  enter_sub_group();
  define_each(words, [&](std::size_t i) {
    return load(matrix_element(words, pointer(words, 3), 4, type, i),
                scope_.leaves(*type.element))[0];
  });
  enter_sub_group();
}

void Lowering::store_matrix(Words words) {
  const Value matrix = value(words[2]);
  const Type& type = matrix_type(words, matrix.type);
  enter_sub_group();
  where(holds_matrices(), [&] {
    for (std::size_t i = 0; i < type.count; ++i)
      store(matrix_element(words, pointer(words, 1), 3, type, i), scope_.leaves(*type.element),
            matrix.scalars.subspan(i, 1));
  });
  enter_sub_group();
}

void Lowering::multiply_matrices(Words words) {
  constexpr std::uint32_t kSaturates = 0x10;
  constexpr std::uint32_t kTensorFloats = 0x20;
  const std::uint32_t flags = words.size() > 6 ? words[6] : 0;
  if ((flags & kSaturates) != 0) unsupported("saturating products of matrices");
  // Of A, B, C and the result, by the flags that make each signed or a bfloat16.
  const auto format_of = [&](const Type& type, std::uint32_t which) -> Factor {
    const std::uint32_t bits = type.element->bits;
    if (bits > 32) unsupported("products of matrices of more than 32 bits");
    if (which < 2 && (flags & kTensorFloats) != 0) return {Factor::kTensorFloat, bits};
    if (type.element->kind == TypeKind::kFloat) return {Factor::kFloat, bits};
    if ((flags & 0x20U << std::max(which, 1U)) != 0) return {Factor::kBrainFloat, bits};
    return {(flags >> which & 1) != 0 ? Factor::kSigned : Factor::kUnsigned, bits};
  };
  const auto widened = [&](std::uint32_t which) {
    const Value matrix = value(words[3 + which]);
    const Factor format = format_of(matrix_type(words, matrix.type), which);
    std::vector<Operand> all(matrix.scalars.begin(), matrix.scalars.end());
    for (Operand& x : all) x = widen(x, format);
    return all;
  };
  const std::vector<Operand> a = widened(0);
  const std::vector<Operand> b = widened(1);
  std::vector<Operand> sums = widened(2);
  const Type& result = matrix_type(words, &result_type(words));
  const std::size_t depth = value(words[3]).type->columns;
  const std::size_t in_row = result.columns / kMatrixLanes;
  const std::size_t rows = result.count / in_row;
  if (a.size() * kMatrixLanes != rows * depth || b.size() != depth * in_row ||
      sums.size() != result.count)
    words.reject("has matrices that do not fit together");
  const Factor format = format_of(result, 3);
  const Collective sub_group = enter_sub_group();
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t k = 0; k < depth; ++k) {
      const Operand x = shuffle(sub_group, a[(row * depth + k) / kMatrixLanes],
                                out_.literal(k % kMatrixLanes, true));
      for (std::size_t i = 0; i < in_row; ++i) {
        Operand& sum = sums[row * in_row + i];
        sum = add_product(sum, x, b[k * in_row + i], format.is_float());
      }
    }
  }
  define_each(words, [&](std::size_t i) { return narrow(sums[i], format); });
}

}  // namespace mockdriver::kernel
