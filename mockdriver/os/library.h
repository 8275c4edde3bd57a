#pragma once

// Shared libraries that are loaded at run time. All of it is inline, for the control library, which
// links nothing of ours.

#include <dlfcn.h>

#include <string>

namespace mockdriver::os {

/// Loaded for the life of the process, and privately: its names serve no other module.
class Library {
 public:
  Library() = default;
  /// By path, or by a name that the dynamic linker searches for.
  explicit Library(const std::string& name)
      : handle_(dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL)) {}

  explicit operator bool() const { return handle_ != nullptr; }

  /// Null if it has none.
  template <typename Pointer>
  [[nodiscard]] Pointer find(const char* name) const {
    return handle_ ? reinterpret_cast<Pointer>(dlsym(handle_, name)) : nullptr;
  }

  /// Why this thread's latest loading or search failed.
  static std::string last_error() {
    const char* const why = dlerror();
    return why ? why : "no reason was given";
  }

 private:
  void* handle_ = nullptr;
};

struct Export {
  std::string library;  ///< Its path, as it was loaded.
  std::string name;     ///< Empty if the function is not exported.
};

template <typename Function>
Export export_of(Function* function) {
  Dl_info info{};
  auto* const address = reinterpret_cast<void*>(function);
  if (dladdr(address, &info) == 0) return {};
  return {info.dli_fname, info.dli_saddr == address ? info.dli_sname : ""};
}

}  // namespace mockdriver::os
