#include "mockdriver/os/tool.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <vector>

#include "mockdriver/os/descriptor.h"

namespace mockdriver::os {
namespace {

// The exit status is lost where the host ignores SIGCHLD or reaps every child, so a shell reports
// it in the output. The command reaches the shell as arguments, never as text to interpret.
constexpr const char* kReportStatus = R"("$@"; printf '\n%d' $?)";

std::vector<char*> tool_environment() {
  std::vector<char*> kept;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!text.starts_with("LD_PRELOAD=") && !text.starts_with("LD_AUDIT=")) kept.push_back(*entry);
  }
  kept.push_back(nullptr);
  return kept;
}

/// Returns an errno value.
int spawn_tool(std::span<const std::string> command, int output, pid_t& child) {
  std::vector<const char*> arguments = {"sh", "-c", kReportStatus, "sh"};
  for (const std::string& argument : command) arguments.push_back(argument.c_str());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGCHLD);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  const int error =
      posix_spawn(&child, "/bin/sh", &files, &attributes,
                  const_cast<char* const*>(arguments.data()), tool_environment().data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

}  // namespace

std::optional<std::filesystem::path> find_tool(std::string_view name) {
  const auto usable =
      [](const std::filesystem::path& path) -> std::optional<std::filesystem::path> {
    std::error_code error;
    if (access(path.c_str(), X_OK) != 0 || !is_regular_file(path, error)) return std::nullopt;
    return path;
  };
  if (name.find('/') != std::string_view::npos) return usable(name);
  const char* const path = std::getenv("PATH");
  const std::string folders =
      std::string(path != nullptr ? path : "") + ":/usr/local/bin:/usr/bin:";
  for (std::size_t begin = 0; begin < folders.size();) {
    const std::size_t end = folders.find(':', begin);
    if (end > begin) {
      if (auto found = usable(std::filesystem::path(folders.substr(begin, end - begin)) / name))
        return found;
    }
    begin = end + 1;
  }
  return std::nullopt;
}

ToolResult run_tool(std::span<const std::string> command) {
  std::array<int, 2> ends = {};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return {false, std::generic_category().message(errno)};
  const Descriptor from_tool(ends[0]);
  pid_t child = 0;
  const int error = spawn_tool(command, Descriptor(ends[1]).number(), child);
  if (error != 0) return {false, std::generic_category().message(error)};
  std::string output = from_tool.read_all().value_or("");
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  const bool succeeded = output.ends_with("\n0");
  output.erase(std::min(output.size(), output.rfind('\n')));
  return {succeeded, std::move(output)};
}

std::optional<std::filesystem::path> user_cache_folder() {
  const char* const cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache == '/') return cache;
  const char* const home = std::getenv("HOME");
  if (home != nullptr && *home == '/') return std::filesystem::path(home) / ".cache";
  return std::nullopt;
}

bool replace_file(const std::filesystem::path& path, std::string_view contents) {
  std::string name = path.string() + ".XXXXXX";
  Descriptor draft(mkostemp(name.data(), O_CLOEXEC));
  if (!draft) return false;
  const bool done =
      draft.write_all_and_close(contents) && std::rename(name.c_str(), path.c_str()) == 0;
  if (!done) unlink(name.c_str());
  return done;
}

}  // namespace mockdriver::os
