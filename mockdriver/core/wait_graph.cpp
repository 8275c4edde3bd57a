#include "mockdriver/core/wait_graph.h"

#include <fmt/core.h>

#include <algorithm>

namespace mockdriver::core {
namespace {

constexpr std::size_t kNearestShown = 8;
constexpr std::size_t kCausesShown = 8;
constexpr std::size_t kParties = 4;

std::string describe_signal(const Signal& signal) {
  if (!signal.has_pending_setter()) {
    return signal.name() + (signal.is_shared() ? ", which another process may signal"
                                               : ", which no submitted command signals");
  }
  return fmt::format("{}, which {} signals", signal.name(),
                     signal.pending_setters().front()->describe());
}

std::string describe_blockers(const Command::Node& node) {
  for (const auto& predecessor : node.before) {
    if (predecessor.command->complete()) continue;
    std::string first = "waits for " + predecessor.command->describe();
    if (node.incomplete_predecessors == 1) return first;
    return fmt::format("{} and {} more", first, node.incomplete_predecessors - 1);
  }
  if (!node.waits.empty()) return "waits for " + describe_signal(*node.waits.front());
  return "is running";
}

}  // namespace

WaitGraph::WaitGraph(Graph& graph, const Goal& goal, OutsideCause outside)
    : goal_(goal),
      outside_(std::move(outside)),
      by_hand_(graph.timing().by_hand),
      visit_(graph.new_visit()) {
  if (goal.signal()) add(*goal.signal());
  for (const CommandRef& command : goal.commands()) add(command.get());
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows on the way.
  for (std::size_t i = 0; i < commands_.size(); ++i) explore(*commands_[i]);
}

void WaitGraph::add(Command* command) {
  if (!command || command->complete() || command->node()->visit == visit_) return;
  command->node()->visit = visit_;
  command->node()->awaited = true;
  commands_.emplace_back(command);
}

void WaitGraph::add(Signal& signal) {
  signal.awaited_ = true;
  other_process_can_help_ |= signal.is_shared();
  host_can_help_ |= signal.host_can_set() || !signal.has_pending_setter();
  for (Command* setter : signal.pending_setters()) add(setter);
}

void WaitGraph::explore(const Command& command) {
  const Command::Node& node = *command.node();
  for (const auto& predecessor : node.before) add(predecessor.command.get());
  if (node.listening) {
    for (const Ref<Signal>& signal : node.waits) add(*signal);
  }
  const bool queued = command.state() == Command::State::kQueued;
  const bool manual = node.admitted && by_hand_;
  if (queued) unflushed_ = &command;
  held_ |= node.plan.holds != 0;
  running_ |= node.admitted && !manual;
  host_can_help_ |=
      command.kind() == CommandKind::kHost || node.plan.holds != 0 || queued || manual;
}

std::string WaitGraph::cause_of(const Command& command) const {
  const Command::Node& node = *command.node();
  if (command.kind() == CommandKind::kHost) return "has not been completed by the host";
  if (node.continuation) return "is running, and waits in a loop for memory to change";
  if (is_held(node.plan)) return fmt::format("is held by the rule at {}", node.plan.held_by);
  if (node.plan.hang) return fmt::format("hangs, by the rule at {}", node.plan.held_by);
  if (outside_) {
    std::string cause = outside_(command);
    return cause.empty() && node.incomplete_predecessors == 0 ? "was not seen to complete" : cause;
  }
  if (command.state() == Command::State::kQueued) return "is queued, and its queue was not flushed";
  if (node.admitted && by_hand_) {
    return "is ready, but under manual timing only the test completes it";
  }
  return node.listening && !node.waits.empty() ? describe_blockers(node) : std::string();
}

std::vector<const Command*> WaitGraph::shown() const {
  std::vector<const Command*> shown;
  for (const CommandRef& command : commands_) {
    if (shown.size() == kNearestShown + kCausesShown) break;
    if (shown.size() < kNearestShown || !cause_of(*command).empty()) shown.push_back(command.get());
  }
  return shown;
}

ledger::Stall WaitGraph::describe(const char* waiter) const {
  ledger::Stall stall;
  ledger::Texts& lines = stall.waits;
  if (waiter && goal_.signal()) {
    lines.push_back(fmt::format("{} waits for {}", waiter, describe_signal(*goal_.signal())));
  } else if (waiter && !commands_.empty()) {
    lines.push_back(fmt::format("{} waits for {}", waiter, commands_.front()->describe()));
  }
  const std::vector<const Command*> commands = shown();
  for (const Command* command : commands) {
    const std::string cause = cause_of(*command);
    lines.push_back(fmt::format("{} {}", command->describe(),
                                cause.empty() ? describe_blockers(*command->node()) : cause));
    const Plan& plan = command->node()->plan;
    if (is_held(plan)) stall.held_by.emplace_back(plan.held_by);
  }
  if (commands.size() < commands_.size()) {
    lines.push_back(
        fmt::format("({} more commands are not shown)", commands_.size() - commands.size()));
  }
  return stall;
}

std::vector<ledger::Party> WaitGraph::parties() const {
  std::vector<const Command*> commands = shown();
  std::stable_partition(commands.begin(), commands.end(),
                        [&](const Command* command) { return !cause_of(*command).empty(); });
  std::vector<ledger::Party> parties;
  for (const Command* command : commands) {
    if (parties.size() == kParties) break;
    if (command->kind() != CommandKind::kBatch) parties.push_back(command->party());
  }
  return parties;
}

}  // namespace mockdriver::core
