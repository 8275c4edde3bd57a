#pragma once

#include <cstdint>
#include <vector>

#include "mockdriver/core/range_map.h"

namespace mockdriver::api {

/// The pages that `range` touches, and those that it fills.
core::Range pages_around(core::Range range);
core::Range pages_within(core::Range range);

/// The reasons to protect each page, or not to, and the protection that follows from them. All
/// ranges are whole pages, and nothing changes for the program until apply().
class PageGuards {
 public:
  struct Reasons {
    bool closed = false;  ///< It is the device's, or has been freed.
    int mappings = 0;     ///< Each opens a closed page.
    int writers = 0;      ///< Commands that may write it.
    int readers = 0;
    int loans = 0;  ///< Each opens it, whatever else there is.

    [[nodiscard]] bool is_out_of_reach() const { return closed && mappings == 0; }
    [[nodiscard]] bool forbids(bool stores) const {
      return loans == 0 && (is_out_of_reach() || writers != 0 || (stores && readers != 0));
    }
    bool operator==(const Reasons&) const = default;
  };

  void close(core::Range pages, bool closed);
  void count(core::Range pages, int Reasons::* reason, int by);
  void apply();
  /// Opens every page, and forgets all but the loans.
  void clear();

  [[nodiscard]] const Reasons& at(core::Address address) const { return reasons_.at(address); }
  /// The stretches of `pages` that are protected.
  [[nodiscard]] std::vector<core::Range> protected_in(core::Range pages) const;
  /// Moves whenever a protection does.
  [[nodiscard]] std::uint64_t generation() const { return generation_; }
  [[nodiscard]] std::uint64_t failures() const { return failures_; }

 private:
  template <typename Change>
  void change(core::Range pages, const Change& change);

  core::RangeMap<Reasons> reasons_;
  std::vector<core::Range> changed_;
  std::uint64_t generation_ = 0;
  std::uint64_t failures_ = 0;
};

inline constexpr core::Range kAllAddresses{0, ~core::Address{0}};

}  // namespace mockdriver::api
