#include "mockdriver/api/device_clock.h"

#include <algorithm>
#include <utility>

namespace mockdriver::api {
namespace {

constexpr std::size_t kMostSteps = 1U << 16U;

}  // namespace

void DeviceClock::read(core::Nanoseconds now) {
  if (follows_wall_time_) keep_up(now, 0);
  last_read_ = {WallClock::now(), now + lead_at(now)};
}

void DeviceClock::note_submission(core::Nanoseconds now, core::CommandKind kind) {
  using core::CommandKind;
  const bool is_work =
      kind == CommandKind::kKernel || kind == CommandKind::kCopy || kind == CommandKind::kFill;
  if (!last_read_->first_submission) last_read_->first_submission = now;
  if (last_read_->first_submission != now ||
      (is_work && std::exchange(last_read_->has_work, true))) {
    follows_wall_time_ = true;
  }
  if (follows_wall_time_) keep_up(now, kLaunchLatency);
}

void DeviceClock::keep_up(core::Nanoseconds now, core::Nanoseconds ahead) {
  const std::chrono::nanoseconds passed = WallClock::now() - last_read_->wall;
  const core::Nanoseconds due =
      last_read_->shown + static_cast<core::Nanoseconds>(passed.count()) + ahead;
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
