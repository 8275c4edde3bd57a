#pragma once

#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>

#include "mockdriver/core/access.h"
#include "mockdriver/kernel/sizes.h"

namespace mockdriver::kernel {

/// Page-aligned memory that is kept from one launch to the next.
class Scratch {
 public:
  /// Growing zeroes the contents. Returns whether it grew.
  bool reserve(std::size_t size) {
    if (size <= capacity_) return false;
    capacity_ = 0;
    const std::size_t capacity = round_up(size, kPage);
    bytes_.reset(static_cast<std::byte*>(std::aligned_alloc(kPage, capacity)));
    if (!bytes_) throw std::bad_alloc();
    std::memset(bytes_.get(), 0, capacity);
    capacity_ = capacity;
    return true;
  }

  [[nodiscard]] std::byte* data() const { return bytes_.get(); }
  [[nodiscard]] core::Address address() const { return core::address_of(data()); }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }

 private:
  static constexpr std::size_t kPage = 4096;
  struct Free {
    void operator()(std::byte* bytes) const { std::free(bytes); }
  };

  std::unique_ptr<std::byte, Free> bytes_;
  std::size_t capacity_ = 0;
};

}  // namespace mockdriver::kernel
