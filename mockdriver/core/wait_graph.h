#pragma once

#include <string>
#include <vector>

#include "mockdriver/core/goal.h"
#include "mockdriver/core/graph.h"

namespace mockdriver::core {

/// All that stands between the host and a goal that is not met. Making one marks all of it as
/// awaited, so that a thread which then blocks is woken by changes to it and by no others.
class WaitGraph {
 public:
  /// `outside` is given where another driver runs the commands.
  WaitGraph(Graph& graph, const Goal& goal, OutsideCause outside = {});

  /// The incomplete commands that the goal depends on, nearest first.
  [[nodiscard]] const std::vector<CommandRef>& commands() const { return commands_; }
  /// Whether some call, on another thread, could move it on.
  [[nodiscard]] bool host_can_help() const { return host_can_help_; }
  [[nodiscard]] bool other_process_can_help() const { return other_process_can_help_; }
  /// Whether part of it is running, and only needs time.
  [[nodiscard]] bool running() const { return running_; }
  [[nodiscard]] bool held() const { return held_; }
  [[nodiscard]] const Command* unflushed() const { return unflushed_; }

  /// A line for each command and what it waits for; a long graph keeps its start and its causes.
  [[nodiscard]] ledger::Stall describe(const char* waiter = "the host") const;
  /// Where the commands that matter most were submitted.
  [[nodiscard]] std::vector<ledger::Party> parties() const;

 private:
  void add(Command* command);
  void add(Signal& signal);
  void explore(const Command& command);
  /// Why a command cannot go on, other than through further commands; or empty.
  /// A real device cannot be made to hang: there the rule only holds the command.
  [[nodiscard]] bool is_held(const Plan& plan) const {
    return plan.hang ? bool(outside_) : plan.holds != 0;
  }
  [[nodiscard]] std::string cause_of(const Command& command) const;
  [[nodiscard]] std::vector<const Command*> shown() const;

  const Goal& goal_;
  OutsideCause outside_;
  bool by_hand_;
  std::uint64_t visit_;
  std::vector<CommandRef> commands_;
  const Command* unflushed_ = nullptr;
  bool host_can_help_ = false;
  bool other_process_can_help_ = false;
  bool running_ = false;
  bool held_ = false;
};

}  // namespace mockdriver::core
