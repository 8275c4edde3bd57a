#include "mockdriver/core/scheduler.h"

#include <algorithm>
#include <array>

namespace mockdriver::core {

Scheduler::Scheduler(const Schedule& schedule, Listener& listener) : listener_(listener) {
  reschedule(schedule);
}

void Scheduler::reschedule(const Schedule& schedule) {
  // Each seed gets its own mix of settings, since no single mix finds every kind of bug.
  constexpr std::array kEagerness = {0.02, 0.1, 0.3, 0.5, 0.8};
  constexpr std::array kPriorityChanges = {0.0, 0.02, 0.2};
  schedule_ = schedule;
  random_ = Random(schedule.seed);
  style_ = static_cast<Style>(random_.below(4));
  eagerness_ = kEagerness.at(random_.below(kEagerness.size()));
  priority_changes_ = kPriorityChanges.at(random_.below(kPriorityChanges.size()));
  priorities_ = random_.next();
  choices_made_ = 0;

  std::vector<Command*> admitted = ready_.all();
  admitted.insert(admitted.end(), running_.all().begin(), running_.all().end());
  for (Command* command : admitted) {
    withdraw(*command);
    admit(*command, command->node()->due != 0 ? command->times().started : now_);
  }
}

bool Scheduler::admit(Command& command, Nanoseconds time) {
  Command::Node& node = *command.node();
  const bool clocked = timing() == Timing::kTimed || timing() == Timing::kManual;
  if (!clocked && !node.plan.slow) {
    make_ready(command);
    return false;
  }
  node.due = saturating_add(time, std::max<Nanoseconds>(node.plan.duration, 1));
  running_.push(command, node.due);
  return timing() != Timing::kManual;
}

void Scheduler::make_ready(Command& command) {
  std::uint64_t key = 0;
  if (timing() == Timing::kRandom && !schedule_.scripted) {
    const Command::Node& node = *command.node();
    if (random_.chance(priority_changes_)) priorities_ = random_.next();
    if (style_ == Style::kQueuePriority) key = mix(priorities_, node.queue.serial);
    if (style_ == Style::kCommandPriority) key = random_.next();
    if (style_ == Style::kNewestFirst) key = ~command.id();
  }
  ready_.push(command, key);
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
  if (timing() != Timing::kRandom || ready_.empty()) return nullptr;
  if (!schedule_.scripted) return random_.chance(eagerness_) ? pick_ready() : nullptr;
  const std::uint32_t option = choose(ready_.all().size() + 1);
  return option == 0 ? nullptr : nth_oldest_ready(option - 1);
}

Command* Scheduler::pick_forced(Nanoseconds deadline) {
  if (timing() == Timing::kManual) return nullptr;
  if (Command* command = pick_unforced()) return command;
  return ready_.empty() ? due_by(deadline) : pick_ready();
}

Command* Scheduler::pick_ready() {
  if (timing() != Timing::kRandom) return ready_.top();
  const std::vector<Command*>& ready = ready_.all();
  if (schedule_.scripted) return nth_oldest_ready(choose(ready.size()));
  return style_ == Style::kUniform ? ready[random_.below(ready.size())] : ready_.top();
}

Command* Scheduler::nth_oldest_ready(std::size_t n) const {
  if (n == 0) return ready_.top();
  std::vector<Command*> ready = ready_.all();
  std::nth_element(ready.begin(), ready.begin() + static_cast<std::ptrdiff_t>(n), ready.end(),
                   [](const Command* a, const Command* b) { return a->id() < b->id(); });
  return ready[n];
}

std::uint32_t Scheduler::choose(std::size_t options) {
  if (options < 2) return 0;
  const auto count = static_cast<std::uint32_t>(options);
  const std::size_t index = choices_made_++;
  const std::uint32_t option =
      index < schedule_.choices.size() ? std::min(schedule_.choices[index], count - 1) : 0;
  listener_.chose(option, count);
  return option;
}

}  // namespace mockdriver::core
