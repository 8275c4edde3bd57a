#include <bit>

#include "mockdriver/kernel/lowering/lowering.h"

namespace mockdriver::kernel {

bool Lowering::lower_image(Words words) {
  const auto query = [&](ImageQuery what) { define(words, query_image(words, what)); };
  if (words.newer_op() == NewerOp::kHandleToImage ||
      words.newer_op() == NewerOp::kHandleToSampledImage) {
    const Operand handle = out_.with(LaneOp::kOr, size_operand(words, 3), kBindless);
    define_each(words, [&](std::size_t) { return handle; });
    return true;
  }
  switch (words.op()) {
    case Op::OpImage:
      define(words, component(value(words[3]), 0));
      return true;
    case Op::OpImageSampleExplicitLod: {
      const Value sampled = value(words[3]);
      const Value given = numbers(words, 4);
      const auto at = coordinates(given);
      stage({component(sampled, 0), component(sampled, 1), at[0], at[1], at[2]});
      const bool are_floats = given.type->component().kind == TypeKind::kFloat;
      out_.effect({.effect = effects::sample_image, .immediate = are_floats ? 1U : 0U});
      define_texel(words);
      return true;
    }
    case Op::OpImageFetch:
    case Op::OpImageRead: {
      const auto at = coordinates(operand(words, 4, TypeKind::kInt));
      stage({scalar(words, 3, TypeKind::kImage), at[0], at[1], at[2]});
      out_.effect({.effect = effects::read_image});
      define_texel(words);
      return true;
    }
    case Op::OpImageWrite: {
      const auto at = coordinates(operand(words, 2, TypeKind::kInt));
      const Value texel = numbers(words, 3);
      const bool is_float = texel.type->component().kind == TypeKind::kFloat;
      std::array<Operand, 4> color;
      for (std::size_t i = 0; i < color.size(); ++i) {
        color[i] = component(texel, std::min(i, texel.scalars.size() - 1));
        if (is_float) color[i] = out_.convert_float(color[i], texel.type->bits, 32);
        if (!is_float) color[i] = out_.resize(color[i], false);
      }
      stage({scalar(words, 1, TypeKind::kImage), at[0], at[1], at[2], color[0], color[1], color[2],
             color[3]});
      out_.effect({.effect = effects::write_image});
      return true;
    }
    case Op::OpSubgroupImageBlockReadINTEL:
    case Op::OpSubgroupImageBlockWriteINTEL:
      lower_image_block(words, words.op() == Op::OpSubgroupImageBlockWriteINTEL);
      return true;
    case Op::OpImageQuerySize:
    case Op::OpImageQuerySizeLod:
      lower_image_size(words);
      return true;
    case Op::OpImageQueryOrder:
      query(ImageQuery::kOrder);
      return true;
    case Op::OpImageQueryFormat:
      query(ImageQuery::kType);
      return true;
    default:
      return false;
  }
}

std::array<Operand, 3> Lowering::coordinates(const Value& given) {
  const bool is_float = given.type->component().kind == TypeKind::kFloat;
  std::array<Operand, 3> at;
  for (std::size_t i = 0; i < at.size(); ++i) {
    if (i >= given.scalars.size()) {
      at[i] = out_.literal(0, false);
    } else if (is_float) {
      at[i] = out_.convert_float(given.scalars[i], given.type->bits, 32);
    } else {
      at[i] = out_.convert_int(given.scalars[i], given.type->bits, 32, true);
    }
  }
  return at;
}

// A sub-group's work-items lie along a row, and the elements of each one's vector down a column.
void Lowering::lower_image_block(Words words, bool is_write) {
  using enum LaneOp;
  enter_sub_group();
  const std::uint32_t first = is_write ? 1 : 3;
  const auto at = coordinates(operand(words, first + 1, TypeKind::kInt));
  const Value data = is_write ? operand(words, 3, TypeKind::kInt)
                              : scope_.zero(result_type(words, TypeKind::kInt));
  const Type& element = data.type->component();
  const Operand lane = out_.resize(built_in(BuiltIn::kSubGroupLocalId), false);
  const Operand x = out_.apply(kAdd, at[0], out_.with(kMul, lane, element.size));
  std::vector<Operand> loaded;
  loaded.reserve(data.scalars.size());
  for (std::size_t row = 0; row < data.scalars.size(); ++row) {
    loaded.push_back(
        move_image_bytes({scalar(words, first, TypeKind::kImage), x, out_.with(kAdd, at[1], row)},
                         element, data.scalars[row], is_write));
  }
  if (!is_write) define(words, loaded);
}

/// `place` is the image, a byte of a row, and that row. Returns what was read.
Operand Lowering::move_image_bytes(std::array<Operand, 3> place, const Type& element, Operand given,
                                   bool is_write) {
  stage({place[0], place[1], place[2], out_.literal(0, false), given});
  out_.effect({.effect = effects::move_image_bytes,
               .immediate = pack(ImageBytes{static_cast<std::uint8_t>(element.size), is_write})});
  if (is_write) return given;
  const Operand low = out_.resize(take(0, false), element.wide());
  if (!element.wide()) return low;
  return out_.apply(LaneOp::kOr, low,
                    out_.with(LaneOp::kShiftLeft, out_.resize(take(1, false), true), 32));
}

// ESIMD's media blocks. Operands: a modifier, the surface, a plane, the width in bytes, the first
// byte and row, the values. In registers a row has a power of two of bytes, and at least four.
void Lowering::lower_media_block(Words words, bool is_write) {
  const Value data = is_write ? numbers(words, 10) : scope_.zero(result_type(words));
  const Type& element = data.type->component();
  if (element.kind != TypeKind::kInt && element.kind != TypeKind::kFloat)
    words.reject("has elements that are no numbers");
  const std::uint64_t width = scope_.number(words[7]) & 0xffff;
  if (scope_.number(words[4]) != 0 || scope_.number(words[6]) != 0)
    unsupported("planes and fields of a media block");
  const std::uint64_t pitch = std::bit_ceil(std::max<std::uint64_t>(width, 4));
  std::vector<Operand> values(data.scalars.begin(), data.scalars.end());
  for (std::uint64_t at = 0; Operand& x : values) {
    if (at % pitch < width) {
      x = move_image_bytes(
          {size_operand(words, 5), out_.with(LaneOp::kAdd, word_operand(words, 8), at % pitch),
           out_.with(LaneOp::kAdd, word_operand(words, 9), at / pitch)},
          element, x, is_write);
    }
    at += element.size;
  }
  if (!is_write) define(words, values);
}

void Lowering::define_texel(Words words) {
  const Type& type = result_type(words);
  if (type.bits == 0 || type.scalars > 4) words.reject("has a result of the wrong type");
  define_each(words, [&](std::size_t i) {
    const Operand channel = take(static_cast<std::uint32_t>(i), false);
    return type.component().kind == TypeKind::kFloat
               ? out_.convert_float(channel, 32, type.bits)
               : out_.convert_int(channel, 32, type.bits, false);
  });
}

Operand Lowering::query_image(Words words, ImageQuery what) {
  return out_.produce({.effect = effects::query_image,
                       .immediate = static_cast<std::uint64_t>(what),
                       .in = {scalar(words, 3, TypeKind::kImage)},
                       .removable = true},
                      result_type(words, TypeKind::kInt).wide());
}

void Lowering::lower_image_size(Words words) {
  const Words image = unit_.definition(operand(words, 3, TypeKind::kImage).type->component().id);
  const bool is_array = image[5] != 0;
  const std::uint64_t count = result_type(words).count;
  if (count > 3) words.reject("has a result of the wrong type");
  define_each(words, [&](std::size_t i) {
    return query_image(
        words, is_array && i + 1 == count ? ImageQuery::kLayers : static_cast<ImageQuery>(i));
  });
}

}  // namespace mockdriver::kernel
