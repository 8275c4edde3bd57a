#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "mockdriver/core/vocabulary.h"

namespace mockdriver::api {

/// Keeps the timestamps that the program sees in step with its own clock, under `free`.
///
/// A runtime reads the device's timer once and from then on adds the wall time that has passed. The
/// virtual clock is far slower than that, so commands would seem to start before they were
/// submitted. Moving the virtual clock would make the schedule depend on wall time. Instead, the
/// program's timestamps get a lead that grows at each submission by what the virtual clock has
/// fallen behind. That makes them differ from run to run, so it is done only for a program that
/// may be counting on: one that has read the timer, and then issued more than one command.
class DeviceClock {
 public:
  /// The program reads the device's timer at virtual time `now`.
  void read(core::Nanoseconds now);
  void submitted(core::Nanoseconds now, core::CommandKind kind) {
    if (last_read_) note_submission(now, kind);
  }
  [[nodiscard]] core::Nanoseconds lead_at(core::Nanoseconds time) const;

 private:
  using WallClock = std::chrono::steady_clock;

  /// The runtime read its own clock a little before it read ours.
  static constexpr core::Nanoseconds kLaunchLatency = 200'000;

  struct Reading {
    WallClock::time_point wall;
    core::Nanoseconds shown;
    // What has been submitted since. One command may come with barriers and signals.
    std::optional<core::Nanoseconds> first_submission;
    bool has_work = false;
  };
  struct Step {
    core::Nanoseconds from;
    core::Nanoseconds lead;
  };

  void note_submission(core::Nanoseconds now, core::CommandKind kind);
  void keep_up(core::Nanoseconds now, core::Nanoseconds ahead);

  std::optional<Reading> last_read_;
  bool follows_wall_time_ = false;
  std::vector<Step> steps_;
};

}  // namespace mockdriver::api
