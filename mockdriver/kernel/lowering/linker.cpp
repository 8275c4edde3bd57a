#include "mockdriver/kernel/lowering/linker.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "mockdriver/kernel/lowering/lowering.h"
#include "mockdriver/kernel/sizes.h"

namespace mockdriver::kernel {
namespace {

constexpr std::uint64_t kBaseBudget = 1 << 21;
constexpr std::uint64_t kBudgetPerWord = 32;
// Operands index constants and registers with 28 bits.
constexpr std::uint64_t kMaxBudget = 1 << 27;
constexpr std::uint64_t kPageBytes = 4096;

}  // namespace

Linker::Nested::Nested(std::uint32_t& depth, std::string_view what) : depth_(depth) {
  if (depth_ >= kMaxNesting) past_limit(what, kMaxNesting);
  ++depth_;
}

Linker::Linker(const Module::Contents& contents, Library& library) : library_(library) {
  budget_ = kBaseBudget;
  for (const auto& part : contents.parts) {
    // One instruction of ESIMD's may be of thousands of elements.
    const std::uint64_t per_word = part.unit->is_esimd() ? 16 * kBudgetPerWord : kBudgetPerWord;
    budget_ = std::min(kMaxBudget, budget_ + per_word * part.unit->words().size());
  }
  for (const auto& part : contents.parts) {
    spend(part.unit->bound() / 4);
    add_exports(scopes_.emplace_back(*this, part));
  }
}

void Linker::add_exports(Scope& scope) {
  for (const Id id : scope.unit().symbols()) {
    const Decorations& symbol = scope.unit().decorations(id);
    if (symbol.linkage == spv::LinkageType::Import) continue;
    const auto [found, is_new] = exports_.try_emplace(symbol.link_name, Symbol{&scope, id});
    if (is_new || symbol.linkage != spv::LinkageType::Export) continue;
    Symbol& other = found->second;
    if (other.scope->unit().decorations(other.id).linkage == spv::LinkageType::Export) {
      link_failure(fmt::format("'{}' is defined more than once", symbol.link_name));
    }
    other = {&scope, id};
  }
}

Linker::Symbol Linker::resolve(Scope& scope, Id id) {
  const Decorations& symbol = scope.unit().decorations(id);
  if (!symbol.linkage) return {&scope, id};
  const auto found = exports_.find(symbol.link_name);
  if (found == exports_.end()) link_failure(fmt::format("undefined symbol '{}'", symbol.link_name));
  const Symbol target = found->second;
  if (target.scope->unit().definition(target.id).op() != scope.unit().definition(id).op()) {
    link_failure(fmt::format("'{}' is both a function and a variable", symbol.link_name));
  }
  return target;
}

std::uint32_t Linker::function(Symbol symbol) {
  const auto [found, is_new] = functions_.try_emplace({symbol.scope, symbol.id});
  if (found->second) return *found->second;
  if (!is_new) {
    unsupported(fmt::format("recursion, as in '{}'", symbol.scope->unit().name(symbol.id)));
  }
  const Nested nested(call_depth_, "the nesting of calls");
  Function function = Lowering(*symbol.scope).lower_function(symbol.id);
  library_.functions.push_back(std::move(function));
  found->second = static_cast<std::uint32_t>(library_.functions.size() - 1);
  return *found->second;
}

// It comes from the name, so that a pointer which one program stores works in another that has the
// same function.
std::uint64_t Linker::address_of(Symbol symbol) {
  constexpr std::uint64_t kNoMemory = std::uint64_t{1} << 62U;
  const Unit& unit = symbol.scope->unit();
  const std::string_view name = unit.decorations(symbol.id).link_name;
  const std::string key =
      name.empty() ? fmt::format("{} {} {}", unit.name(symbol.id), symbol.id, unit.words().size())
                   : std::string(name);
  return kNoMemory | std::hash<std::string>()(key) >> 8U << 4U;
}

std::shared_ptr<void> Linker::create_variables(std::vector<Variable>& variables) {
  std::vector<Symbol> owners;
  std::uint64_t total = 0;
  for (Scope& scope : scopes_) {
    for (const Id id : scope.unit().variables()) {
      if (scope.unit().is_import(id) || scope.unit().decorations(id).built_in) continue;
      const Symbol owner = resolve(scope, id);
      if (owner.scope != &scope || owner.id != id) continue;
      Storage storage = scope.describe_variable(id);
      if (storage.space == Space::kPrivate) {
        storage.start = round_up(private_global_bytes_, storage.alignment);
        private_global_bytes_ = storage.start + storage.size;
        if (private_global_bytes_ > kMaxPrivateBytes)
          past_limit("the size of a work-item's private memory", kMaxPrivateBytes);
        scope.private_globals[id] = static_cast<std::uint32_t>(library_.storage.size());
      } else if (storage.space != Space::kLocal) {
        // With a gap, a pointer to the end of one variable is not a pointer into the next.
        storage.start = round_up(total, storage.alignment);
        total = storage.start + storage.size + 1;
        if (total > kMaxVariableBytes) past_limit("the size of all variables", kMaxVariableBytes);
        library_.variables.push_back(static_cast<std::uint32_t>(library_.storage.size()));
        owners.push_back(owner);
      }
      scope.place_variable(id, add_storage(storage));
    }
  }
  if (total == 0) return nullptr;

  std::shared_ptr<void> memory(std::calloc(total + kPageBytes, 1), std::free);
  if (!memory) throw std::bad_alloc();
  const core::Address base = round_up(core::address_of(memory.get()), kPageBytes);
  for (const std::uint32_t index : library_.variables) library_.storage[index].start += base;
  for (std::size_t i = 0; i < owners.size(); ++i) {
    const auto [scope, id] = owners[i];
    const Storage storage = library_.storage[library_.variables[i]];
    const Decorations& decorations = scope->unit().decorations(id);
    auto* const address = reinterpret_cast<std::byte*>(storage.start);
    const Words words = scope->unit().definition(id);
    if (words.size() > 4) scope->write_constant(words[4], {address, storage.size});
    variables.push_back({std::string(decorations.linkage ? decorations.link_name : storage.name),
                         std::string(decorations.host_name), address, storage.size,
                         storage.space == Space::kConstant});
  }
  return memory;
}

Operand Linker::constant(Constant::Kind kind, std::uint64_t value, bool wide) {
  const auto [found, is_new] = constants_[static_cast<std::size_t>(kind)].try_emplace(
      value, static_cast<std::uint32_t>(library_.constants.size()));
  if (is_new) {
    spend(1);
    library_.constants.push_back({kind, value});
  }
  return {Bank::kConstant, found->second, wide};
}

std::optional<std::uint64_t> Linker::literal_value(Operand operand) const {
  if (operand.bank() != Bank::kConstant) return std::nullopt;
  const Constant& constant = library_.constants[operand.index()];
  if (constant.kind != Constant::Kind::kLiteral) return std::nullopt;
  return constant.value;
}

std::uint32_t Linker::add_storage(const Storage& storage) {
  library_.storage.push_back(storage);
  return static_cast<std::uint32_t>(library_.storage.size() - 1);
}

std::span<Operand> Linker::allocate(std::size_t count) {
  if (count > kMaxValueScalars) past_limit("the number of scalars in a value", kMaxValueScalars);
  if (count == 0) return {};
  spend(count);
  auto* const first =
      static_cast<Operand*>(arena_.allocate(count * sizeof(Operand), alignof(Operand)));
  std::uninitialized_default_construct_n(first, count);
  return {first, count};
}

void Linker::spend(std::uint64_t steps) {
  spent_ += steps;
  if (spent_ > budget_) past_limit("the number of steps to decode this module", budget_);
}

}  // namespace mockdriver::kernel
