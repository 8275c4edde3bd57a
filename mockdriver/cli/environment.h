#pragma once

// The variables that put a program on the mock driver.

#include <string>

#include "mockdriver/os/child.h"

namespace mockdriver::cli {

/// The absolute path of one of our libraries, in the build tree or an installation. Throws.
std::string library_path(const std::string& name);

/// The driver's path, which the loaders' variables can hold. Throws.
const std::string& driver_path();

/// Turns on the heap check, keeping what the user's own variables say where it can.
os::Environment heap_environment();

/// A built-in profile's name as it is, and a path in a form that survives a change of folder.
std::string absolute_device(const std::string& name_or_path);

}  // namespace mockdriver::cli
