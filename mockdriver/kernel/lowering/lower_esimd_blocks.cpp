// ESIMD's 2D blocks. In registers a block's lines have a power of two of elements, and it begins at
// a multiple of 64 bytes. What lies outside the surface reads as zero, and is not written.

#include <algorithm>
#include <bit>

#include "mockdriver/kernel/lowering/lowering.h"
#include "mockdriver/kernel/sizes.h"

namespace mockdriver::kernel {
namespace {

using enum LaneOp;

}  // namespace

// Operands: predicate, two cache hints, size of an element, order, how many blocks, their width and
// height, whether rows are interleaved, the surface, the values.
void Lowering::lower_block_2d(Words words, bool is_write) {
  const auto number = [&](std::uint32_t index) { return scope_.number(words[index]) & 0xffff; };
  Block2D block{number(9),      number(10),      number(11),
                number(8) == 2, number(12) != 0, {size_operand(words, 13)}};
  for (std::uint32_t i = 1; i < block.surface.size(); ++i)
    block.surface[i] = out_.convert_int(word_operand(words, 13 + i), 32, 64, true);
  access_block_2d(words, block, is_write ? numbers(words, 19) : scope_.zero(result_type(words)),
                  is_write);
}

// Operands: predicate, cache hints, how many blocks, their width and height, the surface in seven
// words, what to add to the column and the row, the values.
void Lowering::lower_described_block_2d(Words words, std::string_view name) {
  const auto number = [&](std::uint32_t index) { return scope_.number(words[index]) & 0xffff; };
  const Value described = operand(words, 9, TypeKind::kInt);
  const auto word = [&](std::size_t i) { return out_.resize(component(described, i), true); };
  Block2D block{
      number(6),
      number(7),
      number(8),
      name.ends_with(".transpose"),
      name.ends_with(".vnni"),
      {out_.apply(kOr, word(0), out_.with(kShiftLeft, word(1), 32)), word(2), word(3), word(4)}};
  for (std::uint32_t axis = 0; axis < 2; ++axis) {
    const Operand sum =
        out_.apply(kAdd, out_.resize(word(5 + axis), false), word_operand(words, 10 + axis));
    block.surface[4 + axis] = out_.convert_int(sum, 32, 64, true);
  }
  const bool is_write = name.starts_with("lsc.store");
  access_block_2d(words, block, is_write ? numbers(words, 12) : scope_.zero(result_type(words)),
                  is_write);
}

void Lowering::access_block_2d(Words words, const Block2D& block, Value data, bool is_write) {
  const auto& [count, width, height, transposes, interleaves, surface] = block;
  const auto& [base, last_byte, last_row, pitch_less_one, first_column, first_row] = surface;
  const std::uint64_t bytes = data.type->component().size;
  if (bytes == 0 || bytes > 8 || width == 0 || height == 0) words.reject("has an invalid block");
  const std::uint64_t in_word = interleaves ? std::max<std::uint64_t>(4 / bytes, 1) : 1;
  const std::uint64_t line = std::bit_ceil(transposes ? height : width * in_word);
  const std::uint64_t size =
      round_up(line * (transposes ? width : round_up(height, in_word) / in_word), 64 / bytes);

  const std::span<Operand> predicates = linker_.allocate(data.scalars.size());
  Scattered places{.predicates = {data.type, predicates},
                   .bytes = static_cast<std::uint32_t>(bytes)};
  for (std::size_t i = 0; i < predicates.size(); ++i) {
    const std::uint64_t outer = i % size / line;
    const std::uint64_t inner = i % size % line;
    const std::uint64_t x = transposes ? outer : inner / in_word;
    const std::uint64_t y = transposes ? inner : outer * in_word + inner % in_word;
    const Operand byte =
        out_.with(kMul, out_.with(kAdd, first_column, i / size * width + x), bytes);
    const Operand row = out_.with(kAdd, first_row, y);
    const Operand inside = out_.apply(kAnd, out_.apply(kULessEqual, byte, last_byte),
                                      out_.apply(kULessEqual, row, last_row));
    const bool is_padding = x >= width || y >= height || i / size >= count;
    predicates[i] = is_padding ? out_.literal(0, false)
                               : out_.apply(kAnd, inside, scalar(words, 4, TypeKind::kBool));
    const Operand offset =
        out_.apply(kAdd, out_.apply(kMul, row, out_.with(kAdd, pitch_less_one, 1)), byte);
    places.addresses.push_back(
        {out_.apply(kAdd, base, offset), out_.literal(kUnknownRegion, false)});
  }
  if (is_write) return scatter(words, places, data.scalars);
  gather(words, places, data.scalars);
}

}  // namespace mockdriver::kernel
