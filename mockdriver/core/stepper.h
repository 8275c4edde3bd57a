#pragma once

#include <cstdint>

#include "mockdriver/core/graph.h"

namespace mockdriver::core {

/// Moves the device on, one command at a time, for whoever needs that: a wait, a host with nothing
/// else to do, or the watchdog. Each step is false if there was none to take.
///
/// A policy may hold a command back, but a real device ends its work whatever the host does. So
/// that every loop which ends there ends here, nothing is held back for ever: see step_while_idle()
/// and complete_overdue().
class Stepper {
 public:
  Stepper(Scheduler& scheduler, Graph& graph, CallbackQueue& callbacks)
      : scheduler_(scheduler), graph_(graph), callbacks_(callbacks) {}

  /// Completes all that the policy completes with nothing to force it.
  void complete_unforced() {
    while (Command* command = scheduler_.idle() ? nullptr : scheduler_.pick_unforced()) {
      graph_.complete(*command);
    }
  }
  /// Completes any one command that can complete by `deadline`.
  bool step_any(Nanoseconds deadline);
  /// Takes one step towards a callback: the oldest command that has one, or a late callback.
  [[gnu::noinline]] bool step_towards_callback(Nanoseconds deadline);
  /// Gives suspended work a longer run than a call does. True if any of it ended.
  bool run_suspended();

  /// How long the host may do nothing before we take it to be waiting for the device. A pending
  /// callback, or a host that needed help before, makes that likely; otherwise it may well have
  /// reasons of its own, or be sleeping where it should wait, which is a bug to expose.
  [[nodiscard]] bool host_likely_waits() const {
    return has_helped_ || !graph_.watched().empty() || !callbacks_.empty();
  }
  /// One step for a host that has done nothing for too long.
  bool help(Nanoseconds deadline);
  /// One step for a host that is about to sleep or spin until `end`. If there is none, that time
  /// counts as spent.
  bool step_while_idle(Nanoseconds end);
  /// Completes what could have completed when it was last called. Call it rarely.
  [[gnu::cold]] void complete_overdue();
  /// Takes over what other processes have signalled, and completes what they may be waiting for.
  /// True if anything moved.
  bool serve_other_processes();
  void restart();

 private:
  Scheduler& scheduler_;
  Graph& graph_;
  CallbackQueue& callbacks_;
  bool has_helped_ = false;
  std::uint64_t idle_behind_ = 0;  ///< The oldest pending command while `idle_` added up.
  Nanoseconds idle_ = 0;
  std::uint64_t overdue_up_to_ = 0;
};

}  // namespace mockdriver::core
