#pragma once

// Sends the calls that loaded modules make to a library's function through a function of ours, by
// changing their tables of imports. Unlike preloading, this needs no say in how the process starts,
// and it follows whatever the symbol was bound to, such as a sanitizer's version. Calls within one
// module, and through dlsym(), are not seen. The changed tables stay writable.

#include <cstdint>
#include <string_view>
#include <type_traits>
#include <vector>

#include "mockdriver/os/process_memory.h"

namespace mockdriver::os {

struct ImportHook {
  /// `original` is set before any call reaches `replacement`.
  template <typename Function>
  ImportHook(const char* symbol, std::type_identity_t<Function>* with, Function*& slot)
      : name(symbol),
        replacement(reinterpret_cast<std::uintptr_t>(with)),
        original(reinterpret_cast<std::uintptr_t*>(&slot)) {}

  const char* name;
  std::uintptr_t replacement;
  std::uintptr_t* original;
};

class ImportHooks {
 public:
  /// `applies_to` gets a module's path, which for the program is empty.
  ImportHooks(std::vector<ImportHook> hooks, bool (*applies_to)(std::string_view module))
      : hooks_(std::move(hooks)), applies_to_(applies_to) {}

  /// Costs next to nothing unless a module has been loaded since the last time.
  void install();

  /// A sanitizer that is linked into the program wraps functions there, so no table of imports
  /// leads to them. This redirects the pointers by which its wrappers call the real functions, and
  /// so the driver's own calls of those come to the hooks too. Call it once, before install().
  void install_behind_wrappers();

 private:
  std::vector<ImportHook> hooks_;
  bool (*applies_to_)(std::string_view);
  std::uint64_t loads_ = 0;
};

/// In the first module that defines it, even one that was loaded privately; or 0.
std::uintptr_t find_function(const char* name);
/// How many modules define the function.
std::size_t count_definitions(const char* name);
Span span_of_dynamic_linker();

}  // namespace mockdriver::os
