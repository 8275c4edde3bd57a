#include "mockdriver/core/engine.h"

#include <limits>

#include "mockdriver/core/engine_state.h"
#include "mockdriver/core/force.h"
#include "mockdriver/core/host/dispatcher.h"
#include "mockdriver/core/host/watchdog.h"
#include "mockdriver/core/invariant.h"
#include "mockdriver/core/wait_graph.h"

namespace mockdriver::core {
namespace {

constexpr Nanoseconds kCallCost = 500;
/// So many calls are a loop that may be waiting for work which the policy holds back.
constexpr std::uint64_t kCallsUntilOverdue = 1U << 17U;

void complete_by_hand(Engine::State& state, Goal& goal) {
  while (!goal.met() &&
         (force(state.graph, goal, {.flush = true}) || state.stepper.run_suspended())) {
  }
}

}  // namespace

Engine::Lock::Lock(Engine& engine) : host_(&engine.state_->host) {
  if (!host_->enter()) host_ = nullptr;
}

Engine::Lock::~Lock() {
  if (host_) host_->leave();
}

Engine::Unlock::Unlock(Engine& engine) : host_(engine.state_->host) { host_.leave(); }
Engine::Unlock::~Unlock() { invariant(host_.enter(), "a thread that has left is outside"); }

Engine::Engine(const Schedule& schedule, Listener& listener)
    : state_(std::make_unique<State>(schedule, listener)) {}

Engine::~Engine() {
  const Lock lock(*this);
  state_->host.stop();
  restart({});
}

// Most calls find the device idle. The rest of each bracket is kept out of their way.

void Engine::begin_call() {
  state_->scheduler.advance_by(kCallCost);
  if (state_->graph.has_shared_signals()) [[unlikely]] {
    state_->graph.read_shared_signals();
  }
  if (state_->graph.oldest_pending()) state_->run_device_before_call();
}

void Engine::catch_up() {
  State& state = *state_;
  if (state.graph.oldest_pending() || !state.callbacks.empty() ||
      !state.complete_after_call.empty()) {
    state.run_device_after_call();
  }
  if (state.history.has_observed() || state.memory.has_freed()) state.forget();
  state.host.announce_changes();
}

void Engine::State::run_device_before_call() {
  while (Command* command = scheduler.idle() ? nullptr : scheduler.pick_before_call()) {
    graph.complete(*command);
  }
  if (graph.has_suspended()) graph.resume_suspended();
  if (scheduler.holds_work_back() && ++calls % kCallsUntilOverdue == 0) stepper.complete_overdue();
}

void Engine::State::run_device_after_call() {
  if (!complete_after_call.empty()) {
    const std::vector<CommandRef> commands = std::exchange(complete_after_call, {});
    Goal goal(commands);
    force(graph, goal, {.flush = true});
  }
  if (graph.has_shared_signals()) stepper.serve_other_processes();
  do {
    stepper.complete_unforced();
  } while (host.dispatcher().deliver());
  if ((graph.oldest_pending() || !callbacks.empty()) && !scheduler.timing().by_hand) {
    host.watchdog().watch();
  }
}

void Engine::State::forget() {
  const Command* oldest = graph.oldest_pending();
  history.forget_before(oldest);
  if (memory.has_freed()) {
    memory.reclaim(oldest ? oldest->id() : std::numeric_limits<std::uint64_t>::max());
  }
}

Nanoseconds Engine::now() const { return state_->scheduler.now(); }
Host& Engine::host() { return state_->host; }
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
void Engine::share(const SharedSignal& signal) { state_->graph.share(signal); }

WaitResult Engine::wait(std::span<const CommandRef> commands, Nanoseconds timeout) {
  Goal goal(commands);
  return wait_for(*state_, goal, timeout);
}

WaitResult Engine::wait(Signal& signal, Nanoseconds timeout) {
  const Ref<Signal> kept = &signal;
  Goal goal(signal);
  return wait_for(*state_, goal, timeout);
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

ledger::Stall Engine::describe_wait(std::span<const CommandRef> commands, const char* waiter,
                                    OutsideCause cause) {
  const Goal goal(commands);
  return WaitGraph(state_->graph, goal, std::move(cause)).describe(waiter);
}

bool Engine::complete(Command& command) {
  const CommandRef kept = &command;
  Goal goal(std::span(&kept, 1));
  complete_by_hand(*state_, goal);
  return goal.met();
}

std::uint64_t Engine::complete_all() {
  const std::vector<CommandRef> commands = pending();
  Goal goal(commands);
  complete_by_hand(*state_, goal);
  return commands.size() - pending().size();
}

void Engine::wind_down() {
  complete_all();
  state_->callbacks.clear();
}

void Engine::advance(Nanoseconds duration) {
  Scheduler& scheduler = state_->scheduler;
  const Nanoseconds end = saturating_add(scheduler.now(), duration);
  if (scheduler.timing().takes_time) {
    while (Command* command = scheduler.due_by(end)) state_->graph.complete(*command);
  }
  scheduler.advance_to(end);
}

void Engine::reschedule(const Schedule& schedule) {
  state_->scheduler.reschedule(schedule);
  state_->graph.note_sweeping_change();
  if (state_->scheduler.timing().on_demand) return;
  for (const CommandRef& command : pending()) flush(*command);
}

void Engine::restart(const Schedule& schedule) {
  state_->graph.restart();
  state_->complete_after_call.clear();
  state_->callbacks.clear();
  state_->history.forget_observed();
  state_->host.restart();
  state_->scheduler.restart_clock();
  state_->scheduler.reschedule(schedule);
  state_->stepper.restart();
  state_->calls = 0;
}

}  // namespace mockdriver::core
