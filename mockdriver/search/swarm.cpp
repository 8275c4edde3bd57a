#include "mockdriver/search/swarm.h"

#include <algorithm>
#include <array>

#include "mockdriver/core/random.h"
#include "mockdriver/os/glob.h"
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
      const bool stamps = os::glob_matches("ze*Timestamp*", call);
      callbacks_ = callbacks_ || os::glob_matches("clSet*Callback", call);
      timestamps_ = timestamps_ || stamps || call == "clGetEventProfilingInfo";
      // OpenCL's timestamps are 64-bit nanoseconds, which no program need expect to wrap.
      timer_wraps_ = timer_wraps_ || stamps;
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
    const std::uint64_t ticks =
        length_ / scenario::load_profile(base.device).timer_resolution_ns + 1;
    const bool wrap = timer_wraps_ && random.chance(0.8);
    base.device_clock = wrap ? -static_cast<std::int64_t>(1 + random.below(ticks)) : 0;
  }
  return base;
}

}  // namespace mockdriver::search
