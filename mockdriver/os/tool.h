#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "mockdriver/os/files.h"

namespace mockdriver::os {

/// A path as it is, or a name looked up in PATH and then in the system's usual folders.
std::optional<std::filesystem::path> find_tool(std::string_view name);

struct ToolResult {
  bool succeeded = false;
  std::string output;  ///< Its stdout and stderr together.
};

/// Runs a program from inside a host that knows nothing of it: the host may have threads, reap or
/// ignore its children, and have preloaded libraries, which the program does not inherit.
ToolResult run_tool(std::span<const std::string> command);

/// Where this user's programs keep what they can compute again.
std::optional<std::filesystem::path> user_cache_folder();

/// Readers see the old contents or the new, never a part. False on failure.
bool replace_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace mockdriver::os
