#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "mockdriver/core/access.h"

namespace mockdriver::core {

/// Collects the bytes of one allocation that a command touches. A few ranges are kept as they are.
/// More go to masks, which exist only for the windows that need one.
class ByteSet {
 public:
  /// A window with more stretches than this is handed out as a mask.
  static constexpr std::size_t kMostStretches = 16;

  /// It must be empty, and gets no address below `lowest`.
  void start_at(Address lowest) { first_window_ = lowest / ByteMask::kBytes; }

  void add(Range range) {
    if (!windows_.empty()) return set_bits(range);
    for (Range& known : ranges_) {
      if (range.begin > known.end || range.end < known.begin) continue;
      known = {std::min(known.begin, range.begin), std::max(known.end, range.end)};
      return;
    }
    add_apart(range);
  }
  void add_all(const Access& access);
  /// `count` stretches of `size` bytes, each `step` after the one before.
  void add_rows(Address first, std::size_t size, std::uint64_t step, std::size_t count);

  /// The quickest way for many addresses, which `for_each(visit)` gives. `size` is a power of two
  /// up to 64, and divides each.
  template <typename ForEach>
  [[gnu::always_inline]] void add_aligned(std::size_t size, const ForEach& for_each) {
    // Kept here, since the compiler takes each store to change the members.
    const std::uint64_t bits = ~std::uint64_t{0} >> (64 - size);
    const std::size_t first = first_window_;
    std::span windows(windows_);
    for_each([&](Address address) __attribute__((always_inline)) {
      const std::size_t index = address / ByteMask::kBytes - first;
      if (index >= windows.size() || !windows[index]) [[unlikely]] {
        new_window(index);
        windows = windows_;
      }
      windows[index]->words[address % ByteMask::kBytes / 64] |= bits << (address % 64);
    });
  }

  /// Appends its bytes and becomes empty. After coalesce(), the form of the result depends only on
  /// which bytes they are.
  void drain(AccessMode mode, std::vector<Access>& into);

 private:
  struct Rows {
    Address first;
    std::size_t size;
    std::uint64_t step;
    std::size_t count;
  };
  static constexpr std::size_t kMostOpenRows = 8;

  void close(Rows rows);
  std::uint64_t& word_at(Address address) {
    const std::size_t index = address / ByteMask::kBytes - first_window_;
    ByteMask* mask = index < windows_.size() ? windows_[index].get() : nullptr;
    if (!mask) [[unlikely]] {
      mask = &new_window(index);
    }
    return mask->words[address % ByteMask::kBytes / 64];
  }
  void set_bits(Range range);
  ByteMask& new_window(std::size_t index);
  void add_apart(Range range);
  void drain_window(std::size_t index, AccessMode mode, std::vector<Access>& into);

  std::size_t first_window_ = 0;
  std::vector<Range> ranges_;
  /// The latest, which the tile beside them may yet widen.
  std::vector<Rows> open_;
  std::vector<std::unique_ptr<ByteMask>> windows_;
};

}  // namespace mockdriver::core
