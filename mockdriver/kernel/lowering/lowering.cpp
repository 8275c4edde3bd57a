#include "mockdriver/kernel/lowering/lowering.h"

#include <fmt/core.h>

#include <algorithm>

namespace mockdriver::kernel {

Value Lowering::fold(Words words) {
  std::vector<std::uint32_t> plain = {
      (words.size() - 1) << spv::WordCountShift | (words[3] & spv::OpCodeMask), words[1], words[2]};
  std::ranges::copy(words.from(4), std::back_inserter(plain));
  const Words inner(plain.data());
  const bool is_chain =
      inner.op() >= Op::OpAccessChain && inner.op() <= Op::OpInBoundsPtrAccessChain;
  if (!(is_chain && lower_memory(inner)) && !lower_conversion(inner) && !lower_composite(inner) &&
      !lower_arithmetic(inner) && !lower_comparison(inner)) {
    unsupported(fmt::format("{} in a constant expression", op_name(inner.op())));
  }
  return value(words[2]);
}

void Lowering::lower(Words words) {
  out_.set_line(lines_.follow(words));
  switch (words.op()) {
    // Hints and debug information.
    case Op::OpNop:
    case Op::OpLine:
    case Op::OpNoLine:
    case Op::OpLoopMerge:
    case Op::OpSelectionMerge:
    case Op::OpLoopControlINTEL:
    case Op::OpLifetimeStart:
    case Op::OpLifetimeStop:
    case Op::OpRestoreMemoryINTEL:
    case Op::OpAssumeTrueKHR:
    case Op::OpAliasDomainDeclINTEL:
    case Op::OpAliasScopeDeclINTEL:
    case Op::OpAliasScopeListDeclINTEL:
    // Edges write phis.
    case Op::OpPhi:
      return;
    case Op::OpFunctionCall:
      return lower_call(words);
    case Op::OpFunctionPointerCallINTEL:
      return lower_indirect_call(words);
    case Op::OpAsmCallINTEL:
      unsupported(fmt::format("inline assembly, as in '{}': it runs no machine code",
                              unit_.name(function_)));
    case Op::OpExtInst:
      return lower_extended(words);
    default:
      if (!lower_memory(words) && !lower_arithmetic(words) && !lower_conversion(words) &&
          !lower_comparison(words) && !lower_composite(words) && !lower_atomic(words) &&
          !lower_group(words) && !lower_shuffle(words) && !lower_ballot(words) &&
          !lower_image(words) && !lower_matrix(words)) {
        unsupported(
            fmt::format("the instruction {}, in '{}'", op_name(words.op()), unit_.name(function_)));
      }
  }
}

Value Lowering::value(Id id) {
  const auto global = scope_.private_globals.find(id);
  if (global == scope_.private_globals.end() || function_ == 0) return scope_.value(id, function_);
  const std::span<Operand> scalars = linker_.allocate(2);
  scalars[0] = out_.with(LaneOp::kAdd, built_in(BuiltIn::kPrivateBase),
                         linker_.library().storage[global->second].start);
  scalars[1] = linker_.constant(Constant::Kind::kRegion, global->second, false);
  return {&scope_.type(unit_.definition(id)[1]), scalars};
}

Value Lowering::operand(Words words, std::uint32_t index, TypeKind kind) {
  const Value found = value(words[index]);
  if (found.type->component().kind != kind) words.reject("has an operand of the wrong type");
  return found;
}

Value Lowering::numbers(Words words, std::uint32_t index) {
  const Value found = value(words[index]);
  const TypeKind kind = found.type->component().kind;
  if (kind != TypeKind::kInt && kind != TypeKind::kFloat && kind != TypeKind::kBool) {
    words.reject("has an operand that is not a number");
  }
  return found;
}

Operand Lowering::scalar(Words words, std::uint32_t index, TypeKind kind) {
  return operand(words, index, kind).scalars[0];
}

Operand Lowering::size_operand(Words words, std::uint32_t index) {
  return out_.resize(scalar(words, index, TypeKind::kInt), true);
}

Lowering::Address Lowering::pointer(Words words, std::uint32_t index) {
  const auto [type, scalars] = operand(words, index, TypeKind::kPointer);
  if (!unit_.is_esimd() || type->storage != spv::StorageClass::Workgroup || function_ == 0)
    return {scalars[0], scalars[1]};
  // ESIMD makes local pointers out of offsets, and so a null one is valid.
  const Operand is_offset = out_.with(LaneOp::kULessEqual, scalars[0], UINT32_MAX);
  return {out_.select(is_offset, local_address(scalars[0]), scalars[0]), scalars[1]};
}

const Type& Lowering::pointee(Words words, std::uint32_t index) {
  return scope_.pointee(*value(words[index]).type);
}

const Type& Lowering::result_type(Words words, TypeKind kind) {
  const Type& type = result_type(words);
  if (type.component().kind != kind) words.reject("has a result of the wrong type");
  return type;
}

// Every value passes through here, so the rest can trust a value's registers to match its type.
void Lowering::define(Words words, Scalars scalars) {
  const Type& type = result_type(words);
  if (!scope_.fits(type, scalars)) words.reject("has a result of the wrong type");
  const std::span<Operand> kept = linker_.allocate(scalars.size());
  std::ranges::copy(scalars, kept.begin());
  scope_.define(words[2], {&type, kept}, function_);
}

Operand Lowering::component(const Value& value, std::size_t index) {
  if (value.scalars.size() == 1) return value.scalars[0];
  if (index >= value.scalars.size()) malformed("an instruction's vectors differ in length");
  return value.scalars[index];
}

void Lowering::stage(std::initializer_list<Operand> operands) {
  for (const Operand operand : operands) out_.effect({.effect = effects::stage, .in = {operand}});
}

Operand Lowering::take(std::uint32_t result, bool wide) {
  return out_.produce({.effect = effects::take, .immediate = result, .removable = true}, wide);
}

}  // namespace mockdriver::kernel
