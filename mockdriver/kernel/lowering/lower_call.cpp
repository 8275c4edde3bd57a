// Calls. There is no stack, so every callee is known when its caller is lowered: a call through a
// pointer becomes a switch over the functions of that shape whose address the program takes.

#include <fmt/core.h>

#include <algorithm>

#include "mockdriver/kernel/lowering/lowering.h"

namespace mockdriver::kernel {
namespace {

bool is_invoke_simd(std::string_view name) {
  return name.starts_with("_Z33__regcall3____builtin_invoke_simd");
}

bool takes(const Function& callee, Scalars arguments) {
  return std::ranges::equal(arguments, callee.parameters, {}, &Operand::wide, &Operand::wide);
}

}  // namespace

// DPC++ may link in a definition that only records the failure in a buffer which nothing reads.
bool is_intrinsic(std::string_view name) {
  return name == "__assert_fail" || name == "__devicelib_assert_fail" ||
         name.starts_with(kEsimdPrefix) || is_invoke_simd(name);
}

void Lowering::declare_callees(Words words) {
  if (words.op() == Op::OpFunctionPointerCallINTEL) {
    for (const auto& [address, callee] : possible_callees(words)) out_.declare_callee(callee);
  } else if (words.op() == Op::OpFunctionCall && is_invoke_simd(unit_.name(words[3]))) {
    out_.declare_callee(linker_.function(simd_callee(words)));
  } else if (words.op() == Op::OpFunctionCall && !is_intrinsic(unit_.name(words[3]))) {
    out_.declare_callee(linker_.function(linker_.resolve(scope_, words[3])));
  }
}

std::map<std::uint64_t, std::uint32_t> Lowering::possible_callees(Words words) {
  const auto is_alike = [](const Type& a, const Type& b) {
    return a.kind == b.kind && a.bits == b.bits && a.size == b.size && a.scalars == b.scalars;
  };
  std::map<std::uint64_t, std::uint32_t> callees;
  for (Scope& scope : linker_.scopes()) {
    for (const Id id : scope.unit().addressed_functions()) {
      linker_.spend(1);
      const Linker::Symbol symbol = linker_.resolve(scope, id);
      const Words function = symbol.scope->unit().definition(symbol.id);
      const bool fits =
          is_alike(symbol.scope->type(function[1]), result_type(words)) &&
          std::ranges::equal(parameters_of(function), words.from(4),
                             [&](Words parameter, Id argument) {
                               return is_alike(symbol.scope->type(parameter[1]),
                                               scope_.type(unit_.definition(argument)[1]));
                             });
      if (fits) callees[Linker::address_of(symbol)] = linker_.function(symbol);
    }
  }
  return callees;
}

std::vector<Operand> Lowering::call(Words words, std::uint32_t index) {
  std::vector<Operand> arguments;
  for (const Id id : words.from(4)) {
    const Scalars scalars = value(id).scalars;
    linker_.spend(scalars.size());
    std::ranges::copy(scalars, std::back_inserter(arguments));
  }
  const Function& callee = linker_.library().functions[index];
  if (!takes(callee, arguments) || result_type(words).scalars != callee.results.size()) {
    link_failure(fmt::format("a call of '{}' does not match its definition", unit_.name(words[3])));
  }
  return call(index, arguments);
}

std::vector<Operand> Lowering::call(std::uint32_t index, Scalars arguments) {
  const Function& callee = linker_.library().functions[index];
  if (!takes(callee, arguments)) malformed("a call's arguments do not match its function");
  out_.call(index, arguments);
  std::vector<Operand> results = callee.results;
  for (Operand& result : results) result = out_.apply(LaneOp::kCopy, result);
  return results;
}

void Lowering::lower_call(Words words) {
  const std::string_view name = unit_.name(words[3]);
  if (name.starts_with(kEsimdPrefix)) return lower_esimd(words, name.substr(kEsimdPrefix.size()));
  if (is_invoke_simd(name)) return lower_invoke_simd(words);
  if (is_intrinsic(name)) return lower_assert(words);
  define(words, call(words, linker_.function(linker_.resolve(scope_, words[3]))));
}

void Lowering::lower_indirect_call(Words words) {
  const Scalars results = new_variables(result_type(words));
  const Builder::Label stray = out_.new_label();
  const Builder::Label after = out_.new_label();
  std::vector<std::pair<Builder::Label, std::uint32_t>> cases;
  out_.add_edge(stray);
  for (const auto& [address, callee] : possible_callees(words)) {
    out_.add_edge(cases.emplace_back(out_.new_label(), callee).first, {}, address);
  }
  out_.end(Exit::kSwitch, pointer(words, 3).address);
  out_.begin(stray);
  out_.effect({.effect = effects::fail_call});
  out_.end(Exit::kTrap);
  for (const auto& [label, callee] : cases) {
    out_.begin(label);
    add_edge(after, results, call(words, callee));
    out_.end(Exit::kJump);
  }
  out_.begin(after);
  define(words, results);
}

void Lowering::lower_assert(Words words) {
  const Address expression = pointer(words, 4);
  const Address file = pointer(words, 5);
  const Address function = pointer(words, 7);
  stage({expression.address, expression.region, file.address, file.region,
         scalar(words, 6, TypeKind::kInt), function.address, function.region});
  out_.effect({.effect = effects::fail_assert});
}

}  // namespace mockdriver::kernel
