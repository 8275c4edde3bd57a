// The host's blocking waits.
//
// The device has no thread: whoever waits moves it on, a step at a time, until the goal is met. If
// no step is left, the WaitGraph says why. Perhaps only time is missing, and the wait times out or,
// under `turns`, lets other threads run until then. Perhaps another thread could help, by setting
// an event or flushing a queue, and the thread blocks until something that it awaits changes. Or
// nothing can help: that is a deadlock, and the commands in it fail so that the program can end.

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>

#include "mockdriver/core/engine_state.h"
#include "mockdriver/core/force.h"
#include "mockdriver/core/host/dispatcher.h"
#include "mockdriver/core/host/watchdog.h"
#include "mockdriver/core/wait_graph.h"

namespace mockdriver::core {
namespace {

/// A sleep may overrun by about this much, so the end of a timeout is spent awake.
constexpr std::chrono::nanoseconds kSleepSlack = std::chrono::milliseconds(1);
/// What a round of waiting for suspended work takes under `free`, in both kinds of time.
constexpr Nanoseconds kSuspendedRound = 100'000;

class Wait {
 public:
  Wait(Engine::State& engine, Goal& goal, Nanoseconds timeout)
      : engine_(engine),
        host_(engine.host),
        goal_(goal),
        timeout_(timeout),
        deadline_(saturating_add(engine.scheduler.now(), timeout)) {
    // Under `turns` the program's clocks are virtual, so every timeout lasts as long as it should.
    if (bounded() && !host_.takes_turns() && engine.listener.wall_timeouts()) {
      wall_end_ = WallClock::now() + wall_timeout();
    }
  }

  WaitResult run() {
    while (!goal_.met()) {
      if (host_.dispatcher().deliver() || step()) {
        if (host_.takes_turns()) let_others_see();
      } else if (const std::optional<WaitResult> result = when_stuck()) {
        return *result;
      }
    }
    goal_.observe(engine_.history);
    host_.current().fresh_polls.in_a_row = 0;
    engine_.listener.synchronized(true);
    return WaitResult::kDone;
  }

 private:
  using WallClock = std::chrono::steady_clock;

  [[nodiscard]] bool bounded() const { return timeout_ != kForever; }
  [[nodiscard]] bool timed_out() const { return bounded() && engine_.scheduler.now() >= deadline_; }
  [[nodiscard]] Nanoseconds limit() const { return std::min(deadline_, host_.horizon()); }
  /// Capped, so that adding it to a reading of the clock cannot overflow.
  [[nodiscard]] std::chrono::nanoseconds wall_timeout() const {
    return std::chrono::nanoseconds(static_cast<std::int64_t>(std::min(timeout_, kForever / 4)));
  }

  bool step() {
    if (engine_.scheduler.timing().on_demand ? force(engine_.graph, goal_, {.deadline = limit()})
                                             : engine_.stepper.step_any(limit())) {
      return true;
    }
    // A callback may be what ends the wait.
    return engine_.stepper.step_towards_callback(limit()) || host_.dispatcher().deliver(true);
  }

  [[gnu::noinline]] void let_others_see() {
    host_.announce_changes();
    if (!goal_.met()) host_.point_within_call();
  }

  /// Each of the following returns nothing if the wait should go on.
  [[gnu::cold]] std::optional<WaitResult> when_stuck() {
    if (engine_.graph.has_suspended()) return run_suspended();
    const WaitGraph graph(engine_.graph, goal_);
    if (graph.held() && engine_.stepper.step_any(limit())) return std::nullopt;
    host_.announce_changes();
    if (graph.other_process_can_help()) return await_other_process(graph);
    return host_.current().takes_turns ? block_in_turn(graph) : block_freely(graph);
  }

  /// Nothing tells us when the memory that a kernel waits for changes, or that it never will.
  std::optional<WaitResult> run_suspended() {
    if (engine_.stepper.run_suspended() || engine_.stepper.step_any(limit())) return std::nullopt;
    if (timed_out()) return time_out(WaitGraph(engine_.graph, goal_));
    host_.announce_changes();
    if (!std::exchange(explained_, true)) {
      host_.post_wait_graph(WaitGraph(engine_.graph, goal_).describe());
    }
    if (host_.current().takes_turns) {
      host_.yield();
    } else {
      engine_.scheduler.advance_to(std::min(deadline_, engine_.scheduler.now() + kSuspendedRound));
      host_.block({.wall_limit = std::chrono::nanoseconds(kSuspendedRound)});
    }
    return std::nullopt;
  }

  /// It acts in wall time, and tells us nothing.
  std::optional<WaitResult> await_other_process(const WaitGraph& graph) {
    if (blocked_since_ == WallClock::time_point()) blocked_since_ = WallClock::now();
    const WallClock::time_point end =
        wall_end_ != WallClock::time_point() ? wall_end_ : blocked_since_ + wall_timeout();
    const std::chrono::nanoseconds left = end - WallClock::now();
    if (bounded() && left.count() <= 0) return time_out(graph);
    if (!std::exchange(explained_, true)) host_.post_wait_graph(graph.describe());
    const std::chrono::nanoseconds round(left > kSleepSlack ? kSuspendedRound : 0);
    if (host_.current().takes_turns) {
      host_.yield();
      host_.wait_outside([&] {
        os::Parker alone;
        alone.sleep(alone.ticket(), round);
      });
    } else {
      host_.block({.wall_limit = round});
    }
    engine_.stepper.serve_other_processes();
    return std::nullopt;
  }

  std::optional<WaitResult> block_in_turn(const WaitGraph& graph) {
    if (timed_out()) return WaitResult::kNotReady;
    const Nanoseconds next =
        engine_.scheduler.timing().by_hand
            ? kForever
            : std::min(engine_.scheduler.next_due(), engine_.callbacks.next_late());
    if (!bounded() && next == kForever && !graph.host_can_help()) return break_deadlock(graph);

    std::string description;
    if (ledger::Stall stall = graph.running() ? ledger::Stall() : graph.describe("");
        !stall.waits.empty()) {
      description = stall.waits.front();
      stall.waits.front().insert(0, "the host");
      host_.post_wait_graph(stall);
    }
    // What is due already completes as soon as the policy lets it, or is no concern of this wait.
    const Nanoseconds look_again = std::max(next, saturating_add(engine_.scheduler.now(), 1));
    const WakeReason reason =
        host_.block({.kind = WaitKind::kDevice,
                     .object = Host::kDeviceChannel,
                     .deadline = std::min(deadline_, look_again),
                     .deadline_is_ours = look_again < deadline_ || !graph.host_can_help(),
                     .description = description,
                     .restless = graph.held()});
    // The others' callbacks and forgetting may have left `graph` out of date.
    if (reason == WakeReason::kDeadlock && !goal_.met()) {
      return break_deadlock(WaitGraph(engine_.graph, goal_));
    }
    engine_.stepper.complete_unforced();
    return std::nullopt;
  }

  std::optional<WaitResult> block_freely(const WaitGraph& graph) {
    // Another thread acts in wall time, so that is what a timeout must allow it.
    if (blocked_since_ == WallClock::time_point()) blocked_since_ = WallClock::now();
    const std::chrono::nanoseconds left = wall_timeout() - (WallClock::now() - blocked_since_);
    const bool time_is_short = bounded() && (graph.running() || left.count() <= 0);
    if (!graph.host_can_help() || time_is_short || host_.others_are_stuck(host_.current())) {
      return bounded() ? time_out(graph) : break_deadlock(graph);
    }
    if (!bounded() && may_flush(graph)) return flush_and_go_on(graph, ledger::Rule::kAwaitsFlush);
    host_.post_wait_graph(graph.describe());
    host_.watchdog().watch();
    host_.block({.kind = WaitKind::kDevice,
                 .object = Host::kDeviceChannel,
                 .wall_limit = bounded() ? std::optional(left) : std::nullopt,
                 .restless = graph.held()});
    return std::nullopt;
  }

  /// The result is settled, and the watchdog keeps still, so lasting in wall time changes nothing.
  WaitResult time_out(const WaitGraph& graph) {
    engine_.scheduler.advance_to(deadline_);
    if (wall_end_ == WallClock::time_point()) return WaitResult::kNotReady;
    host_.post_wait_graph(graph.describe());
    while (WallClock::now() < wall_end_) {
      host_.block({.wall_limit = wall_end_ - kSleepSlack - WallClock::now()});
    }
    return WaitResult::kNotReady;
  }

  void report(const WaitGraph& graph, ledger::Rule rule, ledger::Fields fields = {}) {
    ledger::Stall stall = graph.describe();
    fields.set(ledger::field::kWaits(std::move(stall.waits)));
    if (!stall.held_by.empty()) fields.set(ledger::field::kHeldBy(std::move(stall.held_by)));
    ledger::Finding finding{.rule = rule, .fields = std::move(fields), .parties = graph.parties()};
    if (graph.host_can_help()) host_.explain_others(finding);
    engine_.listener.found(std::move(finding));
  }

  [[nodiscard]] bool may_flush(const WaitGraph& graph) const {
    return graph.unflushed() && engine_.listener.flushes_when_stuck();
  }

  std::optional<WaitResult> flush_and_go_on(const WaitGraph& graph, ledger::Rule rule) {
    report(graph, rule, {ledger::field::kFlushed(1)});
    for (const CommandRef& command : graph.commands()) {
      if (command->state() == Command::State::kQueued) engine_.graph.flush(*command);
    }
    return std::nullopt;
  }

  std::optional<WaitResult> break_deadlock(const WaitGraph& graph) {
    if (may_flush(graph)) return flush_and_go_on(graph, ledger::Rule::kMissingFlush);
    if (goal_.claim_deadlock()) {
      report(graph, graph.unflushed() ? ledger::Rule::kMissingFlush : ledger::Rule::kEndlessWait);
    }
    // Newest first, so that failing one does not let those behind it run.
    std::vector<CommandRef> commands = graph.commands();
    std::sort(commands.begin(), commands.end(),
              [](const CommandRef& a, const CommandRef& b) { return a->id() > b->id(); });
    for (const CommandRef& command : commands) {
      if (command->kind() != CommandKind::kHost) engine_.graph.abort(*command);
    }
    for (const CommandRef& command : goal_.commands()) {
      if (command && command->complete()) engine_.history.observe(*command);
    }
    return WaitResult::kDeadlock;
  }

  Engine::State& engine_;
  Host& host_;
  Goal& goal_;
  Nanoseconds timeout_;
  Nanoseconds deadline_;
  bool explained_ = false;
  WallClock::time_point blocked_since_;
  WallClock::time_point wall_end_;  ///< Zero unless a timeout must last in wall time.
};

}  // namespace

WaitResult wait_for(Engine::State& engine, Goal& goal, Nanoseconds timeout) {
  return timeout == 0 ? poll_for(engine, goal) : Wait(engine, goal, timeout).run();
}

}  // namespace mockdriver::core
