#include "mockdriver/scenario/scenario.h"

#include <fmt/core.h>

#include <cstdlib>

#include "mockdriver/scenario/profile.h"
#include "mockdriver/scenario/rule_parser.h"
#include "mockdriver/scenario/toml.h"

namespace mockdriver::scenario {
namespace {

core::Switch switch_of(const Value& entry) {
  entry.allow_keys({"thread", "point", "wait", "to"});
  const auto thread = [&](std::string_view key) {
    return static_cast<core::ThreadNumber>(entry.require(key).count(1, UINT32_MAX));
  };
  const Value* const wait = entry.find("wait");
  return {.from = thread("thread"),
          .point = entry.require("point").count(),
          .wait = static_cast<std::uint16_t>(wait ? wait->count(0, UINT16_MAX) : 0),
          .to = thread("to")};
}

core::Schedule schedule_of(const Value& root) {
  core::Schedule schedule;
  if (const Value* timing = root.find("timing")) {
    schedule.timing = timing->choice<core::Timing>("timing", core::kTimingNames);
  }
  if (const Value* seed = root.find("seed")) schedule.seed = seed->count();
  if (const Value* choices = root.find("choices")) {
    if (schedule.timing != core::Timing::kRandom) {
      choices->refuse("'choices' needs timing = \"random\"");
    }
    schedule.scripted = true;
    for (const Value& choice : choices->elements()) {
      schedule.choices.push_back(static_cast<std::uint32_t>(choice.count(0, UINT32_MAX)));
    }
  }
  if (const Value* threads = root.find("threads")) {
    schedule.threads = threads->choice<core::ThreadMode>("thread mode", core::kThreadModeNames);
  }
  if (const Value* switches = root.find("switches")) {
    if (schedule.threads != core::ThreadMode::kTurns) {
      switches->refuse("'switches' needs threads = \"turns\"");
    }
    schedule.switches.emplace();
    for (const Value& entry : switches->elements()) schedule.switches->push_back(switch_of(entry));
  }
  return schedule;
}

template <typename Apply>
void apply_variable(const char* variable, const Apply& apply) {
  const char* value = std::getenv(variable);
  if (!value || *value == '\0') return;
  try {
    apply(value);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", variable, error.what()));
  }
}

}  // namespace

Scenario parse_scenario(std::string_view text, const std::string& origin) {
  const Value root = Value::parse(text, origin);
  std::vector<std::string_view> keys(kSettingKeys.begin(), kSettingKeys.end());
  keys.insert(keys.end(), {"rule", "replay"});
  root.allow_keys(keys);
  Scenario scenario;
  if (const Value* device = root.find("device")) {
    const std::string name = device->word();
    scenario.device = device->located([&] { return locate_profile(name, origin); });
  }
  scenario.schedule = schedule_of(root);
  scenario.names_threads = root.find("threads") != nullptr;
  if (const Value* clock = root.find("device_clock")) scenario.device_clock = clock->integer();
  if (const Value* wall = root.find("wall_timeouts")) scenario.wall_timeouts = wall->boolean();
  if (const Value* flush = root.find("flush_when_stuck"))
    scenario.flush_when_stuck = flush->boolean();
  if (const Value* flags = root.find("polled_flags")) scenario.polled_flags = flags->boolean();
  if (const Value* checks = root.find("checks")) {
    for (const Value& check : checks->elements()) {
      const std::string name = check.word();
      scenario.checks = scenario.checks.with(check.located([&] { return checks_named(name); }));
    }
  }
  if (const Value* rules = root.find("rule")) {
    for (const Value& rule : rules->elements()) scenario.rules.push_back(parse_rule(rule));
  }
  if (const Value* replay = root.find("replay")) scenario.recording = parse_recording(*replay);
  return scenario;
}

ledger::Checks checks_named(std::string_view name) {
  std::vector<std::string_view> names = ledger::Checks::all().names();
  names.emplace_back("all");
  const std::size_t index = choose("check", name, names);
  return names[index] == "all" ? ledger::Checks::all()
                               : ledger::Checks().with(static_cast<ledger::OptionalCheck>(index));
}

Scenario load_scenario(const std::string& path) { return parse_scenario(read_input(path), path); }

Scenario scenario_from_environment() {
  Scenario scenario;
  apply_variable(kScenarioVariable, [&](const char* path) { scenario = load_scenario(path); });
  apply_variable(kDeviceVariable,
                 [&](const char* name) { scenario.device = locate_profile(name); });
  apply_variable(kTimingVariable, [&](const char* name) {
    scenario.schedule.timing =
        static_cast<core::Timing>(choose("timing", name, core::kTimingNames));
  });
  apply_variable(kThreadsVariable, [&](const char* name) {
    scenario.schedule.threads =
        static_cast<core::ThreadMode>(choose("thread mode", name, core::kThreadModeNames));
  });
  apply_variable(kSeedVariable,
                 [&](const char* seed) { scenario.schedule.seed = parse_count(seed); });
  apply_variable(kKernelThreadsVariable,
                 [&](const char* count) { scenario.kernel_threads = parse_count(count); });
  apply_variable(kChecksVariable, [&](const char* text) {
    for (const std::string& list : split(text, ';')) {
      for (const std::string& name : split(list, ',')) {
        scenario.checks = scenario.checks.with(checks_named(name));
      }
    }
  });
  const auto apply_switch = [](const char* variable, bool& setting) {
    apply_variable(variable, [&](const char* text) {
      const std::optional<bool> truth = truth_of(text);
      if (!truth) throw InputError(cite(text) + " is not 1 or 0");
      setting = *truth;
    });
  };
  apply_switch(kWallTimeoutsVariable, scenario.wall_timeouts);
  apply_switch(kPolledFlagsVariable, scenario.polled_flags);
  return scenario;
}

}  // namespace mockdriver::scenario
