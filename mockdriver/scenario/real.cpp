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

/// The list in `variable`, less any copy of the library `ours`.
std::string others_in(const char* variable, char separator, std::string_view ours) {
  const char* const value = std::getenv(variable);
  const std::string_view name = ours.substr(ours.rfind('/') + 1);
  std::string others;
  for (const std::string& path : split(value ? value : "", separator)) {
    if (path.substr(path.rfind('/') + 1) == name) continue;
    if (!others.empty()) others += separator;
    others += path;
  }
  return others;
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
  if (scenario.device_clock) refuse_on_real("'device_clock'", "it has its own clock");
  for (const Rule& rule : scenario.rules) check_for_real(rule);
}

void require_mock(std::string_view what) {
  if (real_device()) throw NeedsMock(fmt::format("{} is not possible on a real device", what));
}

std::map<std::string, std::optional<std::string>> real_environment(const std::string& library,
                                                                   const std::string& device) {
  const std::string layers = others_in("OPENCL_LAYERS", ':', library);
  std::map<std::string, std::optional<std::string>> changes = {
      {kRealVariable, device.empty() ? "1" : device},
      {"OPENCL_LAYERS", layers.empty() ? library : layers + ':' + library},
      {"ZE_ENABLE_ALT_DRIVERS", library},
      {"ZE_ENABLE_NULL_DRIVER", std::nullopt},
      // Or the loader could follow a table that the real driver's handles point to, and pass us by.
      {"ZE_ENABLE_LOADER_DRIVER_DDI_PATH", "0"}};
  if (std::string theirs = others_in("ZE_ENABLE_ALT_DRIVERS", ',', library); !theirs.empty()) {
    changes[kRealLevelZeroVariable] = std::move(theirs);
  }
  for (const char* variable : {"OCL_ICD_VENDORS", "OCL_ICD_FILENAMES"}) {
    const std::string theirs = others_in(variable, ':', library);
    changes[variable] = theirs.empty() ? std::nullopt : std::optional(theirs);
  }
  return changes;
}

}  // namespace mockdriver::scenario
