#pragma once

#include <algorithm>
#include <iterator>
#include <map>

#include "mockdriver/core/access.h"

namespace mockdriver::core {

/// A value for every address, which starts as T(). Neighbours with equal values are stored once.
template <typename T>
class RangeMap {
 public:
  [[nodiscard]] const T& at(Address address) const {
    return std::prev(starts_.upper_bound(address))->second;
  }

  /// Calls `visit(Range, const T&)` for each stretch of `range` that has one value.
  template <typename Visit>
  void for_each(Range range, const Visit& visit) const {
    for (auto each = std::prev(starts_.upper_bound(range.begin)); range.begin < range.end; ++each) {
      const auto next = std::next(each);
      const Address end = next == starts_.end() ? range.end : std::min(next->first, range.end);
      visit(Range{range.begin, end}, each->second);
      range.begin = end;
    }
  }

  /// Calls `change(T&)` for each such stretch.
  template <typename Change>
  void update(Range range, const Change& change) {
    if (range.begin >= range.end) return;
    const auto last = starts_.try_emplace(range.end, at(range.end)).first;
    const auto first = starts_.try_emplace(range.begin, at(range.begin)).first;
    for (auto each = first; each != last; ++each) change(each->second);
    for (auto each = first, end = std::next(last); each != end;) {
      const bool repeats = each != starts_.begin() && std::prev(each)->second == each->second;
      each = repeats ? starts_.erase(each) : std::next(each);
    }
  }

  void set(Range range, const T& value) {
    update(range, [&](T& old) { old = value; });
  }

 private:
  std::map<Address, T> starts_ = {{0, T()}};
};

}  // namespace mockdriver::core
