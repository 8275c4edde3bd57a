#include "mockdriver/api/rule_book.h"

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

bool matches_command(const Rule& rule, const core::Command& command) {
  if (rule.subject != Rule::Subject::kCommand) return false;
  if (rule.command ? *rule.command != command.kind()
                   : command.kind() == core::CommandKind::kBatch) {
    return false;
  }
  if (rule.name.empty()) return true;
  return command.kind() == core::CommandKind::kKernel &&
         (os::glob_matches(rule.name, std::string(command.kernel_name())) ||
          os::glob_matches(rule.name, ledger::readable_kernel_name(command.kernel_name())));
}

}  // namespace

void RuleBook::add(const Rule& rule) {
  const std::uint64_t index = added_++;
  if (!is_this_process(rule.process)) return;
  rules_.push_back({.rule = rule, .index = index, .random = core::Random(core::mix(seed_, index))});
}

bool RuleBook::acts(ActiveRule& active) {
  const scenario::Occurrence& when = active.rule.occurrence;
  const std::uint64_t nth = ++active.matches;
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

Code RuleBook::apply_to_call(const char* name, CallRules& rules) {
  for (; rules.rules_seen < rules_.size(); ++rules.rules_seen) {
    ActiveRule& active = rules_[rules.rules_seen];
    const Rule& rule = active.rule;
    if (rule.subject == Rule::Subject::kCall && os::glob_matches(rule.call, name)) {
      rules.acting.push_back(&active);
    }
    if (rule.hold_until && os::glob_matches(rule.hold_until->call, name)) {
      rules.releasing.push_back(&active);
    }
  }
  for (ActiveRule* active : rules.releasing) {
    if (++active->release_calls == active->rule.hold_until->nth) release(*active);
  }
  Code error = kSuccess;
  for (ActiveRule* active : rules.acting) {
    if (!acts(*active)) continue;
    fired(*active);
    if (active->rule.lose_device) engine_.lose_device();
    if (active->rule.fail && !error.is_error()) error = *active->rule.fail;
  }
  return error;
}

void RuleBook::on_submit(core::Command& command, core::Plan& plan) {
  bool timed = false;
  for (ActiveRule& active : rules_) {
    const Rule& rule = active.rule;
    if (!matches_command(rule, command) || !acts(active)) continue;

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
  for (ActiveRule& active : rules_) {
    const auto& until = active.rule.hold_until;
    if (until && until->command == command.kind() && until->nth == command.nth()) release(active);
  }
}

template <typename Apply>
void RuleBook::for_each_acting(Rule::Subject subject, const Apply& apply) {
  for (ActiveRule& active : rules_) {
    if (active.rule.subject != subject || !acts(active)) continue;
    fired(active);
    apply(active.rule);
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
  for (ActiveRule& active : rules_) {
    const Rule& rule = active.rule;
    if (rule.subject == Rule::Subject::kMemory && total > rule.memory_budget && acts(active)) {
      fired(active);
      allowed = false;
    }
  }
  return allowed;
}

}  // namespace mockdriver::api
