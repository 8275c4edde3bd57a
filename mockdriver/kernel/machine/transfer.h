#pragma once

#include <cstring>

#include "mockdriver/core/access.h"

namespace mockdriver::kernel {

/// Moves a scalar between memory and a lane. kSize is 0 for the sizes that no C type has.
template <class LaneType, std::size_t kSize>
struct Transfer {
  using Lane = LaneType;
  static constexpr std::size_t kBytes = kSize;

  [[gnu::always_inline]] static Lane read(const std::byte* from, std::size_t size) {
    if constexpr (kSize == 1) return std::to_integer<Lane>(*from);
    std::conditional_t<kSize == 2, std::uint16_t, Lane> value = 0;
    std::memcpy(&value, from, kSize != 0 ? kSize : size);
    return value;
  }
  [[gnu::always_inline]] static void write(std::byte* to, Lane value, std::size_t size) {
    if constexpr (kSize == 1) {
      *to = static_cast<std::byte>(value);
    } else {
      const auto stored = static_cast<std::conditional_t<kSize == 2, std::uint16_t, Lane>>(value);
      std::memcpy(to, &stored, kSize != 0 ? kSize : size);
    }
  }
  [[gnu::always_inline]] static Lane read(core::Address from, std::size_t size) {
    return read(reinterpret_cast<const std::byte*>(from), size);
  }
  [[gnu::always_inline]] static void write(core::Address to, Lane value, std::size_t size) {
    write(reinterpret_cast<std::byte*>(to), value, size);
  }
};

template <class Visit>
[[gnu::always_inline]] inline auto with_transfer(std::uint32_t size, Visit visit) {
  switch (size) {
    case 1:
      return visit(Transfer<std::uint32_t, 1>());
    case 2:
      return visit(Transfer<std::uint32_t, 2>());
    case 3:
      return visit(Transfer<std::uint32_t, 3>());
    case 4:
      return visit(Transfer<std::uint32_t, 4>());
    case 8:
      return visit(Transfer<std::uint64_t, 8>());
    default:
      return visit(Transfer<std::uint64_t, 0>());
  }
}

}  // namespace mockdriver::kernel
