#include "mockdriver/scenario/real.h"

#include <fmt/core.h>

#include <cstdlib>

namespace mockdriver::scenario {
namespace {

struct Obstacle {
  const char* key;
  const char* reason;
};

std::optional<Obstacle> obstacle_in(const Rule& rule) {
  using Subject = Rule::Subject;
  if (rule.subject == Subject::kMemory) {
    return {{"memory_budget", "its driver owns the memory; fail the allocating call instead"}};
  }
  if (rule.subject == Subject::kBuild) {
    return {{"fail_build", "its driver writes the log; fail the building call instead"}};
  }
  if (rule.subject == Subject::kCallback) return {{"callback", "its driver delivers callbacks"}};
  if (rule.lose_device) return {{"lose_device", "its commands would go on running"}};
  if (rule.skip || rule.not_ready_once) {
    return {{rule.skip ? "skip" : "not_ready_once", "a command can be delayed, but not hastened"}};
  }
  if (rule.subject == Subject::kCommand && rule.fail) {
    return {{"fail", "a command cannot be made to fail; fail the call that submits it instead"}};
  }
  if (rule.hold_until && rule.hold_until->command) {
    return {{"hold_until.command", "a completion shows only when the program asks; name a call"}};
  }
  return std::nullopt;
}

[[noreturn]] void refuse_on_real(const std::string& what, std::string_view reason) {
  throw NeedsMock(fmt::format("{} cannot hold on a real device: {}", what, reason));
}

std::optional<std::string> real_device_named(const std::string& value) {
  const std::optional<bool> truth = truth_of(value);
  if (truth == false) return std::nullopt;
  return truth ? "" : value;
}

}  // namespace

const std::optional<std::string>& real_device() {
  static const auto* const device = [] {
    const char* const value = std::getenv(kRealVariable);
    return new std::optional(value && *value ? real_device_named(value) : std::nullopt);
  }();
  return *device;
}

void check_for_real(const Rule& rule) {
  if (const auto obstacle = obstacle_in(rule)) {
    refuse_on_real(fmt::format("{}: '{}'", rule.location, obstacle->key), obstacle->reason);
  }
}

void check_for_real(const Scenario& scenario) {
  if (scenario.schedule.timing != core::Timing::kTimed) {
    refuse_on_real(fmt::format("the timing '{}'", name_of(scenario.schedule.timing)),
                   "it keeps its own time; use 'timed', and rules that delay commands");
  }
  if (scenario.schedule.threads == core::ThreadMode::kTurns) {
    refuse_on_real("the thread mode 'turns'", "its driver has threads and timing of its own");
  }
  if (scenario.device_clock) refuse_on_real("'device_clock'", "it has its own clock");
  for (const std::string_view name :
       scenario.checks.without(ledger::Checks::by_default()).names()) {
    refuse_on_real(fmt::format("the check '{}'", name),
                   "its kernels and its memory are out of sight");
  }
  for (const Rule& rule : scenario.rules) check_for_real(rule);
}

void require_mock(std::string_view what) {
  if (real_device()) throw NeedsMock(fmt::format("{} is not possible on a real device", what));
}

}  // namespace mockdriver::scenario
