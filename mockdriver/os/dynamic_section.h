#pragma once

// The tables through which the dynamic linker knows a loaded module.

#include <link.h>

#include <cstdint>
#include <span>

#include "mockdriver/os/process_memory.h"

namespace mockdriver::os {

/// Calls `visit(const dl_phdr_info&)` for each module until it returns true.
template <typename Visit>
void visit_modules(Visit visit) {
  dl_iterate_phdr([](dl_phdr_info* module, std::size_t,
                     void* context) { return (*static_cast<Visit*>(context))(*module) ? 1 : 0; },
                  &visit);
}

/// The loaded segment that holds an offset from the module's bias; or null.
const ElfW(Phdr) * segment_at(const dl_phdr_info& module, std::uintptr_t offset);

class DynamicSection {
 public:
  explicit DynamicSection(const dl_phdr_info& module);

  /// Of the whole module.
  [[nodiscard]] Span span() const { return {bias_, end_}; }
  /// Empty if the module has no GNU hash table, which alone tells where it ends.
  [[nodiscard]] Span symbol_table() const;
  [[nodiscard]] std::span<const ElfW(Rela)> relocations(ElfW(Sxword) where,
                                                        ElfW(Sxword) size) const;
  [[nodiscard]] bool is_named(std::size_t symbol, const char* name) const;
  /// 0 if the module does not define it.
  [[nodiscard]] std::uintptr_t function_named(const char* name) const;

 private:
  [[nodiscard]] std::uintptr_t value_of(ElfW(Sxword) tag) const;
  template <typename T>
  [[nodiscard]] const T* table(ElfW(Sxword) tag) const;
  [[nodiscard]] bool ends_chain(std::uint32_t symbol) const;

  std::uintptr_t bias_;
  std::uintptr_t end_ = 0;
  const ElfW(Dyn) * entries_ = nullptr;
  const ElfW(Sym) * symbols_ = nullptr;
  const char* names_ = nullptr;
  /// The GNU hash table: each bucket's first symbol, and a word for each from `first_hashed_` on.
  std::span<const std::uint32_t> buckets_;
  const std::uint32_t* chains_ = nullptr;
  std::uint32_t first_hashed_ = 0;
};

}  // namespace mockdriver::os
