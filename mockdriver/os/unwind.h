#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace mockdriver::os {

struct ReturnAddress {
  std::uintptr_t value = 0;
  /// The stack word that holds it, or null where that is not known.
  const std::uintptr_t* slot = nullptr;
};

/// The callers of the function whose canonical frame address is `frame`, innermost first. It uses
/// unwind tables, so it needs no frame pointers, and costs about a microsecond for every few
/// frames.
std::vector<ReturnAddress> unwind_from(const void* frame, std::size_t limit);

/// In a signal handler: the instruction that was interrupted, as a return address, and its callers.
std::vector<ReturnAddress> unwind_from_signal(std::size_t limit);

struct CodeLocation {
  std::string module;  ///< An absolute path; empty for code that belongs to no module.
  std::uint64_t offset = 0;
  bool in_dynamic_linker = false;
};

CodeLocation locate_code(std::uintptr_t address);
/// The module of the program's own code.
const std::string& program_path();

}  // namespace mockdriver::os
