#pragma once

#include <map>

#include "mockdriver/kernel/lowering/code.h"
#include "mockdriver/kernel/spirv/unit.h"

namespace mockdriver::kernel {

class Linker;

enum class TypeKind : std::uint8_t {
  kVoid,
  kBool,
  kInt,
  kFloat,
  kPointer,
  kImage,
  kSampler,
  kEvent,
  kVector,
  kArray,
  kStruct,
};

/// How many work-items of a sub-group share out a matrix. No sub-group that has one is smaller.
inline constexpr std::uint64_t kMatrixLanes = 8;

inline constexpr std::uint64_t kNamedBarrierBytes = 4 + 256;

/// A type with OpenCL C's layout.
struct Type {
  struct Member {
    const Type* type = nullptr;
    std::uint64_t offset = 0;
    std::uint64_t first_scalar = 0;
  };

  TypeKind kind = TypeKind::kVoid;
  Id id = 0;
  std::uint32_t bits = 0;   ///< Of the type, or of a vector's element.
  std::uint32_t depth = 0;  ///< Of the types inside it.
  std::uint64_t size = 0;
  std::uint64_t alignment = 1;
  std::uint64_t count = 1;    ///< Of elements or members.
  std::uint64_t scalars = 0;  ///< How many registers a value takes.
  const Type* element = nullptr;
  std::vector<Member> members;
  std::uint64_t columns = 0;  ///< Of a matrix, which is an array of one work-item's elements.
  Id pointee = 0;
  spv::StorageClass storage = spv::StorageClass::Function;

  [[nodiscard]] bool is_composite() const { return kind >= TypeKind::kVector; }
  /// A vector's element, or else the type itself.
  [[nodiscard]] const Type& component() const {
    return kind == TypeKind::kVector ? *element : *this;
  }
  [[nodiscard]] bool wide() const { return bits > 32; }
  [[nodiscard]] Member member(std::uint64_t index) const;
};

/// A part of a value that is not a composite. A pointer takes two registers, and the others one.
struct Leaf {
  std::uint64_t offset = 0;
  std::uint32_t bits = 0;
  bool is_pointer = false;

  [[nodiscard]] std::uint32_t bytes() const { return (bits + 7) / 8; }
};

using Scalars = std::span<const Operand>;

struct Value {
  const Type* type = nullptr;
  Scalars scalars;
};

/// What the ids of one unit mean in one program. Types and constants are decoded on first use.
class Scope {
 public:
  Scope(Linker& linker, const Module::Contents::Part& part);

  [[nodiscard]] Linker& linker() const { return linker_; }
  [[nodiscard]] const Module::Contents::Part& part() const { return part_; }
  [[nodiscard]] const Unit& unit() const { return *part_.unit; }

  const Type& type(Id id);
  const Type& pointee(const Type& pointer);
  std::span<const Leaf> leaves(const Type& type);
  /// Whether these are as many registers, and as wide, as a value of the type takes.
  bool fits(const Type& type, Scalars scalars);

  /// A value of `function`, a constant, or a variable outside any function.
  Value value(Id id, Id function = 0);
  void define(Id id, Value value, Id function);
  /// The value of an integer constant.
  std::uint64_t number(Id id);
  Value zero(const Type& type);

  Storage describe_variable(Id id);
  void place_variable(Id id, std::uint32_t storage) { storage_[id] = storage; }
  /// The Storage that ESIMD kernels ask for with slm_init(), as large as the largest asks.
  std::uint32_t esimd_local_memory();
  /// The Storage of ESIMD's named barriers, kNamedBarrierBytes for each.
  std::uint32_t named_barriers();
  /// Writes a constant over zeros.
  void write_constant(Id id, std::span<std::byte> to);

  /// The Storage of each.
  std::map<Id, std::uint32_t> private_globals;

 private:
  struct Known {
    Value value;
    Id function = 0;
  };

  Type decode_type(Words words);
  Type sequence_type(TypeKind kind, const Type& element, std::uint64_t count);
  Type struct_type(std::span<const Id> members, bool packed);
  Type matrix_type(Words words);
  void add_leaves(const Type& type, std::uint64_t offset, std::vector<Leaf>& leaves);
  Value decode_constant(Words words);
  Value scalar_constant(Words words, std::uint64_t bits);
  Value composite_constant(Words words);
  Value variable_pointer(Words words);
  Value function_pointer(Words words);

  Linker& linker_;
  const Module::Contents::Part& part_;
  std::unordered_map<Id, Type> types_;
  std::unordered_map<const Type*, std::vector<Leaf>> leaves_;
  std::unordered_map<Id, std::uint32_t> storage_;
  std::vector<Known> values_;
  std::optional<std::uint32_t> esimd_local_memory_;
  std::optional<std::uint32_t> named_barriers_;
};

}  // namespace mockdriver::kernel
