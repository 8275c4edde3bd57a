#pragma once

// Files and folders. Failures are std::system_error, naming the path.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mockdriver::os {

/// A new folder under $TMPDIR that only this user can enter, removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::string operator/(std::string_view name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

/// At most the first `limit` bytes.
std::string read_file(const std::string& path, std::size_t limit = SIZE_MAX);
std::optional<std::string> try_read_file(const std::string& path, std::size_t limit = SIZE_MAX);

/// Replaces a regular file whole or not at all. Writes through links, devices and pipes.
void write_file(const std::string& path, std::string_view bytes);
/// Moves the regular file at `path`, if there is one, to a hidden name beside it; and back.
void set_aside(const std::string& path);
void bring_back(const std::string& path);
/// Throws if write_file is sure to fail. Changes nothing.
void check_writable(const std::string& path);

/// The sorted paths of the files in `folder` whose names end in `suffix`.
std::vector<std::string> files_ending(const std::string& folder, std::string_view suffix);
/// Makes a folder in `parent` that every user can write to, and that only those who are told its
/// name can find. `parent` must hold nothing else that others may see.
std::string make_drop_box(const std::string& parent);
/// Lets every user read the file.
void make_public(const std::string& path);
/// Creates it and its parents if need be; a new one is private to this user.
void make_private_folder(const std::string& path);

/// Whether this process, as the user that it is now, can make files in `folder`.
bool can_write_in(const std::string& folder);
bool is_file(const std::string& path);
/// Whether both are the same regular file, or would be once it is made.
bool same_file(const std::string& a, const std::string& b);
std::string absolute_path(const std::string& path);
std::string file_name(std::string_view path);
/// Empty if it has been removed.
std::string working_folder();
/// The folder that holds this process's executable.
std::string executable_folder();

}  // namespace mockdriver::os
