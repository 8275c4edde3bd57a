#pragma once

// The mirror orders a command only after earlier ones. A real command may also wait for the host,
// or for a command that comes later. Until the host has seen such a command complete, the mirror
// knows too little of the order to tell a race, and so new commands are not checked for one.

#include <deque>
#include <memory>
#include <vector>

#include "mockdriver/forward/shadow.h"

namespace mockdriver::forward {

class UntracedWaits {
 public:
  static UntracedWaits& instance();

  /// `event` is null where it is not known what `waiter` waits for.
  void add(const core::CommandRef& waiter, Shadow* event);
  void signal(Shadow& event, const core::CommandRef& signaller);
  static void signal_from_host(Shadow& event);
  /// Commands may be submitted and ordered behind our back from now on.
  void lose_track() { lost_track_ = true; }

  /// Whether the mirror has all that can come before a command which is submitted now.
  bool knows_order();
  /// The next command that must be complete, since the host has seen one that waited for it; or
  /// null.
  core::CommandRef take_implied_signaller();
  /// The later commands that are still waited for.
  [[nodiscard]] std::vector<core::CommandRef> late_signallers() const;
  /// A core::OutsideCause.
  [[nodiscard]] std::string cause_of(const core::Command& command) const;

 private:
  void drop_observed();

  std::deque<std::shared_ptr<UntracedWait>> waits_;
  std::vector<std::shared_ptr<UntracedWait>> signalled_late_;
  bool lost_track_ = false;
};

}  // namespace mockdriver::forward
