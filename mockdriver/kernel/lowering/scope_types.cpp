#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "mockdriver/kernel/lowering/linker.h"
#include "mockdriver/kernel/sizes.h"

namespace mockdriver::kernel {
namespace {

constexpr std::uint64_t kMaxTypeBytes = std::uint64_t{1} << 46;

Type scalar_type(TypeKind kind, std::uint32_t bits) {
  const std::uint64_t size = std::bit_ceil((bits + 7) / 8);
  return {.kind = kind,
          .bits = bits,
          .size = size,
          .alignment = size,
          .scalars = kind == TypeKind::kPointer ? 2U : 1U};
}

}  // namespace

Type::Member Type::member(std::uint64_t index) const {
  if (!is_composite() || index >= count) malformed("an index is outside its composite");
  if (kind == TypeKind::kStruct) return members[index];
  return {element, index * element->size, index * element->scalars};
}

const Type& Scope::type(Id id) {
  if (const auto found = types_.find(id); found != types_.end()) return found->second;
  const Linker::Nested nested = linker_.nest_definition();
  Type type = decode_type(unit().definition(id));
  if (type.depth > kMaxNesting) past_limit("the nesting of types or constants", kMaxNesting);
  if (type.size > kMaxTypeBytes) past_limit("the size of a type", kMaxTypeBytes);
  type.id = id;
  return types_.emplace(id, std::move(type)).first->second;
}

const Type& Scope::pointee(const Type& pointer) {
  if (pointer.kind != TypeKind::kPointer) malformed("an operand is not a pointer");
  return type(pointer.pointee);
}

Type Scope::decode_type(Words words) {
  switch (words.op()) {
    case Op::OpTypeVoid:
      return {};
    case Op::OpTypeBool:
      return scalar_type(TypeKind::kBool, 1);
    case Op::OpTypeInt:
      if (words[2] == 0 || words[2] > 64) unsupported(fmt::format("{}-bit integers", words[2]));
      return scalar_type(TypeKind::kInt, words[2]);
    case Op::OpTypeFloat:
      if ((words[2] != 16 && words[2] != 32 && words[2] != 64) || words.size() > 3) {
        unsupported("floating-point types other than half, float and double");
      }
      return scalar_type(TypeKind::kFloat, words[2]);
    case Op::OpTypePointer: {
      Type pointer = scalar_type(TypeKind::kPointer, 64);
      pointer.storage = words.as<spv::StorageClass>(2);
      pointer.pointee = words[3];
      return pointer;
    }
    case Op::OpTypeImage:
      return scalar_type(TypeKind::kImage, 64);
    case Op::OpTypeSampler:
      return scalar_type(TypeKind::kSampler, 64);
    case Op::OpTypeEvent:
      return scalar_type(TypeKind::kEvent, 64);
    case Op::OpTypeSampledImage:
      // The image, then the sampler.
      return sequence_type(TypeKind::kArray, type(words[2]), 2);
    case Op::OpTypeVector:
      if (type(words[2]).is_composite() || type(words[2]).size == 0 || words[3] == 0 ||
          words[3] > kMaxValueScalars) {
        words.reject("has an invalid component type or count");
      }
      return sequence_type(TypeKind::kVector, type(words[2]), words[3]);
    case Op::OpTypeArray:
      return sequence_type(TypeKind::kArray, type(words[2]), number(words[3]));
    case Op::OpTypeRuntimeArray:
      return sequence_type(TypeKind::kArray, type(words[2]), 0);
    case Op::OpTypeStruct:
      return struct_type(words.from(2), unit().decorations(words[1]).packed);
    case Op::OpTypeOpaque:
    case Op::OpTypeFunction:
      return struct_type({}, false);
    default:
      if (words.newer_op() == NewerOp::kTypeMatrix) return matrix_type(words);
      if (op_name(words.op()).starts_with("OpType")) unsupported(op_name(words.op()));
      words.reject("is used as a type");
  }
}

Type Scope::sequence_type(TypeKind kind, const Type& element, std::uint64_t count) {
  if (count > kMaxTypeBytes / std::max<std::uint64_t>(element.size, 1)) {
    past_limit("the size of a type", kMaxTypeBytes);
  }
  Type type{.kind = kind,
            .depth = element.depth + 1,
            .size = element.size * count,
            .alignment = element.alignment,
            .count = count,
            .scalars = element.scalars * count,
            .element = &element};
  if (kind == TypeKind::kVector) {
    type.bits = element.bits;
    type.size = type.alignment = std::bit_ceil(type.size);
  }
  return type;
}

Type Scope::struct_type(std::span<const Id> members, bool packed) {
  Type result{.kind = TypeKind::kStruct, .count = members.size()};
  for (const Id id : members) {
    const Type& member = type(id);
    const std::uint64_t alignment = packed ? 1 : member.alignment;
    const std::uint64_t offset = round_up(result.size, alignment);
    result.members.push_back({&member, offset, result.scalars});
    result.size = offset + member.size;
    result.scalars += member.scalars;
    result.alignment = std::max(result.alignment, alignment);
    result.depth = std::max(result.depth, member.depth + 1);
  }
  result.size = round_up(result.size, result.alignment);
  return result;
}

Type Scope::matrix_type(Words words) {
  const Type& element = type(words[2]);
  const std::uint64_t rows = number(words[4]);
  const std::uint64_t columns = number(words[5]);
  if ((element.kind != TypeKind::kInt && element.kind != TypeKind::kFloat) || rows == 0 ||
      columns == 0)
    words.reject("has an invalid element type or size");
  if (rows > kMaxValueScalars / columns) past_limit("the size of a matrix", kMaxValueScalars);
  if (number(words[3]) != static_cast<std::uint64_t>(spv::Scope::Subgroup) ||
      columns % kMatrixLanes != 0) {
    unsupported("matrices other than a sub-group's, with a multiple of 8 columns");
  }
  Type matrix = sequence_type(TypeKind::kArray, element, rows * columns / kMatrixLanes);
  matrix.columns = columns;
  return matrix;
}

std::span<const Leaf> Scope::leaves(const Type& type) {
  if (type.scalars > kMaxValueScalars) {
    past_limit("the number of scalars in a value", kMaxValueScalars);
  }
  const auto [found, is_new] = leaves_.try_emplace(&type);
  if (is_new) add_leaves(type, 0, found->second);
  return found->second;
}

bool Scope::fits(const Type& type, Scalars scalars) {
  if (scalars.size() != type.scalars) return false;
  auto next = scalars.begin();
  for (const Leaf& leaf : leaves(type)) {
    if ((next++)->wide() != (leaf.bits > 32)) return false;
    if (leaf.is_pointer && (next++)->wide()) return false;
  }
  return true;
}

void Scope::add_leaves(const Type& type, std::uint64_t offset, std::vector<Leaf>& leaves) {
  linker_.spend(1);
  if (type.scalars == 0) return;
  if (!type.is_composite()) {
    leaves.push_back({offset, type.bits, type.kind == TypeKind::kPointer});
    return;
  }
  for (std::uint64_t i = 0; i < type.count; ++i) {
    const Type::Member member = type.member(i);
    add_leaves(*member.type, offset + member.offset, leaves);
  }
}

}  // namespace mockdriver::kernel
