#pragma once

#include <memory>
#include <type_traits>

namespace mockdriver::adapters {

// A failure here has no remedy: neither API says whether the object still exists.
template <auto Destroy>
struct DestroyWith {
  template <typename Handle>
  void operator()(Handle handle) const {
    Destroy(handle);
  }
};

// Owns one native handle.
template <typename Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, DestroyWith<Destroy>>;

}  // namespace mockdriver::adapters
