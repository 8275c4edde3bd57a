// Composites live in separate registers, so most of these instructions only rename them.

#include <algorithm>

#include "mockdriver/kernel/lowering/lowering.h"

namespace mockdriver::kernel {
namespace {

/// The registers of the part that literal indexes select.
template <class T>
std::span<T> part_of(const Type& whole, std::span<T> scalars, std::span<const Id> indexes) {
  const Type* type = &whole;
  for (const std::uint32_t index : indexes) {
    const Type::Member member = type->member(index);
    type = member.type;
    scalars = scalars.subspan(member.first_scalar, type->scalars);
  }
  return scalars;
}

}  // namespace

bool Lowering::lower_composite(Words words) {
  switch (words.op()) {
    case Op::OpUndef:
      define(words, scope_.zero(result_type(words)).scalars);
      return true;
    case Op::OpCopyObject:
    case Op::OpCopyLogical:
    case Op::OpExpectKHR:
    case Op::OpFPGARegINTEL:
      define(words, value(words[3]).scalars);
      return true;
    case Op::OpCompositeExtract: {
      const Value whole = value(words[3]);
      define(words, part_of(*whole.type, whole.scalars, words.from(4)));
      return true;
    }
    case Op::OpCompositeInsert: {
      const Scalars part = value(words[3]).scalars;
      const Value whole = value(words[4]);
      std::vector<Operand> result(whole.scalars.begin(), whole.scalars.end());
      const auto target = part_of(*whole.type, std::span(result), words.from(5));
      if (target.size() != part.size()) words.reject("has an object of the wrong type");
      std::ranges::copy(part, target.begin());
      define(words, result);
      return true;
    }
    case Op::OpCompositeConstruct:
    case Op::OpSampledImage: {
      std::vector<Operand> result;
      for (const Id id : words.from(3)) {
        linker_.spend(value(id).scalars.size());
        std::ranges::copy(value(id).scalars, std::back_inserter(result));
      }
      // A matrix is made from one value for all its elements.
      if (const Type& type = result_type(words); type.columns != 0) {
        if (value(words[3]).type->kind == TypeKind::kPointer)  // DPC++'s way for a bfloat16.
          result = {load(pointer(words, 3), scope_.leaves(*type.element))[0]};
        if (result.size() == 1) result.assign(type.count, Operand(result[0]));
      }
      define(words, result);
      return true;
    }
    case Op::OpVectorShuffle: {
      const Value a = value(words[3]);
      const Value b = value(words[4]);
      const Scalars undefined = scope_.zero(result_type(words).component()).scalars;
      std::vector<Operand> result;
      for (const std::uint32_t index : words.from(5)) {
        const bool in_a = index < a.type->count;
        const Value& from = in_a ? a : b;
        const auto place = static_cast<std::uint32_t>(in_a ? index : index - a.type->count);
        const Scalars part =
            index == UINT32_MAX ? undefined : part_of(*from.type, from.scalars, {&place, 1});
        linker_.spend(part.size());
        std::ranges::copy(part, std::back_inserter(result));
      }
      define(words, result);
      return true;
    }
    case Op::OpVectorExtractDynamic: {
      const Scalars vector = numbers(words, 3).scalars;
      std::vector<Operand> choices(vector.begin(), vector.end());
      // get_global_size(d) and its kin become this, and OpenCL defines them for any dimension.
      if (vector.size() == 3 && vector[0].bank() == Bank::kBuiltIn) {
        choices.push_back(built_in(static_cast<BuiltIn>(vector[0].index() / kBuiltInAxes), 3));
      }
      define(words, pick(choices, scalar(words, 4, TypeKind::kInt)));
      return true;
    }
    case Op::OpVectorInsertDynamic: {
      const Value vector = numbers(words, 3);
      const Operand part = numbers(words, 4).scalars[0];
      const Operand index = scalar(words, 5, TypeKind::kInt);
      define_each(words, [&](std::size_t i) {
        return out_.select(out_.with(LaneOp::kEqual, index, i), part, component(vector, i));
      });
      return true;
    }
    case Op::OpSelect:
      lower_select(words);
      return true;
    default:
      return false;
  }
}

void Lowering::lower_select(Words words) {
  const Value condition = operand(words, 3, TypeKind::kBool);
  const Value yes = value(words[4]);
  const Value no = value(words[5]);
  const std::size_t step = std::max<std::size_t>(1, result_type(words).component().scalars);
  define_each(words, [&](std::size_t i) {
    return out_.select(component(condition, i / step), component(yes, i), component(no, i));
  });
}

/// An index past the end takes the last choice.
Operand Lowering::pick(Scalars choices, Operand index) {
  if (const auto known = linker_.literal_value(index)) {
    return choices[std::min<std::uint64_t>(*known, choices.size() - 1)];
  }
  Operand result = choices.back();
  for (std::size_t i = 0; i + 1 < choices.size(); ++i) {
    result = out_.select(out_.with(LaneOp::kEqual, index, i), choices[i], result);
  }
  return result;
}

}  // namespace mockdriver::kernel
