#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "mockdriver/core/pool.h"

namespace mockdriver::core {

/// Base of everything that Ref points to. The count is not atomic: the engine's lock guards it.
class Counted : public Pooled {
 public:
  Counted() = default;
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
  virtual ~Counted() = default;

  void add_ref() noexcept { ++refs_; }
  void drop_ref() noexcept {
    if (--refs_ == 0) dispose();
  }

 private:
  // Out of line: GCC's use-after-free warning misreads an inlined reference count.
  [[gnu::noinline]] void dispose() noexcept { delete this; }

  std::uint32_t refs_ = 0;
};

/// Shared ownership of a Counted, which can be taken from any pointer to it.
template <typename T>
class Ref {
 public:
  Ref() = default;
  Ref(std::nullptr_t) noexcept {}
  Ref(T* pointer) noexcept : pointer_(pointer) {
    if (pointer_) pointer_->add_ref();
  }
  Ref(const Ref& other) noexcept : Ref(other.pointer_) {}
  Ref(Ref&& other) noexcept : pointer_(std::exchange(other.pointer_, nullptr)) {}
  template <typename U>
    requires std::convertible_to<U*, T*>
  Ref(const Ref<U>& other) noexcept : Ref(other.get()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(pointer_, other.pointer_);
    return *this;
  }
  ~Ref() {
    if (pointer_) pointer_->drop_ref();
  }

  [[nodiscard]] T* get() const { return pointer_; }
  T* operator->() const { return pointer_; }
  T& operator*() const { return *pointer_; }
  explicit operator bool() const { return pointer_ != nullptr; }
  bool operator==(const Ref&) const = default;

 private:
  T* pointer_ = nullptr;
};

template <typename T, typename... Args>
Ref<T> make(Args&&... args) {
  return Ref<T>(new T(std::forward<Args>(args)...));
}

}  // namespace mockdriver::core
