#pragma once

// Delta debugging: makes a list as short as it can while a failure lasts.
//
// It tries the list without each of its halves, then each of its quarters, and so on down to single
// items, and keeps every removal after which the run still fails. If a few items matter among n, it
// takes about that many times log n runs. At the end no single item can go.

#include <cstddef>
#include <functional>
#include <optional>

namespace mockdriver::search {

struct ShrinkingList {
  std::function<std::size_t()> size;
  /// Tries, for each i below `tries`, the list without the `length` items from `first + i *
  /// length`. Keeps the first such list that still fails, and returns its i.
  std::function<std::optional<std::size_t>(std::size_t tries, std::size_t first,
                                           std::size_t length)>
      remove_first;
};

/// Tries once to do without each run of `length` items, starting at `first`. True if any went.
inline bool remove_runs(const ShrinkingList& list, std::size_t length, std::size_t first = 0) {
  bool removed = false;
  while (first < list.size()) {
    const auto index =
        list.remove_first((list.size() - first + length - 1) / length, first, length);
    if (!index) break;
    first += *index * length;
    removed = true;
  }
  return removed;
}

inline void minimise(const ShrinkingList& list) {
  for (std::size_t length = (list.size() + 1) / 2; length > 1; length = (length + 1) / 2) {
    remove_runs(list, length);
  }
  while (remove_runs(list, 1)) {
  }
}

}  // namespace mockdriver::search
