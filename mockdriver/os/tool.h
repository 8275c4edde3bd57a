#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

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

/// A new private folder, removed with its contents. Throws std::system_error.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// Where this user's programs keep what they can compute again.
std::optional<std::filesystem::path> user_cache_folder();

/// Readers see the old contents or the new, never a part. False on failure.
bool replace_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace mockdriver::os
