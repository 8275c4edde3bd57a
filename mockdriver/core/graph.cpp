#include "mockdriver/core/graph.h"

#include <algorithm>
#include <new>
#include <utility>

#include "mockdriver/core/invariant.h"

namespace mockdriver::core {
namespace {

void publish_if_shared(const Signal& signal, bool is_set) {
  if (signal.is_shared()) [[unlikely]] {
    static_cast<const SharedSignal&>(signal).publish(is_set);
  }
}

}  // namespace

using Cause = Failure::Cause;

CommandRef Graph::new_command(CommandKind kind, ledger::StackId stack, QueueName queue) {
  listener_.before_choice();
  CommandRef command = make<Command>();
  command->kind_ = kind;
  command->times_.queued = scheduler_.now();
  Command::Node& node = *command->node();
  node.nth = ++counts_.at(static_cast<std::size_t>(kind));
  node.stack = stack;
  node.queue = queue;
  return command;
}

CommandRef Graph::submit(Submission&& submission, QueueName queue) {
  const Work& work = *submission.work;
  CommandRef command = new_command(work.kind, work.stack, queue);
  Command::Node& node = *command->node();
  node.name = work.name();
  node.needs = std::move(submission.needs);
  node.needs.append(work.needs);
  if (!submission.follows.empty()) node.follows = std::move(submission.follows);
  history_.submitted(*command);
  node.plan.duration = work.kind == CommandKind::kBatch ? 0 : work.duration;
  node.work = std::move(submission.work);
  listener_.submitted(*command, node.needs, node.plan);

  node.failures = std::move(submission.failures);
  if (!submission.waits.empty()) node.waits = std::move(submission.waits);
  if (!submission.resets.empty()) node.resets = std::move(submission.resets);
  if (!submission.keeps.empty()) node.keeps = std::move(submission.keeps);
  for (Ref<Signal>& signal : submission.sets) {
    signal->pending().setters.push_back(command.get());
    note_change(signal->awaited_);
    node.sets.push_back(std::move(signal));
  }
  if (has_shared_signals()) [[unlikely]] {
    const auto is_shared = [](const Ref<Signal>& signal) { return signal->is_shared(); };
    if (std::ranges::any_of(node.sets, is_shared) || std::ranges::any_of(node.resets, is_shared)) {
      shared_writers_.push_back(command);
    }
  }
  for (const CommandRef& earlier : submission.after) add_predecessor(*command, earlier, false);
  for (const CommandRef& earlier : submission.inputs) add_predecessor(*command, earlier, true);

  node.pending.older = newest_;
  (newest_ ? newest_->node()->pending.newer : oldest_) = command.get();
  newest_ = command.get();
  ++changes_;

  if (submission.flushed || !scheduler_.timing().on_demand) {
    flush(*command);
  } else {
    try_admit(*command, scheduler_.now());
  }
  settle();
  return command;
}

void Graph::add_predecessor(Command& command, const CommandRef& earlier, bool inherits_failure) {
  if (!earlier) return;
  Command::Node& node = *command.node();
  if (inherits_failure && earlier->complete() && earlier->failure()) {
    node.plan.failure = {Cause::kDependency};
  }
  // What the host has observed precedes everything that is submitted from now on.
  if (earlier->observed()) return node.follows.join(earlier->known_when_observed());
  if (!earlier->complete()) {
    earlier->node()->successors.emplace_back(&command, inherits_failure);
    ++node.incomplete_predecessors;
  }
  if (!node.before.empty() && node.before.back().command == earlier) return;
  node.before.emplace_back(earlier);
  listener_.ordered(*earlier, command);
}

CommandRef Graph::host_command(ledger::StackId stack, QueueName owner) {
  CommandRef command = new_command(CommandKind::kHost, stack, owner);
  history_.submitted(*command);
  command->state_ = Command::State::kSubmitted;
  return command;
}

void Graph::complete_host_command(Command& command, Failure failure) {
  if (command.complete()) return;
  command.failure_ = failure;
  command.times_.submitted = command.times_.started = command.times_.ended = scheduler_.now();
  command.node()->not_before = history_.tick();
  accesses_.clear();
  retire(command);
  history_.observe(command);
  settle();
}

void Graph::flush(Command& command) {
  if (command.state() != Command::State::kQueued) return;
  command.times_.submitted = scheduler_.now();
  set_state(command, Command::State::kSubmitted);
  try_admit(command, scheduler_.now());
  settle();
}

void Graph::release(Command& command) {
  if (command.complete() || --command.node()->plan.holds != 0) return;
  try_admit(command, scheduler_.now());
  settle();
}

void Graph::pass_signal(Command& command, const Signal& signal) {
  Command::Node& node = *command.node();
  if (!signal.setter_) {
    node.not_before = std::max(node.not_before, signal.host_set_at_);
    node.follows.join(history_.through_driver());
  } else if (signal.setter_->node()) {
    node.before.emplace_back(signal.setter_);
    listener_.ordered(*signal.setter_, command);
  } else {
    node.follows.join(signal.setter_->known_when_observed());
  }
}

void Graph::listen(Command& command) {
  command.node()->waits.erase_if([&](const Ref<Signal>& signal) {
    if (signal->set_) {
      pass_signal(command, *signal);
    } else {
      signal->pending().waiters.push_back(&command);
    }
    return signal->is_set();
  });
}

void Graph::try_admit(Command& command, Nanoseconds time) {
  Command::Node& node = *command.node();
  note_change(node.awaited);
  if (node.admitted || node.incomplete_predecessors != 0) return;
  if (!std::exchange(node.listening, true) && !node.waits.empty()) listen(command);
  if (!node.waits.empty() || command.state() == Command::State::kQueued || node.plan.holds != 0 ||
      node.plan.hang) {
    return;
  }

  node.admitted = true;
  command.times_.started = std::max(time, command.times_.submitted);
  if (command.kind() == CommandKind::kBatch && !node.plan.slow) {
    immediate_.emplace_back(&command);
  } else if (scheduler_.admit(command, command.times_.started)) {
    set_state(command, Command::State::kRunning);
  }
}

void Graph::set(Signal& signal) {
  signal.host_set_time_ = scheduler_.now();
  history_.publish_to_driver();
  publish_if_shared(signal, true);
  set_signal(signal, nullptr, scheduler_.now());
  settle();
}

void Graph::set_signal(Signal& signal, Command* setter, Nanoseconds time) {
  // A second signal guarantees nothing more: a waiter could have passed on the first.
  if (signal.set_) return;
  signal.set_ = true;
  signal.setter_ = setter;
  if (!setter) signal.host_set_at_ = history_.tick();
  note_change(signal.awaited_);
  signal.awaited_ = false;
  if (!signal.pending_) return;
  const SmallVector<Command*> waiters = std::move(signal.pending_->waiters);
  signal.drop_pending_if_idle();
  const auto is_this = [&](const Ref<Signal>& awaited) { return awaited.get() == &signal; };
  for (Command* waiter : waiters) {
    if (waiter->node()->waits.erase_if(is_this) == 0) continue;
    pass_signal(*waiter, signal);
    try_admit(*waiter, time);
  }
}

void Graph::reset(Signal& signal) {
  publish_if_shared(signal, false);
  clear_signal(signal);
}

void Graph::clear_signal(Signal& signal) {
  signal.set_ = false;
  signal.setter_ = nullptr;
  signal.failed_polls_ = 0;
}

void Graph::share(const SharedSignal& signal) {
  if (std::ranges::count(shared_, signal.among()) == 0) shared_.push_back(signal.among());
  read_shared_signals();
}

bool Graph::read_shared_signals() {
  bool any_set = false;
  for (const Ref<SharedSignals>& signals : std::vector(shared_)) {
    const SharedSignals::Changes changes = signals->look();
    for (const Ref<Signal>& signal : changes.reset) clear_signal(*signal);
    if (changes.set.empty()) continue;
    any_set = true;
    listener_.lost_control(Lapse::kSharedWait);
    // The other process may have waited for these first, and so be passing their completion on.
    for (const CommandRef& writer : shared_writers_) {
      if (writer->complete()) history_.observe(*writer);
    }
    history_.publish_to_driver();
    for (const Ref<Signal>& signal : changes.set) set_signal(*signal, nullptr, scheduler_.now());
    settle();
  }
  std::erase_if(shared_writers_, [](const CommandRef& writer) { return writer->observed(); });
  std::erase_if(shared_, [](const Ref<SharedSignals>& signals) { return !signals->is_in_use(); });
  return any_set;
}

std::vector<CommandRef> Graph::pending_shared_writers() {
  std::vector<CommandRef> writers = shared_writers_;
  std::erase_if(writers, [](const CommandRef& writer) { return writer->complete(); });
  return writers;
}

void Graph::post(Callback callback, CommandRef observes) {
  history_.publish_to_driver();
  callbacks_.push(std::move(callback), std::move(observes), listener_.plan_callback(),
                  scheduler_.now());
  ++changes_;
}

void Graph::watch(Command& command, Command::State state, Callback callback) {
  if (command.state() >= state) {
    post(std::move(callback), state == Command::State::kComplete ? &command : nullptr);
    return;
  }
  history_.publish_to_driver();
  auto& watchers = command.node()->watchers;
  const auto later = std::find_if(watchers.begin(), watchers.end(),
                                  [&](const auto& watcher) { return watcher.state > state; });
  watchers.insert(later, {state, std::move(callback)});
  if (command.kind() != CommandKind::kHost) watched_.emplace(command.id(), &command);
  ++changes_;
}

void Graph::tell_watchers(Command& command) {
  watched_.erase(command.id());
  for (auto& watcher : std::exchange(command.node()->watchers, {})) {
    watch(command, watcher.state, std::move(watcher.callback));
  }
}

void Graph::complete(Command& command) {
  const bool nested = std::exchange(busy_, true);
  execute(command);
  busy_ = nested;
  settle();
}

void Graph::execute(Command& command) {
  Command::Node& node = *command.node();
  invariant(node.admitted && !command.complete(), "only a command that nothing blocks runs");
  if (node.heap) {
    std::tie(command.times_.started, command.times_.ended) = scheduler_.finish(command);
  } else {
    command.times_.ended = command.times_.started;
  }
  if (node.plan.lose_device) device_lost_ = true;
  command.failure_ = device_lost_ ? Failure{Cause::kDevice} : node.plan.failure;

  accesses_.clear();
  if (command.failure_ || node.plan.skip || run_work(command)) return retire(command);
  suspend(command);
}

void Graph::suspend(Command& command) {
  suspended_.emplace_back(&command);
  set_state(command, Command::State::kRunning);
  note_change(command.node()->awaited);
}

bool Graph::run_work(Command& command) {
  Command::Node& node = *command.node();
  try {
    if (listener_.watches_memory) listener_.starting(command);
    Execution execution{command, accesses_};
    if (!node.continuation) {
      node.work->perform(execution);
      if (execution.rest) node.continuation = std::move(execution.rest);
    } else if (node.continuation->resume(execution)) {
      node.continuation.reset();
    }
  } catch (const std::bad_alloc&) {
    command.failure_ = {Cause::kDevice};
    node.continuation.reset();
  }
  return !node.continuation;
}

bool Graph::resume_suspended() {
  const bool nested = std::exchange(busy_, true);
  bool any_ended = false;
  for (const CommandRef& command : std::vector(suspended_)) {
    accesses_.clear();
    if (command->complete() || !run_work(*command)) continue;
    std::erase(suspended_, command);
    command->times_.ended = std::max(command->times_.ended, scheduler_.now());
    retire(*command);
    any_ended = true;
  }
  busy_ = nested;
  settle();
  return any_ended;
}

void Graph::abort(Command& command) {
  const bool nested = std::exchange(busy_, true);
  fail(command);
  busy_ = nested;
  settle();
}

void Graph::fail(Command& command) {
  if (command.complete()) return;
  Scheduler::withdraw(command);
  Command::Node& node = *command.node();
  if (std::exchange(node.continuation, nullptr)) std::erase(suspended_, &command);
  for (const Ref<Signal>& signal : node.waits) {
    signal->pending().waiters.erase_if([&](const Command* waiter) { return waiter == &command; });
    signal->drop_pending_if_idle();
  }
  node.waits.clear();
  if (command.state() == Command::State::kQueued) command.times_.submitted = scheduler_.now();
  command.times_.started = command.times_.ended = scheduler_.now();
  command.failure_ = {Cause::kDevice};
  accesses_.clear();
  retire(command);
  history_.observe(command);
}

void Graph::unlink(Command& command) {
  const CommandLinks links = command.node()->pending;
  (links.older ? links.older->node()->pending.newer : oldest_) = links.newer;
  (links.newer ? links.newer->node()->pending.older : newest_) = links.older;
}

void Graph::write_signals(Command& command) {
  Command::Node& node = *command.node();
  for (const Ref<Signal>& signal : node.resets) reset(*signal);
  for (const Ref<Signal>& signal : node.sets) {
    signal->pending_->setters.erase_first(&command);
    signal->drop_pending_if_idle();
    publish_if_shared(*signal, true);
    set_signal(*signal, &command, command.times_.ended);
  }
  node.resets.clear();
  node.sets.clear();
}

void Graph::retire(Command& command) {
  Command::Node& node = *command.node();
  const Nanoseconds time = command.times_.ended;
  if (command.kind() != CommandKind::kHost) unlink(command);
  set_state(command, Command::State::kComplete);
  if (command.failure_ && node.failures) node.failures->add(command.id(), command.failure_);
  history_.completed(command);
  listener_.completed(command, accesses_);
  // Left in the spare capacity, the addresses would hide the program's leaks from a leak checker.
  for (Access& access : accesses_) access = {};
  note_change(node.awaited);

  if (!node.resets.empty() || !node.sets.empty()) write_signals(command);
  for (const auto& [successor, inherits_failure] : node.successors) {
    if (successor->complete()) continue;
    Command::Node& next = *successor->node();
    if (inherits_failure && command.failure_) next.plan.failure = {Cause::kDependency};
    --next.incomplete_predecessors;
    try_admit(*successor, time);
  }
  node.successors.clear();
  // Last, because this may delete the program's objects.
  node.work = nullptr;
  node.keeps.clear();
}

void Graph::settle_now() {
  busy_ = true;
  while (!immediate_.empty()) {
    for (const CommandRef& command : std::exchange(immediate_, {})) {
      if (!command->complete()) execute(*command);
    }
  }
  if (device_lost_) {
    while (oldest_) fail(*oldest_);
    immediate_.clear();
    // Nothing runs on a lost device, so the program may destroy whatever it likes.
    history_.observe_all();
  }
  busy_ = false;
}

void Graph::lose_device() {
  device_lost_ = true;
  note_sweeping_change();
  settle();
}

void Graph::restart() {
  lose_device();
  device_lost_ = false;
  counts_ = {};
}

std::vector<CommandRef> Graph::pending() const {
  std::vector<CommandRef> commands;
  for (Command* command = oldest_; command; command = command->node()->pending.newer) {
    commands.emplace_back(command);
  }
  return commands;
}

}  // namespace mockdriver::core
