#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <memory>
#include <new>
#include <utility>

namespace mockdriver::core {

/// A vector that holds up to N items without allocating, behind a header of 8 bytes. A command has
/// eight lists, and most hold one item or none.
template <typename T, std::uint32_t N = 1>
class SmallVector {
 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  SmallVector() noexcept {}
  SmallVector(std::initializer_list<T> items) { append(items); }
  SmallVector(const SmallVector& other) { append(other); }
  SmallVector(SmallVector&& other) noexcept { take(other); }
  SmallVector& operator=(const SmallVector& other) {
    if (this != &other) *this = SmallVector(other);
    return *this;
  }
  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this == &other) return *this;
    clear();
    take(other);
    return *this;
  }
  ~SmallVector() { clear(); }

  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::size_t size() const { return size_; }
  T* data() { return capacity_ == N ? inside_ : outside_; }
  [[nodiscard]] const T* data() const { return capacity_ == N ? inside_ : outside_; }
  T* begin() { return data(); }
  T* end() { return data() + size_; }
  [[nodiscard]] const T* begin() const { return data(); }
  [[nodiscard]] const T* end() const { return data() + size_; }
  const T& operator[](std::size_t index) const { return data()[index]; }
  [[nodiscard]] const T& front() const { return *begin(); }
  [[nodiscard]] const T& back() const { return *(end() - 1); }

  void push_back(const T& item) { emplace_back(item); }
  void push_back(T&& item) { emplace_back(std::move(item)); }
  template <typename... Args>
  void emplace_back(Args&&... args) {
    if (size_ == capacity_) return grow_and_append(T{std::forward<Args>(args)...});
    new (end()) T{std::forward<Args>(args)...};
    ++size_;
  }
  /// `items` must be another list.
  template <typename Items>
  void append(const Items& items) {
    for (const auto& item : items) push_back(item);
  }

  /// Keeps the order of the rest, and returns how many it removed.
  template <std::predicate<const T&> Predicate>
  std::size_t erase_if(const Predicate& predicate) {
    return truncate(std::remove_if(begin(), end(), predicate));
  }
  /// Removes the first that equals `item`, which must be there.
  void erase_first(const T& item) {
    T* const found = std::find(begin(), end(), item);
    truncate(std::move(found + 1, end(), found));
  }
  /// Also gives back what it allocated.
  void clear() noexcept {
    if (capacity_ != N) return clear_outside();
    const std::uint32_t size = std::exchange(size_, 0);
    for (std::uint32_t i = 0; i < N && i < size; ++i) std::destroy_at(inside_ + i);
  }

 private:
  std::size_t truncate(T* new_end) {
    const auto removed = static_cast<std::uint32_t>(end() - new_end);
    std::destroy_n(new_end, removed);
    size_ -= removed;
    return removed;
  }

  void take(SmallVector& other) noexcept {
    size_ = std::exchange(other.size_, 0);
    capacity_ = std::exchange(other.capacity_, N);
    if (capacity_ != N) {
      outside_ = other.outside_;
      return;
    }
    for (std::uint32_t i = 0; i < N && i < size_; ++i) {
      new (inside_ + i) T(std::move(other.inside_[i]));
      std::destroy_at(other.inside_ + i);
    }
  }

  [[gnu::noinline]] void clear_outside() noexcept {
    std::destroy_n(outside_, std::exchange(size_, 0));
    std::allocator<T>().deallocate(outside_, std::exchange(capacity_, N));
  }

  [[gnu::noinline]] void grow_and_append(T&& item) {
    if (capacity_ > std::numeric_limits<std::uint32_t>::max() / 4) throw std::bad_alloc();
    const std::uint32_t size = size_;
    const std::uint32_t capacity = 2 * capacity_ + 2;
    T* const items = std::allocator<T>().allocate(capacity);
    std::uninitialized_move_n(begin(), size, items);
    new (items + size) T(std::move(item));
    clear();
    outside_ = items;
    size_ = size + 1;
    capacity_ = capacity;
  }

  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = N;
  union {
    T inside_[N];
    T* outside_;
  };
};

}  // namespace mockdriver::core
