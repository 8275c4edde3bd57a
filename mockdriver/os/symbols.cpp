#include "mockdriver/os/symbols.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>

#include <cstring>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>

#include "mockdriver/os/demangle.h"

namespace mockdriver::os {
namespace {

std::string function_named(const char* name) {
  if (!name) return "";
  std::string plain(name, std::strcspn(name, "@"));  // Without a symbol version.
  const std::string text = plain.starts_with("_Z") ? demangled(plain) : "";
  return text.empty() ? plain : text;
}

/// Looks on this machine only. The standard search also asks debuginfod servers, which would make
/// a report depend on the network.
int find_local_debug_file(Dwfl_Module* module, void** user, const char* name, Dwarf_Addr base,
                          const char* file, const char* link, GElf_Word checksum, char** found) {
  const int by_id =
      dwfl_build_id_find_debuginfo(module, user, name, base, file, link, checksum, found);
  if (by_id >= 0 || !file || !link) return by_id;
  const std::string folder = std::filesystem::path(file).parent_path();
  for (const std::string& place : {folder, folder + "/.debug", "/usr/lib/debug" + folder}) {
    const std::string path = *link == '/' ? link : place + '/' + link;
    if (path == file) continue;
    if (const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC); descriptor >= 0) {
      *found = strdup(path.c_str());
      return descriptor;
    }
  }
  return -1;
}

std::string name_of_die(Dwarf_Die* die) {
  Dwarf_Attribute attribute;
  for (const unsigned name : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name}) {
    if (dwarf_attr_integrate(die, name, &attribute))
      return function_named(dwarf_formstring(&attribute));
  }
  return "";
}

Dwarf_Word number_of_die(Dwarf_Die* die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  if (dwarf_attr(die, name, &attribute)) dwarf_formudata(&attribute, &value);
  return value;
}

std::string source_path(Dwarf_Die* unit, const char* file) {
  if (!file) return "";
  Dwarf_Attribute attribute;
  const char* folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
  const bool anchor = folder && *folder == '/';
  return (std::filesystem::path(anchor ? folder : "") / file).lexically_normal();
}

/// Appends the inlined calls under `parent` that hold `address`, innermost first.
bool find_inlined(Dwarf_Die* parent, Dwarf_Addr address, std::vector<Dwarf_Die>& inlined) {
  Dwarf_Die die;
  if (dwarf_child(parent, &die) != 0) return false;
  do {
    const int tag = dwarf_tag(&die);
    const bool is_code =
        tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block;
    if (is_code && dwarf_haspc(&die, address) == 1) {
      find_inlined(&die, address, inlined);
      if (tag == DW_TAG_inlined_subroutine) inlined.push_back(die);
      return true;
    }
    // A lambda's body lies inside its function's entry, though outside its addresses.
    const bool may_hold_code = is_code || tag == DW_TAG_namespace || tag == DW_TAG_class_type ||
                               tag == DW_TAG_structure_type;
    if (may_hold_code && find_inlined(&die, address, inlined)) return true;
  } while (dwarf_siblingof(&die, &die) == 0);
  return false;
}

class ModuleSymbols {
 public:
  explicit ModuleSymbols(const std::string& path) : session_(dwfl_begin(&kCallbacks), dwfl_end) {
    std::error_code ignored;
    if (!session_ || !std::filesystem::is_regular_file(path, ignored)) return;
    module_ = dwfl_report_elf(session_.get(), path.c_str(), path.c_str(), -1, 0, true);
    dwfl_report_end(session_.get(), nullptr, nullptr);
  }

  const std::vector<Symbol>& at(std::uint64_t offset) {
    std::vector<Symbol>& symbols = answers_[offset];
    if (symbols.empty()) {
      symbols.emplace_back();
      if (module_ && offset != 0) look_up(offset - 1, symbols);
    }
    return symbols;
  }

 private:
  static constexpr Dwfl_Callbacks kCallbacks = {nullptr, find_local_debug_file,
                                                dwfl_offline_section_address, nullptr};

  void look_up(Dwarf_Addr address, std::vector<Symbol>& symbols) {
    Dwarf_Addr bias = 0;
    if (Dwarf_Die* unit = unit_holding(address, bias)) add_lines(unit, address - bias, symbols);
    GElf_Off within = 0;
    GElf_Sym symbol;
    const char* name =
        dwfl_module_addrinfo(module_, address, &within, &symbol, nullptr, nullptr, nullptr);
    if (name && within < symbol.st_size) symbols.back().function = function_named(name);
  }

  /// Clang writes no index of addresses, so each unit may have to be asked.
  Dwarf_Die* unit_holding(Dwarf_Addr address, Dwarf_Addr& bias) {
    Dwarf_Die* unit = dwfl_module_addrdie(module_, address, &bias);
    if (unit && dwarf_haspc(unit, address - bias) == 1) return unit;
    for (unit = nullptr; (unit = dwfl_module_nextcu(module_, unit, &bias)) != nullptr;) {
      if (dwarf_haspc(unit, address - bias) == 1) break;
    }
    return unit;
  }

  static void add_lines(Dwarf_Die* unit, Dwarf_Addr address, std::vector<Symbol>& symbols) {
    Dwarf_Line* line = dwarf_getsrc_die(unit, address);
    Dwarf_Files* files = nullptr;
    if (!line || dwarf_getsrcfiles(unit, &files, nullptr) != 0) return;
    symbols.back().file = source_path(unit, dwarf_linesrc(line, nullptr, nullptr));
    dwarf_lineno(line, &symbols.back().line);

    std::vector<Dwarf_Die> inlined;
    find_inlined(unit, address, inlined);
    for (Dwarf_Die& call : inlined) {
      symbols.back().function = name_of_die(&call);
      const char* file =
          dwarf_filesrc(files, number_of_die(&call, DW_AT_call_file), nullptr, nullptr);
      symbols.push_back(
          {"", source_path(unit, file), static_cast<int>(number_of_die(&call, DW_AT_call_line))});
    }
  }

  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  Dwfl_Module* module_ = nullptr;
  std::map<std::uint64_t, std::vector<Symbol>> answers_;
};

}  // namespace

const std::vector<Symbol>& symbols_at(const std::string& module, std::uint64_t offset) {
  static std::mutex mutex;
  // Never destroyed: tests ask from their static destructors.
  static auto* const modules = new std::map<std::string, ModuleSymbols>();
  const std::scoped_lock lock(mutex);
  return modules->try_emplace(module, module).first->second.at(offset);
}

}  // namespace mockdriver::os
