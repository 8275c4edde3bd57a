#include "mockdriver/os/import_hooks.h"

#include <link.h>

#include <span>
#include <utility>

#include "mockdriver/os/dynamic_section.h"
#include "mockdriver/os/pages.h"

namespace mockdriver::os {
namespace {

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
            !section.is_named(symbol, hook.name)) {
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

}  // namespace mockdriver::os
