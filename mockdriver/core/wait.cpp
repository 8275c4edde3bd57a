// The host's waits and polls: how they move the engine on, and when they are a deadlock.

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <optional>
#include <thread>

#include "mockdriver/core/engine_state.h"
#include "mockdriver/core/force.h"
#include "mockdriver/core/held_lock.h"
#include "mockdriver/core/wait_graph.h"

namespace mockdriver::core {
namespace {

constexpr Nanoseconds kPollCost = 1000;
constexpr std::uint32_t kPollsThatForce = 10;
/// Fewer, to keep a search of all orders small.
constexpr std::uint32_t kScriptedPollsThatForce = 3;
constexpr std::uint32_t kPollsThatMeanStuck = 1024;

/// Threads can end without telling us, so a blocked thread counts them again this often.
constexpr std::chrono::nanoseconds kRecountInterval = std::chrono::milliseconds(20);

/// A sleep may overrun by about this much, so the end of a timeout is spent awake.
constexpr std::chrono::nanoseconds kSleepSlack = std::chrono::milliseconds(1);

using WallClock = std::chrono::steady_clock;

void pass_wall_time_until(WallClock::time_point end) {
  std::this_thread::sleep_until(end - kSleepSlack);
  while (WallClock::now() < end) {
  }
}

class Wait {
 public:
  Wait(Engine::State& engine, Goal& goal) : engine_(engine), goal_(goal) {}

  WaitResult poll() {
    if (!goal_.met()) nudge();
    if (!goal_.met()) return WaitResult::kNotReady;
    if (goal_.observe(engine_.history)) engine_.listener.synchronized(false);
    return WaitResult::kDone;
  }

  WaitResult block(Nanoseconds timeout) {
    timeout_ = timeout;
    deadline_ = saturating_add(engine_.scheduler.now(), timeout);
    if (bounded() && engine_.listener.wall_timeouts())
      wall_end_ = WallClock::now() + wall_timeout();
    while (!goal_.met()) {
      if (engine_.deliver_callbacks() || step()) continue;
      if (const std::optional<WaitResult> result = when_stuck()) return *result;
    }
    goal_.observe(engine_.history);
    engine_.listener.synchronized(true);
    return WaitResult::kDone;
  }

 private:
  [[nodiscard]] Timing timing() const { return engine_.scheduler.timing(); }
  [[nodiscard]] bool bounded() const { return timeout_ != kForever; }
  /// Capped, so that adding it to a reading of the clock cannot overflow.
  [[nodiscard]] std::chrono::nanoseconds wall_timeout() const {
    return std::chrono::nanoseconds(static_cast<std::int64_t>(std::min(timeout_, kForever / 4)));
  }

  /// A failed poll lets time pass, and many of them force what they ask about.
  void nudge() {
    Scheduler& scheduler = engine_.scheduler;
    const std::uint32_t polls = goal_.count_failed_poll();
    if (Command* subject = goal_.subject(); subject && subject->node()->plan.not_ready_once) {
      engine_.hurried.emplace_back(subject);
      return;
    }
    if (timing() != Timing::kManual) {
      const Nanoseconds next = std::min(scheduler.next_due(), engine_.callbacks.next_late());
      const Nanoseconds leap = next == kForever ? kPollCost : kPollCost << std::min(polls - 1, 32U);
      scheduler.advance_to(std::min(next, saturating_add(scheduler.now(), leap)));
      if (polls >= (scheduler.schedule().scripted ? kScriptedPollsThatForce : kPollsThatForce) &&
          timing() != Timing::kTimed &&
          !force(engine_.graph, goal_, {.deadline = scheduler.now()})) {
        engine_.step_towards_callback(scheduler.now());
      }
    }
    if (polls >= kPollsThatMeanStuck && std::has_single_bit(polls) && !goal_.met()) unstick_polls();
  }

  void unstick_polls() {
    const WaitGraph graph(engine_.graph, goal_, timing());
    if (const Command* unflushed = graph.unflushed()) {
      engine_.listener.found(
          {.kind = ledger::FindingKind::kInvalidUsage,
           .severity = ledger::Severity::kWarning,
           .message = fmt::format("polling for {}, whose queue was not flushed, need never end",
                                  unflushed->describe()),
           .parties = {{"submitted", unflushed->stack()}}});
      force(engine_.graph, goal_, {.deadline = engine_.scheduler.now(), .flush = true});
      return;
    }
    // The rule may be waiting for another command.
    while (graph.held() && engine_.step_any(engine_.scheduler.now())) {
    }
    if (!goal_.met()) engine_.post_wait_graph(graph.describe("a polling loop"));
  }

  bool step() {
    if (timing() == Timing::kLazy ? force(engine_.graph, goal_, {.deadline = deadline_})
                                  : engine_.step_any(deadline_)) {
      return true;
    }
    // A callback may be what ends the wait.
    return engine_.step_towards_callback(deadline_) || engine_.helper->deliver(true);
  }

  /// Returns nothing if the wait should go on.
  std::optional<WaitResult> when_stuck() {
    const WaitGraph graph(engine_.graph, goal_, timing());
    if (graph.held() && engine_.step_any(deadline_)) return std::nullopt;

    engine_.wake_sleepers();
    const std::uint64_t changes = engine_.graph.changes();
    const bool time_is_short = bounded() && graph.running();
    if (graph.host_can_help() && !time_is_short && sleep_until_change(graph)) return std::nullopt;
    if (engine_.graph.changes() != changes) return std::nullopt;

    if (bounded()) {
      engine_.scheduler.advance_to(deadline_);
      if (wall_end_ != WallClock::time_point()) last_until(wall_end_, graph);
      return WaitResult::kNotReady;
    }
    break_deadlock(graph);
    return WaitResult::kDeadlock;
  }

  /// The result is settled by now, and the helper thread keeps still, so the run is as it would be
  /// without this.
  void last_until(WallClock::time_point end, const WaitGraph& graph) {
    engine_.post_wait_graph(graph.describe());
    auto& sleepers = *engine_.sleepers;
    ++sleepers.timing_out;
    {
      const Unlocked unlocked(engine_.mutex);
      pass_wall_time_until(end);
    }
    --sleepers.timing_out;
  }

  /// Gives the other threads their chance. False once none of them can help.
  bool sleep_until_change(const WaitGraph& graph) {
    auto& sleepers = *engine_.sleepers;
    const std::uint64_t announced = engine_.changes_announced;
    const auto changed = [&] { return engine_.changes_announced != announced; };
    const std::uint32_t self = bounded() ? 0 : 1;
    sleepers.stuck += self;
    ++sleepers.count;
    for (bool first = true; !changed() && !wall_time_is_up(); first = false) {
      const std::size_t threads = os::other_threads(engine_.helper->own_thread()).size();
      if (threads != 0 && threads <= sleepers.stuck + 1 - self) break;
      if (first) engine_.post_wait_graph(graph.describe());
      HeldLock lock(engine_.mutex);
      sleepers.wake.wait_for(lock, std::min(wall_time_left(), kRecountInterval), changed);
    }
    --sleepers.count;
    if (!changed()) sleepers.stuck -= self;
    return changed();
  }

  /// Another thread acts in wall time, so that is what a timeout must allow it.
  std::chrono::nanoseconds wall_time_left() {
    const auto now = WallClock::now();
    if (asleep_since_ == WallClock::time_point()) asleep_since_ = now;
    return wall_timeout() - (now - asleep_since_);
  }
  bool wall_time_is_up() { return wall_time_left().count() <= 0; }

  void break_deadlock(const WaitGraph& graph) {
    if (goal_.claim_deadlock()) {
      engine_.listener.found({.kind = ledger::FindingKind::kDeadlock,
                              .message = "this wait can never end\n" + graph.describe(),
                              .parties = graph.parties()});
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
  }

  Engine::State& engine_;
  Goal& goal_;
  Nanoseconds timeout_ = 0;
  Nanoseconds deadline_ = 0;
  WallClock::time_point asleep_since_;
  WallClock::time_point wall_end_;  ///< Zero unless a timeout must last in wall time.
};

}  // namespace

WaitResult Engine::State::wait(Goal goal, Nanoseconds timeout) {
  Wait wait(*this, goal);
  return timeout == 0 ? wait.poll() : wait.block(timeout);
}

bool Engine::State::step_any(Nanoseconds deadline) {
  Command* command = scheduler.pick_forced(deadline);
  if (command) graph.complete(*command);
  return command != nullptr;
}

bool Engine::State::step_towards_callback(Nanoseconds deadline) {
  if (scheduler.timing() == Timing::kManual) return false;
  if (scheduler.timing() == Timing::kLazy && !scheduler.idle()) {
    // Progress changes the map, and ends the loop.
    for (const auto& [id, watched] : graph.watched()) {
      const CommandRef command = watched;
      Goal goal(std::span(&command, 1));
      if (force(graph, goal, {.deadline = deadline})) return true;
    }
  }
  const Nanoseconds late = callbacks.next_late();
  if (late == kForever || late <= scheduler.now() ||
      late > std::min(deadline, scheduler.next_due())) {
    return false;
  }
  scheduler.advance_to(late);
  return true;
}

}  // namespace mockdriver::core
