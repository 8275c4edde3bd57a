#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "mockdriver/api/entry_point.h"
#include "mockdriver/api/runtime.h"
#include "mockdriver/control/boundary.h"
#include "mockdriver/os/unwind.h"
#include "mockdriver/scenario/catalog.h"
#include "mockdriver/scenario/loaders.h"
#include "mockdriver/scenario/real.h"
#include "mockdriver/scenario/rule_parser.h"
#include "mockdriver/scenario/toml.h"

namespace mockdriver::control {
namespace {

std::string path_of_this_library() {
  std::string path =
      os::locate_code(reinterpret_cast<std::uintptr_t>(&path_of_this_library)).module;
  if (path.empty()) throw Refusal(MOCKDRIVER_FAILED, "cannot find the path of the driver library");
  return path;
}

std::vector<scenario::Rule> parse_rules(const std::string& text) {
  const scenario::Value root = scenario::Value::parse(text, "rules");
  root.allow_keys({"format", "rule"});
  std::vector<scenario::Rule> rules;
  for (const scenario::Value& rule : root.require("rule").elements()) {
    rules.push_back(scenario::parse_rule(rule));
  }
  return rules;
}

}  // namespace

extern "C" MOCKDRIVER_API mockdriver_status mockdriver_install() {
  return guarded([] {
    const std::string path = path_of_this_library();
    for (const auto& [name, value] : scenario::loader_environment(path, scenario::real_device())) {
      value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
    }
  });
}

extern "C" MOCKDRIVER_API mockdriver_status mockdriver_reset(const char* text) {
  return guarded([&] {
    scenario::Scenario next = text == nullptr ? scenario::scenario_from_environment()
                                              : scenario::parse_scenario(text, "scenario");
    const api::Control control;
    const std::string& device = control.runtime.scenario().device;
    if (text != nullptr && next.device != device && next.device != scenario::Scenario{}.device) {
      refuse(fmt::format("the device is '{}' for the life of the process: set MOCKDRIVER_DEVICE={}",
                         device, next.device));
    }
    next.device = device;
    forget_commands();
    control.runtime.restart(std::move(next));
  });
}

extern "C" MOCKDRIVER_API mockdriver_status mockdriver_set_timing(const char* policy,
                                                                  uint64_t seed) {
  return guarded([&] {
    const auto timing = static_cast<core::Timing>(
        scenario::choose("timing", required_text(policy, "the policy"), core::kTimingNames));
    scenario::require_mock("choosing when commands complete");
    api::Control().runtime.engine().reschedule({.timing = timing, .seed = seed});
  });
}

extern "C" MOCKDRIVER_API mockdriver_status mockdriver_take_turns() {
  return guarded([] {
    scenario::require_mock("making threads take turns");
    api::Control().runtime.take_turns();
  });
}

extern "C" MOCKDRIVER_API mockdriver_status mockdriver_add_rules(const char* text) {
  return guarded([&] {
    const std::vector<scenario::Rule> rules = parse_rules(required_text(text, "the text"));
    api::Control().runtime.add_rules(rules);
  });
}

extern "C" MOCKDRIVER_API mockdriver_status mockdriver_intercept(const char* call,
                                                                 mockdriver_function function,
                                                                 void* context) {
  return guarded([&] {
    const std::string name = required_text(call, "the entry point");
    const auto known = scenario::known_calls();
    const auto found = std::ranges::lower_bound(known, name);
    if (found == known.end() || *found != name) {
      refuse(scenario::unknown("entry point", name, known));
    }
    if (function != nullptr && api::interceptor_of(call).function != nullptr) {
      refuse(fmt::format("{} already has a stand-in", name));
    }
    api::intercept(call, {function, context});
  });
}

}  // namespace mockdriver::control
