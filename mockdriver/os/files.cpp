#include "mockdriver/os/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "mockdriver/os/descriptor.h"

namespace mockdriver::os {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void throw_file_error(int error, const std::string& what, const std::string& path) {
  throw std::system_error(error, std::generic_category(), what + " '" + path + "'");
}

/// Returns an errno, or 0.
int write_and_close(int descriptor, std::string_view bytes) {
  return Descriptor(descriptor).write_all_and_close(bytes) ? 0 : errno;
}

std::string folder_of(const std::string& path) {
  const std::string folder = fs::path(path).parent_path();
  return folder.empty() ? "." : folder;
}

/// The file that `path` leads to, and its hidden name. Both are empty for one of our streams.
std::pair<fs::path, fs::path> names_of(const std::string& path) {
  if (path.starts_with("/dev/") || path.starts_with("/proc/")) return {};
  std::error_code ignored;
  fs::path file = path;
  // Also a link whose file is set aside.
  if (fs::is_symlink(file, ignored)) file = file.parent_path() / fs::read_symlink(file, ignored);
  return {file, file.parent_path() / ("." + file.filename().string() + ".mockdriver-old")};
}

}  // namespace

TemporaryFolder::TemporaryFolder() {
  const char* variable = std::getenv("TMPDIR");
  const std::string parent = variable && *variable != '\0' ? variable : "/tmp";
  std::string name = absolute_path(parent + "/mockdriver-XXXXXX");
  if (!mkdtemp(name.data())) throw_file_error(errno, "cannot make a temporary folder in", parent);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::optional<std::string> try_read_file(const std::string& path, std::size_t limit) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)).read_all(limit);
}

std::string read_file(const std::string& path, std::size_t limit) {
  std::optional<std::string> bytes = try_read_file(path, limit);
  if (!bytes) throw_file_error(errno, "cannot read", path);
  return *std::move(bytes);
}

void write_file(const std::string& path, std::string_view bytes) {
  constexpr int kFlags = O_WRONLY | O_CREAT | O_CLOEXEC;
  struct stat status{};
  const bool exists = lstat(path.c_str(), &status) == 0;
  int error = 0;
  if (path == "/dev/stdout" || path == "/dev/stderr") {
    // Opening it afresh would wipe out what the program wrote, where it leads to a file.
    error = write_and_close(dup(path == "/dev/stdout" ? STDOUT_FILENO : STDERR_FILENO), bytes);
  } else if (exists && (!S_ISREG(status.st_mode) || access(folder_of(path).c_str(), W_OK) != 0)) {
    error = write_and_close(open(path.c_str(), kFlags | O_TRUNC, 0666), bytes);
  } else {
    const std::string draft = folder_of(path) + "/.mockdriver-" + std::to_string(gettid());
    const mode_t mode = exists ? status.st_mode & 0777U : 0666U;
    unlink(draft.c_str());
    error = write_and_close(open(draft.c_str(), kFlags | O_EXCL, mode), bytes);
    if (error == 0 && std::rename(draft.c_str(), path.c_str()) != 0) error = errno;
    if (error != 0) unlink(draft.c_str());
  }
  if (error != 0) throw_file_error(error, "cannot write", path);
}

void set_aside(const std::string& path) {
  std::error_code ignored;
  const auto [file, hidden] = names_of(path);
  if (fs::is_regular_file(fs::symlink_status(file, ignored))) fs::rename(file, hidden, ignored);
}

void bring_back(const std::string& path) {
  std::error_code ignored;
  const auto [file, hidden] = names_of(path);
  fs::rename(hidden, file, ignored);
}

void check_writable(const std::string& path) {
  if (path == "/dev/stdout" || path == "/dev/stderr") return;
  struct stat status{};
  const bool exists = stat(path.c_str(), &status) == 0;
  if (!exists && errno != ENOENT) throw_file_error(errno, "cannot write", path);
  if (exists && S_ISDIR(status.st_mode)) throw_file_error(EISDIR, "cannot write", path);
  if (access((exists ? path : folder_of(path)).c_str(), W_OK) != 0) {
    throw_file_error(errno, "cannot write", path);
  }
}

std::vector<std::string> files_ending(const std::string& folder, std::string_view suffix) {
  std::error_code error;
  std::vector<std::string> paths;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (entry.path().native().ends_with(suffix)) paths.push_back(entry.path());
  }
  if (error) throw_file_error(error.value(), "cannot read the folder", folder);
  std::ranges::sort(paths);
  return paths;
}

std::string make_drop_box(const std::string& parent) {
  std::string name = parent + "/XXXXXX";
  if (!mkdtemp(name.data()) || chmod(name.c_str(), 01733) != 0 ||
      chmod(parent.c_str(), 0711) != 0) {
    throw_file_error(errno, "cannot make a folder in", parent);
  }
  return name;
}

void make_public(const std::string& path) {
  if (chmod(path.c_str(), 0644) != 0) throw_file_error(errno, "cannot change the mode of", path);
}

void make_private_folder(const std::string& path) {
  std::error_code error;
  if (fs::create_directories(path, error)) fs::permissions(path, fs::perms::owner_all, error);
  if (error) throw_file_error(error.value(), "cannot make the folder", path);
}

bool can_write_in(const std::string& folder) {
  return faccessat(AT_FDCWD, folder.c_str(), W_OK | X_OK, AT_EACCESS) == 0;
}

bool is_file(const std::string& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool same_file(const std::string& a, const std::string& b) {
  std::error_code ignored;
  if (fs::exists(a, ignored)) return is_file(a) && fs::equivalent(a, b, ignored);
  return absolute_path(a) == absolute_path(b);
}

std::string absolute_path(const std::string& path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path), error);
  return error ? fs::absolute(path) : resolved;
}

std::string file_name(std::string_view path) {
  return std::string(path.substr(path.rfind('/') + 1));
}

std::string working_folder() {
  std::error_code ignored;
  return fs::current_path(ignored);
}

std::string executable_folder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

}  // namespace mockdriver::os
