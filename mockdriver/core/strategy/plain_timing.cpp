// The policies that make no choice: they differ only in their traits.

#include "mockdriver/core/strategy/kinds.h"

namespace mockdriver::core {

std::unique_ptr<TimingPolicy> plain_timing(Timing timing) {
  TimingPolicy::Traits traits;
  switch (timing) {
    case Timing::kInstant:
      traits = {.polls_that_force = kPollsThatForce};
      break;
    case Timing::kLazy:
      traits = {.holds_back = true, .on_demand = true, .polls_that_force = kPollsThatForce};
      break;
    case Timing::kManual:
      traits = {.takes_time = true, .by_hand = true};
      break;
    default:
      traits = {.takes_time = true};
  }
  return std::make_unique<TimingPolicy>(traits);
}

}  // namespace mockdriver::core
