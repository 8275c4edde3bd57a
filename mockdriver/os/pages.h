#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace mockdriver::os {

/// Private zeroed pages, committed as they are touched.
class Pages {
 public:
  Pages() = default;
  /// Throws std::bad_alloc.
  explicit Pages(std::size_t size);
  Pages(Pages&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}
  Pages& operator=(Pages&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Pages();

  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  /// Gives the memory back and keeps the addresses, which then read as zero.
  void discard();

  /// Whether `address` is in the stretch where all Pages wish to be.
  static bool lie_around(std::uintptr_t address);

 private:
  std::byte* data_ = nullptr;
  std::size_t size_ = 0;
};

std::size_t page_size();

enum class Protection : std::uint8_t { kNone, kReadOnly, kOpen };

/// Of whole pages. False if the process has too many mappings already.
bool protect(std::uintptr_t begin, std::size_t size, Protection protection);

}  // namespace mockdriver::os
