#include "mockdriver/core/stepper.h"

#include <algorithm>
#include <utility>

#include "mockdriver/core/force.h"

namespace mockdriver::core {
namespace {

constexpr Nanoseconds kShortIdle = 200'000;
constexpr Nanoseconds kLongIdle = 1'000'000'000;
constexpr int kSlicesInARun = 16;

}  // namespace

bool Stepper::step_any(Nanoseconds deadline) {
  Command* command = scheduler_.pick_forced(deadline);
  if (command) graph_.complete(*command);
  return command != nullptr;
}

bool Stepper::step_towards_callback(Nanoseconds deadline) {
  if (scheduler_.timing().by_hand) return false;
  if (scheduler_.timing().on_demand && !scheduler_.idle()) {
    // Progress changes the map, and ends the loop.
    for (const auto& [id, watched] : graph_.watched()) {
      const CommandRef command = watched;
      Goal goal(std::span(&command, 1));
      if (force(graph_, goal, {.deadline = deadline})) return true;
    }
  }
  const Nanoseconds late = callbacks_.next_late();
  if (late == kForever || late <= scheduler_.now() ||
      late > std::min(deadline, scheduler_.next_due())) {
    return false;
  }
  scheduler_.advance_to(late);
  return true;
}

bool Stepper::run_suspended() {
  for (int slice = 0; slice < kSlicesInARun && graph_.has_suspended(); ++slice) {
    if (graph_.resume_suspended()) return true;
  }
  return false;
}

bool Stepper::help(Nanoseconds deadline) {
  const bool stepped = step_towards_callback(deadline) || step_any(deadline);
  has_helped_ = has_helped_ || stepped;
  return stepped;
}

bool Stepper::step_while_idle(Nanoseconds end) {
  if (!scheduler_.timing().holds_back || scheduler_.idle()) {
    return step_towards_callback(end) || step_any(end);
  }
  if (const std::uint64_t oldest = graph_.oldest_pending()->id(); oldest != idle_behind_) {
    idle_behind_ = oldest;
    idle_ = 0;
  }
  const Nanoseconds idle = saturating_add(idle_, end - std::min(end, scheduler_.now()));
  if (idle >= (host_likely_waits() ? kShortIdle : kLongIdle) && help(end)) return true;
  idle_ = idle;
  return false;
}

void Stepper::complete_overdue() {
  std::vector<CommandRef> commands = graph_.pending();
  if (commands.empty() || scheduler_.timing().by_hand) return;
  const std::uint64_t limit = std::exchange(overdue_up_to_, commands.back()->id());
  std::erase_if(commands, [&](const CommandRef& command) { return command->id() > limit; });
  Goal goal(commands);
  force(graph_, goal, {.deadline = scheduler_.now()});
}

bool Stepper::serve_other_processes() {
  const bool signalled = graph_.read_shared_signals();
  if (scheduler_.timing().by_hand) return signalled;
  const std::vector<CommandRef> writers = graph_.pending_shared_writers();
  Goal goal(writers);
  return force(graph_, goal, {}) || signalled;
}

void Stepper::restart() {
  has_helped_ = false;
  idle_ = idle_behind_ = overdue_up_to_ = 0;
}

}  // namespace mockdriver::core
