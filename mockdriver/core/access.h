#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace mockdriver::core {

/// Device addresses are host addresses: every allocation lives in the process.
using Address = std::uintptr_t;

inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }

/// The bytes [begin, end).
struct Range {
  Address begin = 0;
  Address end = 0;

  static Range of(const void* pointer, std::size_t size) {
    return {address_of(pointer), address_of(pointer) + size};
  }
  [[nodiscard]] std::size_t size() const { return end - begin; }
  [[nodiscard]] bool contains(Address address) const { return begin <= address && address < end; }
  [[nodiscard]] bool contains(Range other) const {
    return begin <= other.begin && other.begin <= other.end && other.end <= end;
  }
  [[nodiscard]] bool overlaps(Range other) const { return begin < other.end && other.begin < end; }
  /// The two must overlap.
  [[nodiscard]] Range shared_with(Range other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  bool operator==(const Range&) const = default;
};

/// An atomic access conflicts with plain ones, and not with other atomic ones. An atomic read
/// conflicts with plain writes only.
enum class AccessMode : std::uint8_t { kRead, kWrite, kAtomic, kAtomicRead };

inline bool is_write(AccessMode mode) {
  return mode == AccessMode::kWrite || mode == AccessMode::kAtomic;
}

inline const char* verb_of(AccessMode mode) {
  if (mode == AccessMode::kAtomic) return "atomically updates";
  if (mode == AccessMode::kAtomicRead) return "atomically reads";
  return mode == AccessMode::kRead ? "reads" : "writes";
}

/// Bytes that a command really read or wrote.
struct Access {
  Range range;
  AccessMode mode = AccessMode::kRead;

  bool operator==(const Access&) const = default;
};

/// The memory that a kernel may reach through any pointer.
class AddressSpace {
 public:
  virtual ~AddressSpace() = default;

  /// The allocation that holds `address`.
  [[nodiscard]] virtual std::optional<Range> allocation_at(Address address) const = 0;
};

}  // namespace mockdriver::core
