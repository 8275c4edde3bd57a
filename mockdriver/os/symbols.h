#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace mockdriver::os {

struct Symbol {
  std::string function;  ///< Demangled; empty if the module does not say.
  std::string file;      ///< Empty without debug information.
  int line = 0;
};

/// What made the call that returns to `offset` in the file `module`: the innermost inlined function
/// first, and never empty. Modules and answers are kept for the life of the process. Thread-safe.
const std::vector<Symbol>& symbols_at(const std::string& module, std::uint64_t offset);

}  // namespace mockdriver::os
