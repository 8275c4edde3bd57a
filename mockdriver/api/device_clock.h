#pragma once

#include <optional>
#include <vector>

#include "mockdriver/core/vocabulary.h"

namespace mockdriver::api {

/// Keeps the timestamps that the program sees in step with its own clock, under `free`.
///
/// A runtime reads the device's timer together with the host's clock, and from then on adds the
/// wall time that has passed. The virtual clock is far slower than that, so commands would seem to
/// start before they were submitted. Moving the virtual clock would make the schedule depend on
/// wall time. Instead timestamps get a lead, which grows by what the virtual clock has fallen
/// behind: at each further reading and, once the program has issued several commands on one
/// reading, at each submission. A program that reads before each command thus sees the same
/// intervals in every run.
class DeviceClock {
 public:
  /// The program reads the timer at virtual time `now`. With `keeps_up` false there is no lead.
  void read(core::Nanoseconds now, bool keeps_up);
  void submitted(core::Nanoseconds now, core::CommandKind kind) {
    if (keeps_up_) note_submission(now, kind);
  }
  [[nodiscard]] core::Nanoseconds lead_at(core::Nanoseconds time) const;
  /// What the host's monotonic clock showed at virtual time 0, as the first question finds it.
  core::Nanoseconds origin(core::Nanoseconds now);

 private:
  struct Step {
    core::Nanoseconds from;
    core::Nanoseconds lead;
  };

  void note_submission(core::Nanoseconds now, core::CommandKind kind);
  void keep_up(core::Nanoseconds now);

  std::optional<core::Nanoseconds> origin_;
  bool keeps_up_ = false;
  bool extrapolated_ = false;
  // Since the last reading. One command may come with barriers and signals.
  std::optional<core::Nanoseconds> first_submission_;
  bool has_work_ = false;
  std::vector<Step> steps_;
};

}  // namespace mockdriver::api
