#include "mockdriver/os/dynamic_section.h"

#include <algorithm>
#include <cstring>
#include <string_view>

namespace mockdriver::os {

const ElfW(Phdr) * segment_at(const dl_phdr_info& module, std::uintptr_t offset) {
  for (const auto& segment : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
    if (segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz) return &segment;
  }
  return nullptr;
}

std::uintptr_t DynamicSection::value_of(ElfW(Sxword) tag) const {
  for (const ElfW(Dyn)* entry = entries_; entry && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry->d_un.d_val;
  }
  return 0;
}

/// The dynamic linker has added the bias, unless the section is read-only.
template <typename T>
const T* DynamicSection::table(ElfW(Sxword) tag) const {
  const std::uintptr_t value = value_of(tag);
  return reinterpret_cast<const T*>(value == 0 || value >= bias_ ? value : value + bias_);
}

DynamicSection::DynamicSection(const dl_phdr_info& module) : bias_(module.dlpi_addr) {
  for (const auto& segment : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
    const std::uintptr_t start = bias_ + segment.p_vaddr;
    if (segment.p_type == PT_DYNAMIC) entries_ = reinterpret_cast<const ElfW(Dyn)*>(start);
    if (segment.p_type == PT_LOAD) end_ = start + segment.p_memsz;
  }
  symbols_ = table<ElfW(Sym)>(DT_SYMTAB);
  names_ = table<char>(DT_STRTAB);
  if (const auto* const header = table<std::uint32_t>(DT_GNU_HASH)) {
    buckets_ = {header + 4 + header[2] * (sizeof(ElfW(Addr)) / sizeof *header), header[0]};
    chains_ = buckets_.data() + buckets_.size();
    first_hashed_ = header[1];
  }
}

bool DynamicSection::ends_chain(std::uint32_t symbol) const {
  return (chains_[symbol - first_hashed_] & 1U) != 0;
}

Span DynamicSection::symbol_table() const {
  std::uint32_t last = buckets_.empty() ? 0 : std::ranges::max(buckets_);
  if (last == 0) return {};
  while (!ends_chain(last)) ++last;
  return {reinterpret_cast<std::uintptr_t>(symbols_),
          reinterpret_cast<std::uintptr_t>(symbols_ + last + 1)};
}

std::span<const ElfW(Rela)> DynamicSection::relocations(ElfW(Sxword) where,
                                                        ElfW(Sxword) size) const {
  return {table<ElfW(Rela)>(where), value_of(size) / sizeof(ElfW(Rela))};
}

bool DynamicSection::is_named(std::size_t symbol, const char* name) const {
  return std::strcmp(names_ + symbols_[symbol].st_name, name) == 0;
}

std::uintptr_t DynamicSection::function_named(const char* name) const {
  if (buckets_.empty()) return 0;
  std::uint32_t hash = 5381;
  for (const char letter : std::string_view(name))
    hash = hash * 33 + static_cast<unsigned char>(letter);
  for (std::uint32_t index = buckets_[hash % buckets_.size()]; index != 0; ++index) {
    const ElfW(Sym) & symbol = symbols_[index];
    if (symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC &&
        is_named(index, name)) {
      return bias_ + symbol.st_value;
    }
    if (ends_chain(index)) break;
  }
  return 0;
}

}  // namespace mockdriver::os
