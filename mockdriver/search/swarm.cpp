#include "mockdriver/search/swarm.h"

#include <algorithm>
#include <array>

#include "mockdriver/core/random.h"
#include "mockdriver/scenario/catalog.h"
#include "mockdriver/scenario/entry_table.h"
#include "mockdriver/scenario/profile.h"

namespace mockdriver::search {
namespace {

using scenario::Rule;

Rule callback_rule(core::Random& random) {
  constexpr std::array<core::Nanoseconds, 3> kDelays = {0, 10'000, 10'000'000};
  Rule rule{.subject = Rule::Subject::kCallback};
  rule.callback_delay = kDelays.at(random.below(kDelays.size()));
  if (rule.callback_delay == 0) rule.callback_thread = scenario::CallbackThread::kCaller;
  return rule;
}

}  // namespace

void Swarm::learn(const Trial& trial) {
  for (const History& process : trial.processes) {
    for (const auto& [call, count] : process.call_counts) {
      const scenario::EntryInfo& entry = scenario::entry_info(call);
      const bool stamps = entry.has(scenario::EntryInfo::kReadsTimer);
      callbacks_ = callbacks_ || entry.has(scenario::EntryInfo::kCallsBack);
      timestamps_ = timestamps_ || stamps;
      // OpenCL's timestamps are 64-bit nanoseconds, which no program need expect to wrap.
      timer_wraps_ =
          timer_wraps_ || (stamps && scenario::api_of(call) == scenario::Api::kLevelZero);
    }
    for (const History::Command& command : process.commands) {
      length_ = std::max(length_, command.ended);
    }
  }
}

bool Swarm::varies_more_than_order() const { return callbacks_ || timestamps_; }

scenario::Scenario Swarm::vary(scenario::Scenario base, std::uint64_t seed) const {
  base.schedule = {.timing = core::Timing::kRandom, .seed = seed, .threads = base.schedule.threads};
  // Not the scheduler's own sequence, or its style would decide these too.
  core::Random random(~seed);
  if (callbacks_ && random.chance(0.5)) base.rules.push_back(callback_rule(random));
  if (timestamps_ && !base.device_clock && random.chance(0.75)) {
    const std::uint64_t ticks = scenario::load_profile(base.device).ticks_in(length_) + 1;
    const bool wrap = timer_wraps_ && random.chance(0.8);
    base.device_clock = wrap ? -static_cast<std::int64_t>(1 + random.below(ticks)) : 0;
  }
  return base;
}

}  // namespace mockdriver::search
