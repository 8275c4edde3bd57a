#pragma once

#include <cstddef>

#include "mockdriver/os/descriptor.h"

namespace mockdriver::os {

/// Zeroed memory with no address of its own, which can appear at several at once. What is mapped
/// outlives it.
class SharedPages {
 public:
  /// Throws std::bad_alloc, as map() does.
  explicit SharedPages(std::size_t size);

  /// Puts `size` bytes from `offset` in place of the Pages at `address`. All are whole pages.
  void map(std::size_t offset, std::size_t size, void* address) const;
  /// Puts private zeroed pages back.
  static void unmap(void* address, std::size_t size);

 private:
  Descriptor file_;
};

}  // namespace mockdriver::os
