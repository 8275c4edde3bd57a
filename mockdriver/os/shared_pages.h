#pragma once

#include <cstddef>

namespace mockdriver::os {

/// Zeroed memory with no address of its own, which can appear at several at once.
class SharedPages {
 public:
  /// Throws std::bad_alloc, as map() does.
  explicit SharedPages(std::size_t size);
  SharedPages(const SharedPages&) = delete;
  SharedPages& operator=(const SharedPages&) = delete;
  /// What is mapped stays.
  ~SharedPages();

  /// Puts `size` bytes from `offset` in place of the Pages at `address`. All are whole pages.
  void map(std::size_t offset, std::size_t size, void* address) const;
  /// Puts private zeroed pages back.
  static void unmap(void* address, std::size_t size);

 private:
  int file_;
};

}  // namespace mockdriver::os
