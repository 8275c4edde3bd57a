// The host's queries.
//
// A policy may answer "not ready", but a loop that ends on a real device must end here. So a failed
// poll lets time pass, twice as much as the last one of the same command; a few of them act as a
// wait; and very many mean that something is stuck, which goes into the ledger. A loop that asks
// about a new command each time, such as a marker, escapes those counts, so the thread has one too.

#include <algorithm>
#include <bit>

#include "mockdriver/core/engine_state.h"
#include "mockdriver/core/force.h"
#include "mockdriver/core/wait_graph.h"

namespace mockdriver::core {
namespace {

constexpr Nanoseconds kPollCost = 1000;
constexpr std::uint32_t kPollsThatMeanStuck = 1024;

// Failed polls of new commands that mean a loop: with no success in between, or in all. Then the
// next few act as waits, since one round of the loop may ask about several queues.
constexpr std::uint32_t kFreshPollsInARow = 256;
constexpr std::uint32_t kFreshPollsInAll = 16384;
constexpr std::uint32_t kFreshPollsThatWait = 32;

bool polls_new_commands_in_a_loop(Engine::State& engine, const Command& subject) {
  HostThread::FreshPolls& polls = engine.host.current().fresh_polls;
  if (subject.id() <= polls.last_command) return false;
  polls.last_command = engine.history.last_command();
  if (++polls.in_a_row >= kFreshPollsInARow || ++polls.in_all >= kFreshPollsInAll) {
    polls = {.last_command = polls.last_command, .to_force = kFreshPollsThatWait};
  }
  if (polls.to_force == 0) return false;
  --polls.to_force;
  return true;
}

[[gnu::cold]] void explain_endless_polls(Engine::State& engine, Goal& goal) {
  const WaitGraph graph(engine.graph, goal);
  if (const Command* unflushed = graph.unflushed()) {
    engine.listener.found({.rule = ledger::Rule::kUnflushedPoll, .parties = {unflushed->party()}});
    force(engine.graph, goal, {.deadline = engine.scheduler.now(), .flush = true});
    return;
  }
  // The rule, or the kernel, may be waiting for another command.
  while ((graph.held() || engine.graph.has_suspended()) &&
         engine.stepper.step_any(engine.scheduler.now())) {
  }
  if (!goal.met()) engine.host.post_wait_graph(graph.describe("a polling loop"));
}

[[gnu::noinline]] void after_failed_poll(Engine::State& engine, Goal& goal) {
  Scheduler& scheduler = engine.scheduler;
  const std::uint32_t polls = goal.count_failed_poll();
  Command* const subject = goal.subject();
  if (subject && subject->node()->plan.not_ready_once) {
    engine.complete_after_call.emplace_back(subject);
    return;
  }
  if (!scheduler.timing().by_hand) {
    const Nanoseconds next = std::min(scheduler.next_due(), engine.callbacks.next_late());
    const Nanoseconds leap = next == kForever ? kPollCost : kPollCost << std::min(polls - 1, 32U);
    scheduler.advance_to(
        std::min({next, engine.host.next_deadline(), saturating_add(scheduler.now(), leap)}));
    const std::uint32_t enough = scheduler.timing().polls_that_force;
    if (subject && polls_new_commands_in_a_loop(engine, *subject)) {
      force(engine.graph, goal, {.deadline = engine.host.next_deadline(), .flush = true});
    } else if (enough != 0 && polls >= enough &&
               !force(engine.graph, goal, {.deadline = scheduler.now()})) {
      engine.stepper.step_towards_callback(scheduler.now());
    }
  }
  if (polls >= kPollsThatMeanStuck && std::has_single_bit(polls) && !goal.met()) {
    explain_endless_polls(engine, goal);
  }
  // One look is no loop: adapters ask about an event before they reuse it.
  if (polls > 1) engine.host.current().wants_to_yield = true;
}

}  // namespace

WaitResult poll_for(Engine::State& engine, Goal& goal) {
  if (!goal.met()) after_failed_poll(engine, goal);
  if (!goal.met()) return WaitResult::kNotReady;
  if (goal.observe(engine.history)) {
    engine.host.current().fresh_polls.in_a_row = 0;
    engine.listener.synchronized(false);
  }
  return WaitResult::kDone;
}

}  // namespace mockdriver::core
