#include "mockdriver/core/scheduler.h"

#include <vector>

#include "mockdriver/core/invariant.h"

namespace mockdriver::core {

void Scheduler::reschedule(const Schedule& schedule) {
  strategy_ = Strategy(schedule, listener_);
  traits_ = strategy_.timing->traits;

  std::vector<Command*> admitted = ready_.all();
  admitted.insert(admitted.end(), running_.all().begin(), running_.all().end());
  for (Command* command : admitted) {
    withdraw(*command);
    admit(*command, command->node()->due != 0 ? command->times().started : now_);
  }
}

bool Scheduler::admit(Command& command, Nanoseconds time) {
  Command::Node& node = *command.node();
  invariant(!node.heap, "a command is admitted once");
  if (!traits_.takes_time && !node.plan.slow) {
    make_ready(command);
    return false;
  }
  node.due = saturating_add(time, std::max<Nanoseconds>(node.plan.duration, 1));
  running_.push(command, node.due);
  return !traits_.by_hand;
}

void Scheduler::withdraw(Command& command) {
  if (CommandHeap* heap = command.node()->heap) heap->remove(command);
}

std::pair<Nanoseconds, Nanoseconds> Scheduler::finish(Command& command) {
  withdraw(command);
  const Command::Node& node = *command.node();
  if (node.due == 0) {
    const Nanoseconds started = now_;
    advance_by(node.plan.duration);
    return {started, now_};
  }
  advance_to(node.due);
  return {command.times().started, node.due};
}

void Scheduler::expire_running() {
  while (Command* command = due_by(now_)) {
    running_.remove(*command);
    make_ready(*command);
  }
}

Command* Scheduler::pick_before_call() {
  if (Command* command = pick_unforced()) return command;
  return ready_.empty() ? nullptr : strategy_.timing->before_call(ready_);
}

Command* Scheduler::pick_forced(Nanoseconds deadline) {
  if (traits_.by_hand) return nullptr;
  if (Command* command = pick_unforced()) return command;
  return ready_.empty() ? due_by(deadline) : strategy_.timing->when_forced(ready_);
}

}  // namespace mockdriver::core
