#pragma once

#include <cstdint>

#include "mockdriver/core/command_heap.h"
#include "mockdriver/core/listener.h"
#include "mockdriver/core/random.h"

namespace mockdriver::core {

/// The virtual clock, and the timing policy's choice among commands that nothing blocks. Such a
/// command is either running, until a due time, or ready to complete whenever it is picked.
class Scheduler {
 public:
  Scheduler(const Schedule& schedule, Listener& listener);

  [[nodiscard]] const Schedule& schedule() const { return schedule_; }
  [[nodiscard]] Timing timing() const { return schedule_.timing; }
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
    if (timing() == Timing::kTimed) return due_by(now_);
    if (timing() == Timing::kManual) return nullptr;
    expire_running();
    return timing() == Timing::kInstant ? ready_.top() : nullptr;
  }
  /// When something has to complete by `deadline`.
  Command* pick_forced(Nanoseconds deadline);

 private:
  /// How `random` orders the ready commands.
  enum class Style : std::uint8_t { kUniform, kQueuePriority, kCommandPriority, kNewestFirst };

  void make_ready(Command& command);
  void expire_running();
  Command* pick_ready();
  Command* nth_oldest_ready(std::size_t n) const;
  std::uint32_t choose(std::size_t options);

  Listener& listener_;
  Schedule schedule_;
  Nanoseconds now_ = 0;
  CommandHeap ready_;
  CommandHeap running_;

  Random random_;
  Style style_ = Style::kUniform;
  double eagerness_ = 0;
  double priority_changes_ = 0;
  std::uint64_t priorities_ = 0;
  std::size_t choices_made_ = 0;
};

}  // namespace mockdriver::core
