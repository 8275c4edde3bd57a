#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace mockdriver::os {

/// Owns a file descriptor. Failures leave their cause in errno, and closing does not disturb it.
class Descriptor {
 public:
  /// Takes the result of a call such as open(), which may have failed.
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  explicit operator bool() const { return number_ >= 0; }
  [[nodiscard]] int number() const { return number_; }
  /// Leaves it open.
  void forget() { number_ = -1; }

  /// Up to the end, or to `limit` bytes.
  [[nodiscard]] std::optional<std::string> read_all(std::size_t limit = SIZE_MAX) const;
  /// Closes too, because some file systems report a full disk only then.
  [[nodiscard]] bool write_all_and_close(std::string_view bytes);

 private:
  int number_;
};

/// The device and the inode. Unset unless it is a regular file or a memfd.
std::optional<std::pair<std::uint64_t, std::uint64_t>> identity_of_file(int descriptor);

}  // namespace mockdriver::os
