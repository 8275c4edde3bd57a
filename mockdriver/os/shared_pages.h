#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "mockdriver/os/descriptor.h"

namespace mockdriver::os {

/// Memory with no address of its own, which can appear at several at once and in other processes.
/// What is mapped outlives it.
class SharedPages {
 public:
  /// Names an open file in all of the machine.
  struct Name {
    bool operator==(const Name&) const = default;

    std::int32_t process = 0;
    std::int32_t descriptor = -1;
    std::uint64_t inode = 0;
  };

  /// Zeroed. Throws std::bad_alloc, as map() does.
  explicit SharedPages(std::size_t size);
  /// These are null if there is no such file any more. The first leaves `descriptor` open.
  static std::unique_ptr<SharedPages> of_descriptor(int descriptor);
  static std::unique_ptr<SharedPages> of_name(const Name& name);

  [[nodiscard]] Name name() const;
  [[nodiscard]] std::size_t size() const;
  /// Another descriptor, for the caller to close.
  [[nodiscard]] int duplicate() const;
  /// False once the program has closed it, even if the number now means something else.
  [[nodiscard]] bool is_duplicate(int descriptor) const;
  /// Only if it still is one.
  void close_duplicate(int descriptor) const;

  /// False if they are not all there.
  [[nodiscard]] bool read(std::size_t offset, std::span<std::byte> bytes) const;
  void write(std::size_t offset, std::span<const std::byte> bytes) const;

  /// Puts `size` bytes from `offset` in place of the Pages at `address`. All are whole pages.
  void map(std::size_t offset, std::size_t size, void* address) const;
  /// Puts private zeroed pages back.
  static void unmap(void* address, std::size_t size);

 private:
  struct Opened {
    int descriptor;
  };
  explicit SharedPages(Opened file) : file_(file.descriptor) {}

  Descriptor file_;
};

}  // namespace mockdriver::os
