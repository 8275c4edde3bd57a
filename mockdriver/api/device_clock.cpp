#include "mockdriver/api/device_clock.h"

#include <algorithm>
#include <utility>

#include "mockdriver/os/self.h"

namespace mockdriver::api {
namespace {

constexpr std::size_t kMostSteps = 1U << 16U;

core::Nanoseconds wall_time() {
  return static_cast<core::Nanoseconds>(os::raw_monotonic_time().count());
}

}  // namespace

core::Nanoseconds DeviceClock::origin(core::Nanoseconds now) {
  // It wraps if more virtual time has passed than the machine has run, and the sums wrap back.
  if (!origin_) origin_ = wall_time() - now;
  return *origin_;
}

void DeviceClock::read(core::Nanoseconds now, bool keeps_up) {
  if (origin_ && keeps_up) keep_up(now);
  origin(now);
  keeps_up_ = keeps_up;
  first_submission_.reset();
  has_work_ = false;
}

void DeviceClock::note_submission(core::Nanoseconds now, core::CommandKind kind) {
  using core::CommandKind;
  const bool is_work =
      kind == CommandKind::kKernel || kind == CommandKind::kCopy || kind == CommandKind::kFill;
  if (!first_submission_) first_submission_ = now;
  if (first_submission_ != now || (is_work && std::exchange(has_work_, true))) extrapolated_ = true;
  if (extrapolated_) keep_up(now);
}

void DeviceClock::keep_up(core::Nanoseconds now) {
  const core::Nanoseconds due = wall_time() - origin(now);
  if (due <= now + lead_at(now)) return;
  if (steps_.size() == kMostSteps) {
    // Old steps merge in pairs into the later lead, which keeps old timestamps in order.
    std::size_t kept = 0;
    for (std::size_t i = 0; i < kMostSteps / 2; i += 2) {
      steps_[kept++] = {steps_[i].from, steps_[i + 1].lead};
    }
    steps_.erase(steps_.begin() + static_cast<std::ptrdiff_t>(kept),
                 steps_.begin() + kMostSteps / 2);
  }
  steps_.push_back({now, due - now});
}

core::Nanoseconds DeviceClock::lead_at(core::Nanoseconds time) const {
  const auto later = std::ranges::upper_bound(steps_, time, {}, &Step::from);
  return later == steps_.begin() ? 0 : std::prev(later)->lead;
}

}  // namespace mockdriver::api
