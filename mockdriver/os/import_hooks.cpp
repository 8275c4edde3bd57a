#include "mockdriver/os/import_hooks.h"

#include <link.h>

#include <cstring>
#include <span>
#include <utility>

#include "mockdriver/os/pages.h"

namespace mockdriver::os {
namespace {

/// Calls `visit(const dl_phdr_info&)` for each module until it returns true.
template <typename Visit>
void visit_modules(Visit visit) {
  dl_iterate_phdr([](dl_phdr_info* module, std::size_t,
                     void* context) { return (*static_cast<Visit*>(context))(*module) ? 1 : 0; },
                  &visit);
}

class DynamicSection {
 public:
  explicit DynamicSection(const dl_phdr_info& module) : bias_(module.dlpi_addr) {
    for (const auto& segment : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
      const std::uintptr_t start = bias_ + segment.p_vaddr;
      if (segment.p_type == PT_DYNAMIC) entries_ = reinterpret_cast<const ElfW(Dyn)*>(start);
      if (segment.p_type == PT_LOAD) end_ = start + segment.p_memsz;
    }
    symbols_ = table<ElfW(Sym)>(DT_SYMTAB);
    names_ = table<char>(DT_STRTAB);
  }

  [[nodiscard]] Span span() const { return {bias_, end_}; }
  [[nodiscard]] std::span<const ElfW(Rela)> relocations(ElfW(Sxword) where,
                                                        ElfW(Sxword) size) const {
    return {table<ElfW(Rela)>(where), value_of(size) / sizeof(ElfW(Rela))};
  }
  [[nodiscard]] bool is_named(std::size_t symbol, const char* name) const {
    return std::strcmp(names_ + symbols_[symbol].st_name, name) == 0;
  }

  [[nodiscard]] std::uintptr_t function_named(const char* name) const {
    const auto* const header = table<std::uint32_t>(DT_GNU_HASH);
    if (!header || header[0] == 0) return 0;
    std::uint32_t hash = 5381;
    for (const char letter : std::string_view(name))
      hash = hash * 33 + static_cast<unsigned char>(letter);
    const std::uint32_t* const buckets =
        header + 4 + header[2] * (sizeof(ElfW(Addr)) / sizeof *header);
    const std::uint32_t* const chain = buckets + header[0];
    for (std::uint32_t index = buckets[hash % header[0]]; index != 0; ++index) {
      const ElfW(Sym) & symbol = symbols_[index];
      if (symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC &&
          is_named(index, name)) {
        return bias_ + symbol.st_value;
      }
      if ((chain[index - header[1]] & 1U) != 0) break;
    }
    return 0;
  }

 private:
  [[nodiscard]] std::uintptr_t value_of(ElfW(Sxword) tag) const {
    for (const ElfW(Dyn)* entry = entries_; entry && entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
  }

  /// The dynamic linker has added the bias, unless the section is read-only.
  template <typename T>
  [[nodiscard]] const T* table(ElfW(Sxword) tag) const {
    const std::uintptr_t value = value_of(tag);
    return reinterpret_cast<const T*>(value == 0 || value >= bias_ ? value : value + bias_);
  }

  std::uintptr_t bias_;
  std::uintptr_t end_ = 0;
  const ElfW(Dyn) * entries_ = nullptr;
  const ElfW(Sym) * symbols_ = nullptr;
  const char* names_ = nullptr;
};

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
