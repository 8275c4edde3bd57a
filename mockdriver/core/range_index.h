#pragma once

#include <bit>
#include <limits>
#include <map>
#include <utility>

#include "mockdriver/core/access.h"

namespace mockdriver::core {

/// Values with ranges that may overlap. Ranges of about one length are kept together by their
/// start, so that those which reach an address all start shortly before it.
template <typename T>
class RangeIndex {
  using Item = std::pair<Address, T>;  ///< The range's end, and the value.
  using Items = std::multimap<Address, Item>;

 public:
  struct Place {
    int length_class;
    typename Items::iterator item;

    [[nodiscard]] const T& value() const { return item->second.second; }
  };

  [[nodiscard]] bool empty() const { return classes_.empty(); }
  [[nodiscard]] const T& any() const { return classes_.begin()->second.begin()->second.second; }

  Place insert(Range range, T value) {
    const int length_class = std::numeric_limits<Address>::digits - std::countl_zero(range.size());
    return {length_class,
            classes_[length_class].emplace(range.begin, Item(range.end, std::move(value)))};
  }
  void erase(Place place) {
    const auto items = classes_.find(place.length_class);
    items->second.erase(place.item);
    if (items->second.empty()) classes_.erase(items);
  }

  template <typename Visit>
  void for_each_overlapping(Range range, const Visit& visit) const {
    for (const auto& [length_class, items] : classes_) {
      const Address reach = std::min(range.begin, (Address{1} << length_class) - 1);
      for (auto each = items.lower_bound(range.begin - reach);
           each != items.end() && each->first < range.end; ++each) {
        if (each->second.first > range.begin) visit(each->second.second);
      }
    }
  }

 private:
  std::map<int, Items> classes_;  ///< By the number of bits in their lengths.
};

}  // namespace mockdriver::core
