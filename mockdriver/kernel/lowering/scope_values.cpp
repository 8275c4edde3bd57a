#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "mockdriver/kernel/lowering/linker.h"
#include "mockdriver/kernel/lowering/lowering.h"
#include "mockdriver/kernel/machine/effects.h"
#include "mockdriver/kernel/sizes.h"

namespace mockdriver::kernel {
namespace {

BuiltIn built_in_of(spv::BuiltIn which) {
  // clang-format off
  switch (which) {
    case spv::BuiltIn::GlobalInvocationId: return BuiltIn::kGlobalId;
    case spv::BuiltIn::LocalInvocationId: return BuiltIn::kLocalId;
    case spv::BuiltIn::WorkgroupId: return BuiltIn::kGroupId;
    case spv::BuiltIn::GlobalSize: return BuiltIn::kGlobalSize;
    case spv::BuiltIn::WorkgroupSize: return BuiltIn::kLocalSize;
    case spv::BuiltIn::EnqueuedWorkgroupSize: return BuiltIn::kEnqueuedLocalSize;
    case spv::BuiltIn::NumWorkgroups: return BuiltIn::kGroupCount;
    case spv::BuiltIn::GlobalOffset: return BuiltIn::kGlobalOffset;
    case spv::BuiltIn::GlobalLinearId: return BuiltIn::kGlobalLinearId;
    case spv::BuiltIn::LocalInvocationIndex: return BuiltIn::kLocalLinearId;
    case spv::BuiltIn::WorkDim: return BuiltIn::kDimensions;
    case spv::BuiltIn::SubgroupSize: return BuiltIn::kSubGroupSize;
    case spv::BuiltIn::SubgroupMaxSize: return BuiltIn::kSubGroupMaxSize;
    case spv::BuiltIn::NumSubgroups: return BuiltIn::kSubGroupCount;
    case spv::BuiltIn::NumEnqueuedSubgroups: return BuiltIn::kEnqueuedSubGroupCount;
    case spv::BuiltIn::SubgroupId: return BuiltIn::kSubGroupId;
    case spv::BuiltIn::SubgroupLocalInvocationId: return BuiltIn::kSubGroupLocalId;
    case spv::BuiltIn::SubgroupEqMask: return BuiltIn::kEqualMask;
    case spv::BuiltIn::SubgroupGeMask: return BuiltIn::kGreaterEqualMask;
    case spv::BuiltIn::SubgroupGtMask: return BuiltIn::kGreaterMask;
    case spv::BuiltIn::SubgroupLeMask: return BuiltIn::kLessEqualMask;
    case spv::BuiltIn::SubgroupLtMask: return BuiltIn::kLessMask;
    default: unsupported(fmt::format("the built-in variable {}", static_cast<unsigned>(which)));
  }
  // clang-format on
}

bool is_composite_constant(Words words) {
  return words.op() == Op::OpConstantComposite || words.op() == Op::OpSpecConstantComposite;
}

std::uint32_t largest_mode_value(const Unit& unit, spv::ExecutionMode mode) {
  std::uint32_t largest = 0;
  for (const EntryPoint& entry : unit.entry_points())
    largest = std::max(largest, unit.mode_value(entry.function, mode));
  return largest;
}

}  // namespace

Scope::Scope(Linker& linker, const Module::Contents::Part& part)
    : linker_(linker), part_(part), values_(part.unit->bound()) {}

Value Scope::value(Id id, Id function) {
  if (id < values_.size() && values_[id].value.type != nullptr) {
    const Known& known = values_[id];
    if (known.function != 0 && known.function != function) {
      malformed(fmt::format("%{} is used outside its function", id));
    }
    return known.value;
  }
  const Linker::Nested nested = linker_.nest_definition();
  const Value value = decode_constant(unit().definition(id));
  define(id, value, 0);
  return value;
}

void Scope::define(Id id, Value value, Id function) {
  if (id >= values_.size()) malformed(fmt::format("%{} is not defined", id));
  values_[id] = {value, function};
}

std::uint64_t Scope::number(Id id) {
  const Value constant = value(id);
  if (constant.type->kind == TypeKind::kInt) {
    if (const auto number = linker_.literal_value(constant.scalars[0])) return *number;
  }
  malformed(fmt::format("%{} is not an integer constant", id));
}

Value Scope::zero(const Type& type) {
  const std::span<Operand> scalars = linker_.allocate(type.scalars);
  auto next = scalars.begin();
  for (const Leaf& leaf : leaves(type)) {
    *next++ = linker_.literal(0, leaf.bits > 32);
    if (leaf.is_pointer) *next++ = linker_.literal(kUnknownRegion, false);
  }
  return {&type, scalars};
}

Value Scope::decode_constant(Words words) {
  switch (words.op()) {
    case Op::OpConstantTrue:
    case Op::OpSpecConstantTrue:
      return scalar_constant(words, 1);
    case Op::OpConstantFalse:
    case Op::OpSpecConstantFalse:
      return scalar_constant(words, 0);
    case Op::OpConstant:
    case Op::OpSpecConstant:
      return scalar_constant(words, words.number(3, type(words[1]).wide()));
    case Op::OpConstantSampler:
      if (words[3] > static_cast<std::uint32_t>(Addressing::kMirroredRepeat) || words[5] > 1) {
        words.reject("has an invalid mode");
      }
      return scalar_constant(
          words, pack(Sampler{words.as<Addressing>(3), words.as<Filter>(5), words[4] != 0}));
    case Op::OpConstantNull:
    case Op::OpUndef:
      return zero(type(words[1]));
    case Op::OpConstantComposite:
    case Op::OpSpecConstantComposite:
      return composite_constant(words);
    case Op::OpSpecConstantOp:
      return Lowering(*this).fold(words);
    case Op::OpVariable:
      return variable_pointer(words);
    case Op::OpConstantFunctionPointerINTEL:
      return function_pointer(words);
    case Op::OpConstantPipeStorage:
      unsupported("pipes");
    default:
      words.reject("is used as a value before it is one");
  }
}

Value Scope::scalar_constant(Words words, std::uint64_t bits) {
  const Type& result = type(words[1]);
  if (result.is_composite() || result.scalars != 1) words.reject("is not of a scalar type");
  if (const auto spec_id = unit().decorations(words[2]).spec_id) {
    if (const auto found = part_.values.find(*spec_id); found != part_.values.end()) {
      bits = found->second;
      if (result.kind == TypeKind::kBool) bits = (bits & 0xff) != 0 ? 1 : 0;
    }
  }
  const std::span<Operand> scalars = linker_.allocate(1);
  scalars[0] = linker_.literal(bits & low_bits(result.bits), result.wide());
  return {&result, scalars};
}

Value Scope::composite_constant(Words words) {
  const Type& result = type(words[1]);
  // A matrix is made from one value for all its elements.
  const bool is_matrix = result.columns != 0;
  if (words.size() - 3 != (is_matrix ? 1 : result.count))
    words.reject("has the wrong number of constituents");
  const std::span<Operand> scalars = linker_.allocate(result.scalars);
  for (std::uint32_t i = 0; i < result.count; ++i) {
    const Type::Member member = result.member(i);
    const Scalars part = value(words[is_matrix ? 3 : 3 + i]).scalars;
    if (!fits(*member.type, part)) words.reject("has a constituent of the wrong type");
    std::ranges::copy(part, scalars.subspan(member.first_scalar).begin());
  }
  return {&result, scalars};
}

Value Scope::variable_pointer(Words words) {
  const Type& pointer = type(words[1]);
  if (pointer.kind != TypeKind::kPointer) words.reject("is not of a pointer type");
  const std::span<Operand> scalars = linker_.allocate(2);
  if (const auto which = unit().decorations(words[2]).built_in) {
    // Built-ins are in registers: the address is an offset, and the region says which one.
    scalars[0] = linker_.literal(0, true);
    scalars[1] = Operand(Bank::kBuiltIn, built_in(built_in_of(*which)).index(), false);
    return {&pointer, scalars};
  }
  const auto [scope, id] = linker_.resolve(*this, words[2]);
  const auto found = scope->storage_.find(id);
  if (found == scope->storage_.end()) words.reject("is used before it is defined");
  const Storage& storage = linker_.library().storage[found->second];
  if (storage.space == Space::kPrivate)
    unsupported("a private global variable in a constant expression");
  scalars[0] = storage.space == Space::kLocal
                   ? linker_.constant(Constant::Kind::kLocalAddress, found->second, true)
                   : linker_.literal(storage.start, true);
  scalars[1] = linker_.constant(Constant::Kind::kRegion, found->second, false);
  return {&pointer, scalars};
}

Value Scope::function_pointer(Words words) {
  const Type& pointer = type(words[1]);
  if (pointer.kind != TypeKind::kPointer) words.reject("is not of a pointer type");
  const std::span<Operand> scalars = linker_.allocate(2);
  scalars[0] = linker_.literal(Linker::address_of(linker_.resolve(*this, words[3])), true);
  scalars[1] = linker_.literal(kUnknownRegion, false);
  return {&pointer, scalars};
}

std::uint32_t Scope::esimd_local_memory() {
  if (esimd_local_memory_) return *esimd_local_memory_;
  return esimd_local_memory_.emplace(linker_.add_storage(
      {.space = Space::kLocal,
       .size = largest_mode_value(unit(), spv::ExecutionMode::SharedLocalMemorySizeINTEL),
       .alignment = kMaxAlignment,
       .name = "slm_init"}));
}

std::uint32_t Scope::named_barriers() {
  constexpr std::uint32_t kMaxNamedBarriers = 32;
  if (named_barriers_) return *named_barriers_;
  const std::uint64_t count =
      largest_mode_value(unit(), spv::ExecutionMode::NamedBarrierCountINTEL);
  if (count > kMaxNamedBarriers) past_limit("the number of named barriers", kMaxNamedBarriers);
  // Programs number them from 0 or from 1.
  return named_barriers_.emplace(linker_.add_storage({.space = Space::kLocal,
                                                      .size = (count + 1) * kNamedBarrierBytes,
                                                      .alignment = 4,
                                                      .name = "named_barrier_init"}));
}

Storage Scope::describe_variable(Id id) {
  constexpr std::uint32_t kMaxVariableAlignment = 4096;
  const Words words = unit().definition(id);
  const Decorations& decorations = unit().decorations(id);
  const Type& contents = pointee(type(words[1]));
  const std::uint64_t asked = std::bit_ceil(std::min(decorations.alignment, kMaxVariableAlignment));
  Storage storage{.space = decorations.constant ? Space::kConstant : Space::kGlobal,
                  .size = contents.size,
                  .alignment = std::max(contents.alignment, asked),
                  .name = unit().name(id)};
  const auto storage_class = words.as<spv::StorageClass>(3);
  if (storage_class == spv::StorageClass::Private) storage.space = Space::kPrivate;
  if (storage_class == spv::StorageClass::Workgroup) storage.space = Space::kLocal;
  if (storage_class == spv::StorageClass::UniformConstant) storage.space = Space::kConstant;
  if (storage.space == Space::kLocal && storage.size > kMaxLocalBytes) {
    past_limit("the size of local memory", kMaxLocalBytes);
  }
  return storage;
}

void Scope::write_constant(Id id, std::span<std::byte> to) {
  const Linker::Nested nested = linker_.nest_definition();
  linker_.spend(1);
  const Words words = unit().definition(id);
  if (words.op() == Op::OpConstantNull || words.op() == Op::OpUndef) return;
  const Type& contents = type(words[1]);
  if (contents.size > to.size()) malformed("an initializer is larger than its variable");
  if (is_composite_constant(words)) {
    // Tables can be far larger than any value in registers.
    for (std::uint32_t i = 3; i < words.size(); ++i) {
      const Type::Member member = contents.member(i - 3);
      write_constant(words[i], to.subspan(member.offset, member.type->size));
    }
    return;
  }
  const Value constant = value(id);
  auto scalar = constant.scalars.begin();
  linker_.spend(constant.scalars.size());
  for (const Leaf& leaf : leaves(contents)) {
    const auto bits = linker_.literal_value(*scalar);
    if (!bits) unsupported("an initializer that holds the address of a local variable");
    std::memcpy(&to[leaf.offset], &*bits, leaf.bytes());
    scalar += leaf.is_pointer ? 2 : 1;
  }
}

}  // namespace mockdriver::kernel
