#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>

namespace mockdriver::adapters {

// A driver's handle of any type, as it passes between an adapter and code that calls the driver.
enum class NativeHandle : std::uintptr_t {};

template <typename T>
NativeHandle native_handle_of(T* handle) {
  return NativeHandle{reinterpret_cast<std::uintptr_t>(handle)};
}

// A native object that the caller made. Unless it is handed over, it must outlive its adoption.
struct Foreign {
  NativeHandle handle{};
  bool handed_over = false;

  template <typename Handle>
  Handle as() const {
    return reinterpret_cast<Handle>(handle);  // NOLINT(performance-no-int-to-ptr)
  }
  // `Owner` is one of the Owned types.
  template <typename Owner>
  Owner adopt() const {
    return Owner{as<typename Owner::pointer>(), {handed_over}};
  }
};

// A failure here has no remedy: neither API says whether the object still exists.
template <auto Destroy>
struct DestroyWith {
  template <typename Handle>
  void operator()(Handle handle) const {
    if (owns) Destroy(handle);
  }

  bool owns = true;
};

// Owns one native handle.
template <typename Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, DestroyWith<Destroy>>;

}  // namespace mockdriver::adapters
