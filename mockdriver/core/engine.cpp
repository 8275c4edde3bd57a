#include "mockdriver/core/engine.h"

#include <limits>

#include "mockdriver/core/engine_state.h"
#include "mockdriver/core/force.h"

namespace mockdriver::core {
namespace {

constexpr Nanoseconds kCallCost = 500;

}  // namespace

void Engine::State::wake_sleepers() {
  if (changes_announced == graph.changes()) return;
  changes_announced = graph.changes();
  if (wait_graph_at != 0 && wait_graph_at <= changes_announced) {
    wait_graph_at = 0;
    listener.stuck({});
  }
  sleepers->stuck = 0;
  if (sleepers->count != 0) sleepers->wake.notify_all();
}

void Engine::State::post_wait_graph(const std::string& text) {
  listener.stuck(text);
  wait_graph_at = graph.changes() + 1;
}

void Engine::State::catch_up() {
  if (!hurried.empty()) {
    const std::vector<CommandRef> commands = std::exchange(hurried, {});
    Goal goal(commands);
    force(graph, goal, {.flush = true});
  }
  do {
    while (Command* command = scheduler.idle() ? nullptr : scheduler.pick_unforced()) {
      graph.complete(*command);
    }
  } while (deliver_callbacks());

  const Command* oldest = graph.oldest_pending();
  if (history.has_observed()) history.forget_before(oldest);
  if (memory.has_freed()) {
    memory.reclaim(oldest ? oldest->id() : std::numeric_limits<std::uint64_t>::max());
  }
  wake_sleepers();
  if ((oldest || !callbacks.empty()) && scheduler.timing() != Timing::kManual) helper->watch_host();
}

Engine::Engine(const Schedule& schedule, Listener& listener)
    : state_(std::make_unique<State>(schedule, listener)) {}

Engine::~Engine() {
  const std::lock_guard lock(state_->mutex);
  state_->helper->stop();
  restart({});
}

void Engine::enter() { state_->mutex.lock(); }
void Engine::unlock() { state_->mutex.unlock(); }

void Engine::begin_call() {
  Scheduler& scheduler = state_->scheduler;
  ++state_->calls;
  scheduler.advance_by(kCallCost);
  while (Command* command = scheduler.idle() ? nullptr : scheduler.pick_before_call()) {
    state_->graph.complete(*command);
  }
}

void Engine::catch_up() {
  state_->catch_up();
  ++state_->calls;
}

void Engine::leave_in_child() {
  // The threads that these knew of are gone, and a condition variable with waiters cannot be
  // destroyed.
  state_->inherited.emplace_back(std::exchange(state_->helper, std::make_unique<Helper>(*state_)));
  state_->inherited.emplace_back(
      std::exchange(state_->sleepers, std::make_unique<State::Sleepers>()));
  unlock();
}

Nanoseconds Engine::now() const { return state_->scheduler.now(); }
const Schedule& Engine::schedule() const { return state_->scheduler.schedule(); }
bool Engine::device_lost() const { return state_->graph.device_lost(); }
Memory& Engine::memory() { return state_->memory; }
History& Engine::history() { return state_->history; }

CommandRef Engine::submit(Submission&& submission, QueueName queue) {
  return state_->graph.submit(std::move(submission), queue);
}

void Engine::flush(Command& command) { state_->graph.flush(command); }

CommandRef Engine::host_command(ledger::StackId stack, QueueName owner) {
  return state_->graph.host_command(stack, owner);
}

void Engine::complete_host_command(Command& command, Failure failure) {
  state_->graph.complete_host_command(command, failure);
}

void Engine::set(Signal& signal) { state_->graph.set(signal); }
void Engine::reset(Signal& signal) { Graph::reset(signal); }

WaitResult Engine::wait(std::span<const CommandRef> commands, Nanoseconds timeout) {
  return state_->wait(Goal(commands), timeout);
}

WaitResult Engine::wait(Signal& signal, Nanoseconds timeout) {
  const Ref<Signal> kept = &signal;
  return state_->wait(Goal(signal), timeout);
}

WaitResult Engine::wait_for_users(const Object& object) {
  return wait(state_->history.users_of(object, std::numeric_limits<std::size_t>::max()));
}

void Engine::when(Command& command, Command::State state, Callback callback) {
  state_->graph.watch(command, state, std::move(callback));
}

void Engine::post(Callback callback) { state_->graph.post(std::move(callback), nullptr); }
void Engine::release(Command& command) { state_->graph.release(command); }
void Engine::lose_device() { state_->graph.lose_device(); }

std::vector<CommandRef> Engine::pending() const { return state_->graph.pending(); }

bool Engine::complete(Command& command) {
  const CommandRef kept = &command;
  Goal goal(std::span(&kept, 1));
  while (!goal.met() && force(state_->graph, goal, {.flush = true})) {
  }
  return goal.met();
}

std::uint64_t Engine::complete_all() {
  const std::vector<CommandRef> commands = pending();
  Goal goal(commands);
  while (!goal.met() && force(state_->graph, goal, {.flush = true})) {
  }
  return commands.size() - pending().size();
}

void Engine::advance(Nanoseconds duration) {
  Scheduler& scheduler = state_->scheduler;
  const Nanoseconds end = saturating_add(scheduler.now(), duration);
  if (scheduler.timing() == Timing::kTimed || scheduler.timing() == Timing::kManual) {
    while (Command* command = scheduler.due_by(end)) state_->graph.complete(*command);
  }
  scheduler.advance_to(end);
}

void Engine::reschedule(const Schedule& schedule) {
  state_->scheduler.reschedule(schedule);
  if (schedule.timing == Timing::kLazy) return;
  for (const CommandRef& command : pending()) flush(*command);
}

void Engine::restart(const Schedule& schedule) {
  state_->graph.restart();
  state_->hurried.clear();
  state_->callbacks.clear();
  state_->history.forget_before(nullptr);
  state_->scheduler.restart_clock();
  state_->scheduler.reschedule(schedule);
  state_->helper->forget_host();
}

}  // namespace mockdriver::core
