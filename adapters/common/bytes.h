#pragma once

#include <cstddef>
#include <type_traits>
#include <vector>

namespace mockdriver::adapters {

using Bytes = std::vector<std::byte>;

inline Bytes bytes_of(const void* data, std::size_t size) {
  const auto* first = static_cast<const std::byte*>(data);
  return {first, first + size};
}

template <typename T>
  requires std::is_trivially_copyable_v<T>
Bytes bytes_of(const T& value) {
  return bytes_of(&value, sizeof value);
}

}  // namespace mockdriver::adapters
