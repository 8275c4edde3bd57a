#pragma once

#include <cstddef>
#include <string>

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
  /// Once the file cannot grow, this is the errno, and further growth is plain memory.
  [[nodiscard]] int error() const { return error_; }

  /// New bytes are zero. Throws std::bad_alloc when even plain memory fails.
  void grow_to(std::size_t size);

 private:
  int map_from_file(std::size_t size);

  std::string path_;
  std::byte* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t reserved_ = 0;
  int error_ = 0;
};

}  // namespace mockdriver::os
