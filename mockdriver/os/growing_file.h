#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "mockdriver/os/descriptor.h"

namespace mockdriver::os {

/// Memory that grows in place and is backed by a file, so that it outlives the process.
class GrowingFile {
 public:
  /// Creates a file, private to the user, whose name is `prefix`, something unique and `suffix`.
  /// With an empty prefix there is no file.
  GrowingFile(const std::string& prefix, const std::string& suffix);
  GrowingFile(const GrowingFile&) = delete;
  GrowingFile& operator=(const GrowingFile&) = delete;
  ~GrowingFile();

  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  /// Absolute; empty if there is no file.
  [[nodiscard]] const std::string& path() const { return path_; }
  /// Once the file cannot grow, this is the errno, and further growth is plain memory.
  [[nodiscard]] int error() const { return error_; }

  /// New bytes are zero. Throws std::bad_alloc when even plain memory fails.
  void grow_to(std::size_t size);

 private:
  int map_from_file(std::size_t size);
  [[nodiscard]] int reopen() const;

  std::string path_;
  std::optional<Descriptor> kept_;  ///< Of a process that is root, and may cease to be.
  std::uint64_t inode_ = 0;
  std::byte* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t reserved_ = 0;
  int error_ = 0;
};

}  // namespace mockdriver::os
