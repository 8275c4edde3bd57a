#include <fmt/ranges.h>

#include "mockdriver/scenario/catalog.h"
#include "mockdriver/scenario/scenario.h"
#include "mockdriver/scenario/toml.h"

namespace mockdriver::scenario {
namespace {

std::string subject_line(const Rule& rule) {
  switch (rule.subject) {
    case Rule::Subject::kCall:
      return "call = " + toml_string(rule.call);
    case Rule::Subject::kCommand:
      return "command = " + toml_string(rule.command ? core::name_of(*rule.command) : "*");
    case Rule::Subject::kMemory:
      return "memory_budget = " + toml_string(size_text(rule.memory_budget));
    case Rule::Subject::kBuild:
      return "fail_build = " + toml_string(rule.build_log);
    case Rule::Subject::kCallback:
      break;
  }
  return fmt::format(R"(callback = {{ delay = "{}", thread = "{}" }})",
                     duration_text(rule.callback_delay),
                     kCallbackThreadNames.at(static_cast<std::size_t>(rule.callback_thread)));
}

std::string release_text(const Release& release) {
  return fmt::format("{{ {} = {}, nth = {} }}", release.command ? "command" : "call",
                     toml_string(release.command ? core::name_of(*release.command) : release.call),
                     toml_count(release.nth));
}

std::string rule_text(const Rule& rule, std::string_view separator) {
  std::string text = subject_line(rule);
  const auto add = [&](std::string_view key, const std::string& value) {
    text += fmt::format("{}{} = {}", separator, key, value);
  };
  const Occurrence& when = rule.occurrence;
  if (!rule.name.empty()) add("name", toml_string(rule.name));
  if (!rule.process.empty()) add("process", toml_string(rule.process));
  if (when.nth) add("nth", toml_count(*when.nth));
  if (when.from) add("from", toml_count(*when.from));
  if (when.probability) add("probability", fmt::format("{}", *when.probability));
  if (rule.takes) add("takes", toml_string(duration_text(*rule.takes)));
  if (rule.hold_until) add("hold_until", release_text(*rule.hold_until));
  if (rule.fail) add("fail", toml_string(error_name(api_of_error(*rule.fail), *rule.fail)));
  if (rule.lose_device) add("lose_device", "true");
  if (rule.hang) add("hang", "true");
  if (rule.skip) add("skip", "true");
  if (rule.not_ready_once) add("not_ready_once", "true");
  return text;
}

std::string choices_text(const std::vector<std::uint32_t>& choices) {
  constexpr std::size_t kPerLine = 24;
  std::string text = "choices = [";
  for (std::size_t i = 0; i < choices.size(); ++i) {
    if (i != 0) text += i % kPerLine == 0 ? ",\n           " : ", ";
    text += std::to_string(choices[i]);
  }
  return text + "]\n";
}

std::string switches_text(const std::vector<core::Switch>& switches) {
  std::string text = "switches = [";
  for (const core::Switch& each : switches) {
    text += fmt::format("\n  {{ thread = {}, point = {}, {}to = {} }},",
                        static_cast<std::uint32_t>(each.from), toml_count(each.point),
                        each.wait == 0 ? "" : fmt::format("wait = {}, ", each.wait),
                        static_cast<std::uint32_t>(each.to));
  }
  return text + (switches.empty() ? "]\n" : "\n]\n");
}

std::string scenario_text(const Scenario& scenario, bool locations) {
  const core::Schedule& schedule = scenario.schedule;
  std::string text = fmt::format("format = 1\ndevice = {}\ntiming = \"{}\"\nseed = {}\n",
                                 toml_string(scenario.device), core::name_of(schedule.timing),
                                 toml_count(schedule.seed));
  if (schedule.scripted && schedule.timing == core::Timing::kRandom) {
    text += choices_text(schedule.choices);
  }
  const bool turns = schedule.threads == core::ThreadMode::kTurns;
  if (turns || scenario.names_threads) {
    text += fmt::format("threads = \"{}\"\n", core::name_of(schedule.threads));
  }
  if (turns && schedule.switches) text += switches_text(*schedule.switches);
  if (scenario.device_clock) text += fmt::format("device_clock = {}\n", *scenario.device_clock);
  if (scenario.wall_timeouts) text += "wall_timeouts = true\n";
  if (scenario.flush_when_stuck) text += "flush_when_stuck = true\n";
  if (scenario.polled_flags) text += "polled_flags = true\n";
  if (const auto names = scenario.checks.without(ledger::Checks::by_default()).names();
      !names.empty()) {
    text += fmt::format("checks = [\"{}\"]\n", fmt::join(names, "\", \""));
  }
  for (const Rule& rule : scenario.rules) {
    text += fmt::format("\n[[rule]]\n{}\n", rule_text(rule, "\n"));
    if (locations) text += fmt::format("location = {}\n", toml_string(rule.location));
  }
  return text;
}

}  // namespace

std::string to_toml(const Scenario& scenario) { return scenario_text(scenario, false); }

std::string to_toml_with_locations(const Scenario& scenario) {
  return scenario_text(scenario, true);
}

std::string describe(const Rule& rule) { return rule_text(rule, ", "); }

}  // namespace mockdriver::scenario
