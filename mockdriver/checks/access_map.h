#pragma once

#include <map>
#include <memory>
#include <vector>

#include "mockdriver/core/history.h"

namespace mockdriver::checks {

/// For each byte, the commands that have made one kind of access to it and may still race. A
/// command gives way to a later one that follows it, since whatever follows that one follows both.
class AccessMap {
 public:
  struct Entry {
    core::CommandRef command;
    std::shared_ptr<const core::ByteMask> mask;
    /// It follows every access to these bytes that conflicts with it.
    bool is_clean = false;

    bool operator==(const Entry&) const = default;
  };
  using Entries = std::vector<Entry>;

  [[nodiscard]] bool empty() const { return segments_.empty(); }

  /// Calls `visit(Range, Entries&)` for each stretch of `range` that has any.
  template <typename Visit>
  void for_each(core::Range range, const Visit& visit) {
    const auto [begin, end] = flipped(range);
    auto segment = segments_.upper_bound(begin);
    if (segment != segments_.begin()) --segment;
    for (; segment != segments_.end() && segment->first < end; ++segment) {
      ++visits_;
      const core::Range shared{std::max(segment->first, begin), std::min(segment->second.end, end)};
      if (shared.begin < shared.end && !segment->second.entries.empty())
        visit(flipped(shared), segment->second.entries);
    }
  }

  void add(core::Range range, const Entry& entry);
  void clear(core::Range range);
  /// Drops the commands that the history has forgotten, as often as that pays.
  void tidy() {
    if (visits_ > tidy_at_) drop_forgotten();
  }

 private:
  struct Segment {
    core::Address end = 0;
    Entries entries;
  };
  using Segments = std::map<core::Address, Segment>;

  /// Segments have the top bit of their addresses set. A leak checker would otherwise take them for
  /// pointers, and miss the loss of any host buffer that a command ever touched.
  static core::Range flipped(core::Range range) {
    constexpr core::Address kTopBit = ~(~core::Address{0} >> 1U);
    return {range.begin ^ kTopBit, range.end ^ kTopBit};
  }

  Segments::iterator split_at(core::Address address);
  void drop_forgotten();

  Segments segments_;
  std::size_t visits_ = 0;
  std::size_t tidy_at_ = 0;
};

}  // namespace mockdriver::checks
