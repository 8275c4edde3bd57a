#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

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

/// A bit for each byte of one window, which is kBytes long and aligned to that.
struct ByteMask {
  static constexpr std::size_t kBytes = 32768;

  [[nodiscard]] bool is_within(const ByteMask& other) const;
  void add(const ByteMask& other);

  std::array<std::uint64_t, kBytes / 64> words = {};
};

/// The first stretch of `range` that is in both masks; null stands for all bytes. With a mask,
/// `range` must lie in its window.
std::optional<Range> first_stretch(Range range, const ByteMask* mask,
                                   const ByteMask* other = nullptr);

/// Bytes that a command really read or wrote.
struct Access {
  Range range;
  AccessMode mode = AccessMode::kRead;
  /// If set, only these bytes of `range`, its first and last among them.
  std::shared_ptr<const ByteMask> mask;

  /// The first stretch of its bytes that lies in `within`.
  [[nodiscard]] std::optional<Range> first_in(Range within) const {
    if (!range.overlaps(within)) return std::nullopt;
    return first_stretch(range.shared_with(within), mask.get());
  }
  template <typename Visit>
  void for_each_stretch(const Visit& visit) const {
    for (auto part = first_in(range); part; part = first_in({part->end, range.end})) visit(*part);
  }
  bool operator==(const Access&) const = default;
};

/// Sorts by mode and address, and joins the plain ranges of one mode that meet or overlap.
void coalesce(std::vector<Access>& accesses);

/// The memory that a kernel may reach through any pointer.
class AddressSpace {
 public:
  virtual ~AddressSpace() = default;

  /// The allocation that holds `address`.
  [[nodiscard]] virtual std::optional<Range> allocation_at(Address address) const = 0;
};

}  // namespace mockdriver::core
