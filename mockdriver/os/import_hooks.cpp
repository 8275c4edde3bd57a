#include "mockdriver/os/import_hooks.h"

#include <link.h>

#include <map>
#include <ranges>
#include <set>
#include <span>
#include <utility>

#include "mockdriver/os/dynamic_section.h"
#include "mockdriver/os/pages.h"

namespace mockdriver::os {
namespace {

/// To change an import there would take the right to execute from its page.
bool is_in_code(const dl_phdr_info& module, std::uintptr_t offset) {
  const auto* const segment = segment_at(module, offset);
  return segment && (segment->p_flags & PF_X) != 0;
}

/// False if another thread is still loading the module.
[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] bool redirect_imports(
    const dl_phdr_info& module, std::span<const ImportHook> hooks) {
  const DynamicSection section(module);
  for (const bool are_calls : {true, false}) {
    for (const auto& relocation : are_calls ? section.relocations(DT_JMPREL, DT_PLTRELSZ)
                                            : section.relocations(DT_RELA, DT_RELASZ)) {
      const std::size_t symbol = ELF64_R_SYM(relocation.r_info);
      const std::uintptr_t address = module.dlpi_addr + relocation.r_offset;
      if (symbol == 0 || address % sizeof address != 0) continue;
      auto* const slot = reinterpret_cast<std::uintptr_t*>(address);
      for (const ImportHook& hook : hooks) {
        if (*hook.original == 0 || (!are_calls && *slot != *hook.original) ||
            !section.is_named(symbol, hook.name) || is_in_code(module, relocation.r_offset)) {
          continue;
        }
        // A call that is not yet bound leads back into its module, at first without the bias.
        if (*slot != *hook.original && !section.span().contains(*slot)) {
          if (section.span().contains(*slot + module.dlpi_addr)) return false;
          continue;
        }
        if (protect(address / page_size() * page_size(), page_size(), Protection::kOpen)) {
          __atomic_store_n(slot, hook.replacement, __ATOMIC_RELEASE);
        }
      }
    }
  }
  return true;
}

/// The next definition of a function that the program defines too; otherwise 0.
std::uintptr_t wrapped_function(const char* name) {
  std::uintptr_t found = 0;
  bool is_program = true;
  visit_modules([&](const dl_phdr_info& module) {
    found = DynamicSection(module).function_named(name);
    return std::exchange(is_program, false) ? found == 0 : found != 0;
  });
  return found;
}

/// The program's globals that hold one of `values`, by that value.
[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] std::multimap<std::uintptr_t, std::uintptr_t*>
globals_that_hold(const std::set<std::uintptr_t>& values) {
  constexpr std::size_t kWord = sizeof(std::uintptr_t);
  std::multimap<std::uintptr_t, std::uintptr_t*> found;
  const ModuleData program = data_of_modules().front();
  for (const Span span : program.spans) {
    for (auto at = (span.begin + kWord - 1) / kWord * kWord; at + kWord <= span.end; at += kWord) {
      auto* const global = reinterpret_cast<std::uintptr_t*>(at);
      if (const std::uintptr_t value = *global; value != 0 && values.contains(value)) {
        found.emplace(value, global);
      }
    }
  }
  return found;
}

}  // namespace

std::uintptr_t find_function(const char* name) {
  std::uintptr_t found = 0;
  visit_modules([&](const dl_phdr_info& module) {
    found = DynamicSection(module).function_named(name);
    return found != 0;
  });
  return found;
}

std::size_t count_definitions(const char* name) {
  std::size_t count = 0;
  visit_modules([&](const dl_phdr_info& module) {
    if (DynamicSection(module).function_named(name) != 0) ++count;
    return false;
  });
  return count;
}

Span span_of_dynamic_linker() {
  Span span;
  visit_modules([&](const dl_phdr_info& module) {
    if (module.dlpi_addr == _r_debug.r_ldbase) span = DynamicSection(module).span();
    return false;
  });
  return span;
}

void ImportHooks::install() {
  std::uint64_t loads = 0;
  visit_modules([&](const dl_phdr_info& module) { return (loads = module.dlpi_adds) != 0; });
  if (std::exchange(loads_, loads) == loads) return;
  for (const ImportHook& hook : hooks_) {
    const std::uintptr_t original = find_function(hook.name);
    if (*hook.original != original) *hook.original = original;
  }
  visit_modules([&](const dl_phdr_info& module) {
    if (applies_to_(module.dlpi_name) && !redirect_imports(module, hooks_)) loads_ = 0;
    return false;
  });
}

void ImportHooks::install_behind_wrappers() {
  std::set<std::uintptr_t> wrapped;
  for (const ImportHook& hook : hooks_) {
    if (const std::uintptr_t function = wrapped_function(hook.name)) wrapped.insert(function);
  }
  if (wrapped.empty()) return;
  const auto pointers = globals_that_hold(wrapped);
  std::erase_if(hooks_, [&](const ImportHook& hook) {
    const auto [first, last] = pointers.equal_range(wrapped_function(hook.name));
    for (const auto& [function, pointer] : std::ranges::subrange(first, last)) {
      *hook.original = function;
      __atomic_store_n(pointer, hook.replacement, __ATOMIC_RELEASE);
    }
    return first != last;
  });
}

}  // namespace mockdriver::os
