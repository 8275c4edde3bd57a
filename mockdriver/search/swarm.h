#pragma once

#include <cstdint>
#include <vector>

#include "mockdriver/search/trial.h"

namespace mockdriver::search {

/// Makes seeded schedules. Besides the order, each turns on its own few of the things that a real
/// driver may do, since a bug that needs one of them is often hidden by another.
class Swarm {
 public:
  /// Notes what the program uses, so that only what can matter to it is varied.
  void learn(const Trial& trial);
  [[nodiscard]] bool varies_more_than_order() const;

  /// `base` under `random` timing, with any further rules after its own.
  [[nodiscard]] scenario::Scenario vary(scenario::Scenario base, std::uint64_t seed) const;

 private:
  bool callbacks_ = false;
  bool timestamps_ = false;
  bool timer_wraps_ = false;
  core::Nanoseconds length_ = 0;
};

}  // namespace mockdriver::search
