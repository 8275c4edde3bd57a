#include "mockdriver/kernel/device_binary.h"

#include <ar.h>
#include <elf.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "mockdriver/kernel/spirv/unit.h"

namespace mockdriver::kernel {
namespace {

using ByteView = std::span<const std::byte>;

constexpr Elf64_Half kIntelGraphics = 205;
constexpr Elf64_Word kOlderCodeSection = 0xff000005;
constexpr Elf64_Word kSpirvSection = 0xff000009;
constexpr Elf64_Word kMiscSection = 0xff000014;
constexpr std::string_view kOwnSection = ".misc.mockdriver";

std::string_view as_text(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

ByteView slice_of(ByteView bytes, std::uint64_t offset, std::uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) malformed("the binary is cut short");
  return bytes.subspan(offset, size);
}

template <typename T>
T record_at(ByteView bytes, std::uint64_t offset) {
  T record;
  std::memcpy(&record, slice_of(bytes, offset, sizeof record).data(), sizeof record);
  return record;
}

struct Section {
  std::string_view name;
  Elf64_Word type;
  ByteView bytes;
};

std::vector<Section> sections_of(ByteView file) {
  const auto header = record_at<Elf64_Ehdr>(file, 0);
  if (header.e_ident[EI_CLASS] != ELFCLASS64) malformed("the binary is not a 64-bit ELF file");
  const ByteView table = slice_of(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  const auto entry = [&](std::size_t index) {
    return record_at<Elf64_Shdr>(table, index * sizeof(Elf64_Shdr));
  };
  const std::string_view names =
      as_text(slice_of(file, entry(header.e_shstrndx).sh_offset, entry(header.e_shstrndx).sh_size));
  std::vector<Section> sections;
  for (std::size_t index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr section = entry(index);
    if (section.sh_type != kSpirvSection && section.sh_type != kMiscSection) continue;
    constexpr std::size_t kLongestName = 64;
    const std::string_view name =
        names.substr(std::min<std::size_t>(section.sh_name, names.size()), kLongestName);
    sections.push_back({name.substr(0, name.find('\0')), section.sh_type,
                        slice_of(file, section.sh_offset, section.sh_size)});
  }
  return sections;
}

ByteView section_named(const std::vector<Section>& sections, std::string_view name) {
  const auto found = std::ranges::find(sections, name, &Section::name);
  return found == sections.end() ? ByteView() : found->bytes;
}

/// The values that the machine code was built with.
Specialization constants_in(const std::vector<Section>& sections) {
  const ByteView ids = section_named(sections, ".misc.specConstantsIds");
  const ByteView values = section_named(sections, ".misc.specConstantsValues");
  Specialization constants;
  for (std::size_t i = 0; i < ids.size() / sizeof(std::uint32_t); ++i) {
    constants[record_at<std::uint32_t>(ids, i * sizeof(std::uint32_t))] =
        record_at<std::uint64_t>(values, i * sizeof(std::uint64_t));
  }
  return constants;
}

std::optional<Module> module_in_elf(ByteView file) {
  const std::vector<Section> sections = sections_of(file);
  if (const ByteView own = section_named(sections, kOwnSection); !own.empty()) {
    return Module::from_native(own);
  }
  const auto spirv = std::ranges::find(sections, kSpirvSection, &Section::type);
  if (spirv == sections.end()) return std::nullopt;
  Module module = Module::from_spirv(spirv->bytes).specialized(constants_in(sections));
  // OpenCL wraps what is compiled and not yet linked in ELF files of its own types.
  constexpr Elf64_Half kOpenClObject = 0xff02;
  constexpr Elf64_Half kOpenClLibrary = 0xff03;
  const Elf64_Half type = record_at<Elf64_Ehdr>(file, 0).e_type;
  if (type == kOpenClObject) return module;
  return Module::combine({&module, 1},
                         type == kOpenClLibrary ? BinaryKind::kLibrary : BinaryKind::kExecutable);
}

bool is_elf(ByteView bytes) { return as_text(bytes).starts_with(ELFMAG); }

std::optional<Module> module_in_archive(ByteView file, std::string_view ip_version) {
  std::vector<ByteView> members;
  for (std::uint64_t offset = SARMAG; offset < file.size();) {
    const auto header = record_at<ar_hdr>(file, offset);
    std::uint64_t size = 0;
    if (std::from_chars(header.ar_size, std::end(header.ar_size), size).ec != std::errc()) {
      malformed("a member of the archive has no size");
    }
    const ByteView member = slice_of(file, offset + sizeof header, size);
    offset += sizeof header + size + size % 2;
    if (!is_elf(member)) continue;
    members.push_back(member);
    // Such as "64.12.55.8/".
    const std::string_view name(header.ar_name, sizeof header.ar_name);
    if (name.substr(0, name.find('/')).ends_with(ip_version))
      std::swap(members.front(), members.back());
  }
  for (const ByteView member : members) {
    if (std::optional<Module> module = module_in_elf(member)) return module;
  }
  return std::nullopt;
}

/// Intel's numbers for a GPU's product and its core.
struct Family {
  std::uint32_t first_version;
  std::uint32_t product;
  std::uint32_t core;
};

Family family_of(std::uint32_t ip_version) {
  constexpr auto version = [](std::uint32_t major, std::uint32_t minor) {
    return major << 22U | minor << 14U;
  };
  constexpr Family kFamilies[] = {{version(20, 0), 0x4fa, 0xc09},
                                  {version(12, 60), 0x4f7, 0xc08},
                                  {version(12, 55), 0x4f6, 0xc07},
                                  {version(12, 0), 0x1d, 0x12},
                                  {0, 0, 0}};
  return *std::ranges::find_if(
      kFamilies, [&](const Family& each) { return ip_version >= each.first_version; });
}

/// The header of Intel's older format, which oneDNN 2 aborts without. It names no core, so that
/// oneDNN keeps to OpenCL C and generates no machine code.
constexpr std::array<std::uint32_t, 7> kOlderHeader = {/*magic=*/0x494e5443, /*version=*/0,
                                                       /*core=*/0, sizeof(void*), /*kernels=*/1};

/// The notes of type 1, 2 and 6 that Intel's compiler writes.
std::vector<std::uint32_t> notes_for(std::uint32_t ip_version) {
  const Family family = family_of(ip_version);
  const auto owner =
      record_at<std::array<std::uint32_t, 2>>(std::as_bytes(std::span("IntelGT")), 0);
  std::vector<std::uint32_t> words;
  for (const auto& [type, value] :
       {std::pair(1U, family.product), std::pair(2U, family.core), std::pair(6U, ip_version)}) {
    for (const std::uint32_t word : {8U, 4U, type, owner[0], owner[1], value})
      words.push_back(word);
  }
  return words;
}

std::vector<std::byte> elf_of(std::vector<Section> sections) {
  std::string names(1, '\0');
  sections.push_back({".strtab", SHT_STRTAB});
  std::vector<Elf64_Shdr> table(1);
  for (const Section& section : sections) {
    table.push_back({.sh_name = static_cast<Elf64_Word>(names.size()), .sh_type = section.type});
    names.append(section.name).push_back('\0');
  }
  sections.back().bytes = std::as_bytes(std::span(names));

  std::vector<std::byte> file(sizeof(Elf64_Ehdr));
  const auto append = [&](ByteView bytes) {
    const std::size_t offset = file.size();
    file.resize(offset + (bytes.size() + 7) / 8 * 8);
    std::ranges::copy(bytes, file.data() + offset);
    return offset;
  };
  for (std::size_t i = 0; i < sections.size(); ++i) {
    table[i + 1].sh_offset = append(sections[i].bytes);
    table[i + 1].sh_size = sections[i].bytes.size();
  }
  const Elf64_Ehdr header{
      .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT, 0, 1},
      .e_type = ET_REL,
      .e_machine = kIntelGraphics,
      .e_version = EV_CURRENT,
      .e_shoff = append(std::as_bytes(std::span(table))),
      .e_ehsize = sizeof(Elf64_Ehdr),
      .e_shentsize = sizeof(Elf64_Shdr),
      .e_shnum = static_cast<Elf64_Half>(table.size()),
      .e_shstrndx = static_cast<Elf64_Half>(sections.size())};
  std::memcpy(file.data(), &header, sizeof header);
  return file;
}

}  // namespace

Module from_device_binary(ByteView bytes, std::string_view ip_version) {
  if (Module::is_native(bytes)) return Module::from_native(bytes);
  const bool is_archive = as_text(bytes).starts_with(ARMAG);
  if (!is_archive && !is_elf(bytes)) malformed("it is neither an ELF file nor an archive of them");
  if (auto module = is_archive ? module_in_archive(bytes, ip_version) : module_in_elf(bytes)) {
    return *module;
  }
  throw BuildError(BuildFailure::kUnsupported,
                   "the binary holds only machine code, and mockdriver runs the SPIR-V that comes "
                   "with it: rebuild it without ocloc's -exclude_ir");
}

std::vector<std::byte> to_device_binary(const Module& module, std::uint32_t ip_version) {
  const std::vector<std::byte> own = module.to_native();
  const std::vector<std::uint32_t> notes = notes_for(ip_version);
  std::vector<Section> sections;
  sections.reserve(4);
  sections.push_back({".note.intelgt.compat", SHT_NOTE, std::as_bytes(std::span(notes))});
  sections.push_back({kOwnSection, kMiscSection, own});
  sections.push_back(
      {"Intel(R) OpenCL Device Binary", kOlderCodeSection, std::as_bytes(std::span(kOlderHeader))});
  if (const auto& parts = module.contents().parts; parts.size() == 1) {
    sections.push_back({".spv", kSpirvSection, std::as_bytes(parts.front().unit->words())});
  }
  return elf_of(std::move(sections));
}

}  // namespace mockdriver::kernel
