#include "mockdriver/search/holds.h"

namespace mockdriver::search {
namespace {

using scenario::Rule;

constexpr core::Nanoseconds kSecond = 1'000'000'000;

void add_holds(const History& history, const std::string& process, HoldOrder order,
               std::vector<Rule>& rules) {
  const auto rule_for = [&](const History::Command& command) {
    return Rule{.subject = Rule::Subject::kCommand,
                .process = process,
                .occurrence = {.nth = command.nth},
                .command = command.kind};
  };
  std::vector<bool> placed(history.commands.size());
  const History::Completion* previous = nullptr;
  for (const History::Completion& completion : history.completions) {
    if (completion.call >= history.calls.size()) break;
    placed[completion.command] = true;
    // Such a command was mostly given up on, which is an effect of the order and no part of it.
    if (completion.failed) continue;
    const History::Command& command = history.commands[completion.command];
    Rule rule = rule_for(command);
    if (order == HoldOrder::kExact && previous && previous->call == completion.call) {
      const History::Command& earlier = history.commands[previous->command];
      rule.hold_until = {.command = earlier.kind, .nth = earlier.nth};
    } else if (completion.call > command.submitted_in) {
      const History::Call& call = history.calls[completion.call];
      rule.hold_until = {.call = call.name, .nth = call.nth};
    }
    if (rule.hold_until) rules.push_back(std::move(rule));
    previous = &completion;
  }
  for (std::size_t i = 0; i < placed.size(); ++i) {
    if (!placed[i]) rules.push_back(slowed(rule_for(history.commands[i]), 0));
  }
}

}  // namespace

std::vector<Rule> holds_for(const Trial& trial, HoldOrder order) {
  std::vector<Rule> rules;
  for (std::size_t i = 0; i < trial.processes.size(); ++i) {
    add_holds(trial.processes[i], process_glob(trial.processes, i), order, rules);
  }
  return rules;
}

Rule slowed(Rule hold, std::size_t rank) {
  hold.hold_until.reset();
  hold.takes = kSecond * (rank + 1);
  return hold;
}

}  // namespace mockdriver::search
