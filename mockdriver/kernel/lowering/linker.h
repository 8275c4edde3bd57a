#pragma once

#include <deque>
#include <map>
#include <memory_resource>

#include "mockdriver/kernel/lowering/code.h"
#include "mockdriver/kernel/lowering/scope.h"
#include "mockdriver/kernel/program.h"

namespace mockdriver::kernel {

/// Decodes the parts of a module into one Library. Only what a kernel or variable reaches is
/// decoded, so an unsupported instruction in a library function that nothing calls does no harm.
class Linker {
 public:
  struct Symbol {
    Scope* scope = nullptr;
    Id id = 0;
  };

  /// Counts one level of nested decoding, which is how cycles and deep input are refused.
  class Nested {
   public:
    Nested(std::uint32_t& depth, std::string_view what);
    Nested(const Nested&) = delete;
    ~Nested() { --depth_; }

   private:
    std::uint32_t& depth_;
  };

  Linker(const Module::Contents& contents, Library& library);

  Library& library() { return library_; }
  std::deque<Scope>& scopes() { return scopes_; }

  /// Gives the program-scope variables their memory, which the result owns, and initial values.
  std::shared_ptr<void> create_variables(std::vector<Variable>& variables);

  /// The definition that a function or variable stands for.
  Symbol resolve(Scope& scope, Id id);
  /// The index in the library of a resolved function, which is decoded on first use.
  std::uint32_t function(Symbol symbol);

  /// The value of a pointer to a resolved function. No memory lies there.
  static std::uint64_t address_of(Symbol symbol);

  Operand constant(Constant::Kind kind, std::uint64_t value, bool wide);
  Operand literal(std::uint64_t value, bool wide) {
    return constant(Constant::Kind::kLiteral, wide ? value : value & UINT32_MAX, wide);
  }
  [[nodiscard]] std::optional<std::uint64_t> literal_value(Operand operand) const;
  std::uint32_t add_storage(const Storage& storage);

  std::span<Operand> allocate(std::size_t count);
  /// Counts work, so that a small module cannot expand without bound.
  void spend(std::uint64_t steps);
  Nested nest_definition() { return {definition_depth_, "the nesting of types or constants"}; }
  /// ESIMD's private global variables come first in every work-item's private memory.
  [[nodiscard]] std::uint64_t private_global_bytes() const { return private_global_bytes_; }

 private:
  void add_exports(Scope& scope);

  Library& library_;
  std::deque<Scope> scopes_;
  std::unordered_map<std::string_view, Symbol> exports_;
  std::map<std::pair<const Scope*, Id>, std::optional<std::uint32_t>> functions_;
  std::array<std::unordered_map<std::uint64_t, std::uint32_t>, 5> constants_;
  std::pmr::monotonic_buffer_resource arena_;
  std::uint64_t budget_ = 0;
  std::uint64_t spent_ = 0;
  std::uint32_t definition_depth_ = 0;
  std::uint32_t call_depth_ = 0;
  std::uint64_t private_global_bytes_ = 0;
};

}  // namespace mockdriver::kernel
