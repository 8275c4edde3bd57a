#include "mockdriver/api/rule_book.h"

#include <algorithm>
#include <utility>

#include "mockdriver/ledger/names.h"
#include "mockdriver/os/files.h"
#include "mockdriver/os/glob.h"
#include "mockdriver/os/self.h"

namespace mockdriver::api {
namespace {

using scenario::Rule;

/// Long enough that a query comes first, unless the host simply waits.
constexpr core::Nanoseconds kUntilQueried = 1'000'000'000;

bool is_this_process(const std::string& pattern) {
  if (pattern.empty()) return true;
  const std::vector<std::string> arguments = os::own_arguments();
  if (arguments.empty()) return false;
  const std::string& program = arguments.front();
  std::string line = program;
  for (std::size_t i = 1; i < arguments.size(); ++i) line += " " + arguments[i];
  return os::glob_matches(pattern, os::file_name(program)) || os::glob_matches(pattern, program) ||
         os::glob_matches(pattern, line);
}

bool matches_command(const RuleBook::Counter& counter, const core::Command& command) {
  if (counter.command ? *counter.command != command.kind()
                      : command.kind() == core::CommandKind::kBatch)
    return false;
  if (counter.glob.empty()) return true;
  return command.kind() == core::CommandKind::kKernel &&
         (os::glob_matches(counter.glob, std::string(command.kernel_name())) ||
          os::glob_matches(counter.glob, ledger::readable_kernel_name(command.kernel_name())));
}

template <typename Test>
void catch_up(RuleBook::Matches& matches, std::deque<RuleBook::Counter>& counters,
              const Test& test) {
  for (; matches.counters_seen < counters.size(); ++matches.counters_seen) {
    if (test(counters[matches.counters_seen]))
      matches.counters.push_back(&counters[matches.counters_seen]);
  }
}

}  // namespace

void RuleBook::add(const Rule& rule) {
  const std::uint64_t index = added_++;
  if (!is_this_process(rule.process)) return;
  ActiveRule& active = rules_.emplace_back(
      ActiveRule{.rule = rule, .index = index, .random = core::Random(core::mix(seed_, index))});
  if (const auto& until = rule.hold_until; until && until->command) {
    released_by_command_.emplace(std::pair(*until->command, until->nth), &active);
  } else if (until) {
    Counter& counter = counter_for(call_counters_, {.glob = until->call, .releases = true});
    counter.at_count.emplace(counter.count + until->nth, &active);
  }
  if (rule.subject != Rule::Subject::kCall && rule.subject != Rule::Subject::kCommand)
    return others_.push_back(&active);
  Counter& counter = rule.subject == Rule::Subject::kCall
                         ? counter_for(call_counters_, {.glob = rule.call})
                         : counter_for(command_counters_, {rule.command, rule.name});
  active.counter = &counter;
  active.counted_before = counter.count;
  if (rule.occurrence.nth) {
    counter.at_count.emplace(counter.count + *rule.occurrence.nth, &active);
  } else {
    counter.at_each.push_back(&active);
  }
}

RuleBook::Counter& RuleBook::counter_for(std::deque<Counter>& counters, Counter wanted) {
  Counter*& counter = counters_[{&counters, wanted.command, wanted.glob, wanted.releases}];
  if (!counter) counter = &counters.emplace_back(std::move(wanted));
  return *counter;
}

std::vector<RuleBook::ActiveRule*> RuleBook::count(const Matches& matches, bool releases) {
  std::vector<ActiveRule*> due;
  for (Counter* const counter : matches.counters) {
    if (counter->releases != releases) continue;
    due.insert(due.end(), counter->at_each.begin(), counter->at_each.end());
    for (auto [each, end] = counter->at_count.equal_range(++counter->count); each != end; ++each)
      due.push_back(each->second);
  }
  std::ranges::sort(due, {}, &ActiveRule::index);
  return due;
}

bool RuleBook::acts(ActiveRule& active) {
  const scenario::Occurrence& when = active.rule.occurrence;
  const std::uint64_t nth =
      active.counter ? active.counter->count - active.counted_before : ++active.matches;
  if ((when.nth && nth != *when.nth) || (when.from && nth < *when.from)) return false;
  return !when.probability || active.random.chance(*when.probability);
}

void RuleBook::fired(ActiveRule& active) {
  if (!active.record) active.record = &recorder_.add(ledger::RuleRecord{.index = active.index});
  ++active.record->fired;
}

void RuleBook::release(ActiveRule& active) {
  active.released = true;
  for (const core::CommandRef& command : std::exchange(active.held, {})) engine_.release(*command);
}

Code RuleBook::apply_to_call(const char* name, Matches& rules) {
  catch_up(rules, call_counters_,
           [&](const Counter& counter) { return os::glob_matches(counter.glob, name); });
  for (ActiveRule* active : count(rules, true)) release(*active);
  Code error = kSuccess;
  for (ActiveRule* active : count(rules, false)) {
    if (!acts(*active)) continue;
    fired(*active);
    if (active->rule.lose_device) engine_.lose_device();
    if (active->rule.fail && !error.is_error()) error = *active->rule.fail;
  }
  return error;
}

void RuleBook::on_submit(core::Command& command, core::Plan& plan) {
  bool timed = false;
  Matches& matches = command_matches_[{command.kind(), command.kernel_name()}];
  catch_up(matches, command_counters_,
           [&](const Counter& counter) { return matches_command(counter, command); });
  for (ActiveRule* const due : count(matches, false)) {
    ActiveRule& active = *due;
    const Rule& rule = active.rule;
    if (!acts(active)) continue;

    const bool holds = rule.hold_until && !active.released;
    if (holds) {
      ++plan.holds;
      active.held.emplace_back(&command);
    }
    if (rule.hang || (holds && !plan.hang)) plan.held_by = rule.location;
    if (rule.takes && !std::exchange(timed, true)) plan.duration = *rule.takes;
    if (rule.fail && !plan.failure) plan.failure = {core::Failure::Cause::kCode, *rule.fail};
    plan.hang |= rule.hang;
    plan.skip |= rule.skip;
    plan.lose_device |= rule.lose_device;
    plan.not_ready_once |= rule.not_ready_once;
    // A hold whose release has already come injects nothing.
    if (holds || !rule.hold_until || rule.takes || rule.fail || rule.skip || rule.lose_device) {
      fired(active);
    }
  }
  if (plan.not_ready_once && !timed) plan.duration = kUntilQueried;
  plan.slow = timed || plan.not_ready_once;
}

void RuleBook::on_complete(const core::Command& command) {
  for (auto [each, end] = released_by_command_.equal_range({command.kind(), command.nth()});
       each != end; ++each) {
    release(*each->second);
  }
}

template <typename Apply>
void RuleBook::for_each_acting(Rule::Subject subject, const Apply& apply) {
  for (ActiveRule* const active : others_) {
    if (active->rule.subject != subject || !acts(*active)) continue;
    fired(*active);
    apply(active->rule);
  }
}

core::CallbackPlan RuleBook::on_callback() {
  core::CallbackPlan plan;
  for_each_acting(Rule::Subject::kCallback, [&](const Rule& rule) {
    if (plan.delay == 0) plan.delay = rule.callback_delay;
    plan.on_calling_thread |= rule.callback_thread == scenario::CallbackThread::kCaller;
  });
  return plan;
}

std::optional<std::string> RuleBook::on_build() {
  std::optional<std::string> log;
  for_each_acting(Rule::Subject::kBuild, [&](const Rule& rule) {
    if (!log) log = rule.build_log;
  });
  return log;
}

bool RuleBook::on_allocation(std::uint64_t total) {
  bool allowed = true;
  for (ActiveRule* const active : others_) {
    const Rule& rule = active->rule;
    if (rule.subject == Rule::Subject::kMemory && total > rule.memory_budget && acts(*active)) {
      fired(*active);
      allowed = false;
    }
  }
  return allowed;
}

}  // namespace mockdriver::api
