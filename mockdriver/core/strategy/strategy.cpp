#include "mockdriver/core/strategy/strategy.h"

#include "mockdriver/core/strategy/kinds.h"

namespace mockdriver::core {
namespace {

std::unique_ptr<TimingPolicy> timing_for(const Schedule& schedule, Listener& listener) {
  if (schedule.timing != Timing::kRandom) return plain_timing(schedule.timing);
  return schedule.scripted ? scripted_timing(schedule.choices, listener)
                           : random_timing(schedule.seed);
}

std::unique_ptr<ThreadOrder> order_for(const Schedule& schedule, Listener& listener) {
  if (schedule.switches) return scripted_order(*schedule.switches, listener);
  if (schedule.seed == 0) return scripted_order({}, listener);
  const Random random(mix(schedule.seed, 1));
  return schedule.seed % 3 == 1 ? random_order(random) : priority_order(random);
}

}  // namespace

Strategy::Strategy(const Schedule& schedule, Listener& listener)
    : timing(timing_for(schedule, listener)), threads(order_for(schedule, listener)) {}

}  // namespace mockdriver::core
