#pragma once

// The variables that put a program on the mock driver.

#include <string>

#include "mockdriver/os/child.h"

namespace mockdriver::cli {

/// The variable's list, with `ours` at its end.
std::string extended(const char* variable, const std::string& ours);

/// The absolute path of one of our libraries, in the build tree or an installation. Throws.
std::string library_path(const std::string& name);

/// The driver's path, which the loaders' variables can hold. Throws.
const std::string& driver_path();

struct Preloads {
  bool heap = false;   ///< For --heap-leaks.
  bool turns = false;  ///< For --threads turns.
};
/// What loads those libraries into every process. Throws if they cannot be preloaded from here.
os::Environment preload_environment(Preloads preloads);

/// A built-in profile's name as it is, and a path in a form that survives a change of folder.
std::string absolute_device(const std::string& name_or_path);

}  // namespace mockdriver::cli
