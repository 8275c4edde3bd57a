#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "mockdriver/core/access.h"

namespace mockdriver::kernel {

/// The bytes of one allocation that a launch has touched, by offset. A few ranges are kept as they
/// are; scattered accesses go to a bitmap whose pages exist only where needed.
class ByteSet {
 public:
  void add(std::uint64_t begin, std::uint64_t end) {
    if (begin <= latest_.end && end >= latest_.begin) {
      latest_ = {std::min(latest_.begin, begin), std::max(latest_.end, end)};
    } else {
      set_aside(latest_);
      latest_ = {begin, end};
    }
  }

  /// Appends the ranges, unsorted and perhaps overlapping, and becomes empty.
  void drain(core::Address base, core::AccessMode mode, std::vector<core::Access>& into);

 private:
  static constexpr std::size_t kMaxRanges = 32;
  static constexpr std::uint64_t kPageWords = 512;
  using Page = std::array<std::uint64_t, kPageWords>;

  void set_aside(core::Range range);
  std::uint64_t& word(std::uint64_t index);

  core::Range latest_;
  std::vector<core::Range> ranges_;
  std::vector<std::unique_ptr<Page>> pages_;
};

/// Sorts by mode and address, and joins the ranges of one mode that meet or overlap.
void coalesce(std::vector<core::Access>& accesses);

}  // namespace mockdriver::kernel
