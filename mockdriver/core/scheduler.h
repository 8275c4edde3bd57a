#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "mockdriver/core/command_heap.h"
#include "mockdriver/core/strategy/strategy.h"

namespace mockdriver::core {

/// The virtual clock, and the commands that nothing blocks. Such a command is either running, until
/// a due time, or ready to complete whenever the strategy picks it.
class Scheduler {
 public:
  Scheduler(const Schedule& schedule, Listener& listener)
      : listener_(listener), strategy_(schedule, listener), traits_(strategy_.timing->traits) {}

  [[nodiscard]] const TimingPolicy::Traits& timing() const { return traits_; }
  [[nodiscard]] ThreadOrder& thread_order() const { return *strategy_.threads; }
  void reschedule(const Schedule& schedule);

  [[nodiscard]] Nanoseconds now() const { return now_; }
  void advance_to(Nanoseconds time) { now_ = std::max(now_, time); }
  void advance_by(Nanoseconds duration) { now_ = saturating_add(now_, duration); }
  void restart_clock() { now_ = 0; }

  /// Takes a command that has been free to start since `time`. True if it is now running.
  bool admit(Command& command, Nanoseconds time);
  /// Gives a command up, and returns when it started and ended. The clock moves to its end.
  std::pair<Nanoseconds, Nanoseconds> finish(Command& command);
  static void withdraw(Command& command);

  [[nodiscard]] bool idle() const { return ready_.empty() && running_.empty(); }
  [[nodiscard]] bool holds_work_back() const { return traits_.holds_back && !ready_.empty(); }
  [[nodiscard]] Nanoseconds next_due() const {
    return running_.empty() ? kForever : running_.top()->node()->due;
  }
  /// The running command that ends first, if that is by `deadline`.
  [[nodiscard]] Command* due_by(Nanoseconds deadline) const {
    return next_due() <= deadline ? running_.top() : nullptr;
  }

  // Each of these gives the next command to complete, or null.

  /// As a call begins.
  Command* pick_before_call();
  /// Whatever the policy completes with nothing to force it.
  Command* pick_unforced() {
    if (traits_.by_hand) return nullptr;
    if (traits_.takes_time) return due_by(now_);
    expire_running();
    return traits_.holds_back ? nullptr : ready_.top();
  }
  /// When something has to complete by `deadline`.
  Command* pick_forced(Nanoseconds deadline);

 private:
  void make_ready(Command& command) { ready_.push(command, strategy_.timing->rank(command)); }
  void expire_running();

  Listener& listener_;
  Strategy strategy_;
  TimingPolicy::Traits traits_;
  Nanoseconds now_ = 0;
  CommandHeap ready_;
  CommandHeap running_;
};

}  // namespace mockdriver::core
