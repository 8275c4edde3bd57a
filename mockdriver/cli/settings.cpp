#include "mockdriver/cli/settings.h"

#include <fmt/core.h>

#include <algorithm>

#include "mockdriver/cli/known_bugs.h"
#include "mockdriver/cli/real_devices.h"
#include "mockdriver/cli/suppression_file.h"
#include "mockdriver/cli/sycl_adapters.h"
#include "mockdriver/os/files.h"
#include "mockdriver/report/rule_pattern.h"
#include "mockdriver/scenario/profile.h"

namespace mockdriver::cli {
namespace {

using Form = Option::Form;

std::vector<std::string> strings_of(scenario::Names names) { return {names.begin(), names.end()}; }

/// The words that --fail-on takes: the kinds, then these.
constexpr std::array<std::string_view, 3> kFailOnGroups = {"none", "errors", "all"};

std::vector<std::string_view> fail_on_words() {
  std::vector<std::string_view> words(ledger::kFindingKindNames.begin(),
                                      ledger::kFindingKindNames.end());
  words.insert(words.end(), kFailOnGroups.begin(), kFailOnGroups.end());
  return words;
}

report::FailOn parse_fail_on(const std::vector<std::string>& given) {
  const std::vector<std::string_view> words = fail_on_words();
  report::FailOn fail_on{.errors = false};
  bool none = false;
  for (const std::string& name : given) {
    if (report::names_rules(name)) {
      fail_on.rules.push_back(rule_pattern(name));
      continue;
    }
    const std::string_view word = words[scenario::choose("kind of finding", name, words)];
    if (const auto kind = ledger::finding_kind_named(word)) fail_on.kinds.insert(*kind);
    none = none || word == "none";
    fail_on.errors = fail_on.errors || word == "errors" || word == "all";
    fail_on.warnings = fail_on.warnings || word == "all";
  }
  if (none && (fail_on.errors || !fail_on.kinds.empty() || !fail_on.rules.empty())) {
    throw UsageError("'none' cannot go with anything else");
  }
  return fail_on;
}

report::Expectation parse_expectation(const std::string& text) {
  const std::size_t colon = std::min(text.find(':'), text.size());
  return {kind_or_rules(text.substr(0, colon)), text.substr(std::min(colon + 1, text.size()))};
}

constexpr std::array<std::string_view, 2> kKnownNames = {"error", "warn"};

report::Known known_from(const Arguments& arguments) {
  return static_cast<report::Known>(arguments.blaming("known", [&] {
    return scenario::choose("treatment", arguments.value("known").value_or("error"), kKnownNames);
  }));
}

void refuse_heap_check_under_tool(const Arguments& arguments) {
  const std::string program = os::file_name(arguments.program().front());
  for (const std::string_view tool : {"gdb", "gdb-oneapi", "lldb", "rr", "strace", "valgrind"}) {
    if (program != tool) continue;
    arguments.refuse("heap-leaks", fmt::format("LeakSanitizer cannot run under {}", tool));
  }
}

}  // namespace

Options scenario_options() {
  return {
      {"scenario", "FILE", "Rules for timing and faults. The next seven options override it"},
      {"device", "NAME|FILE", "The device to impersonate (default: arc-a770)", Form::kSingle,
       scenario::builtin_profile_names()},
      {"timing", "POLICY",
       "When commands complete: instant, lazy, timed (the default), random or manual",
       Form::kSingle, strings_of(core::kTimingNames)},
      {"threads", "MODE",
       "free, or turns: one thread at a time, on virtual time, in an order that repeats "
       "(default: free, but turns for a search)",
       Form::kSingle, strings_of(core::kThreadModeNames)},
      {"seed", "N", "The seed of every random choice (default: 0)"},
      {"checks", "LIST|all",
       "Also make these checks, which cost time: host_access, kernel_race, uninitialized, "
       "heap_growth",
       Form::kRepeated, strings_of(ledger::Checks::all().names())},
      {"polled-flags", "", "The host waits for work by polling flags of up to 8 bytes in memory"},
      {"wall-timeouts", "", "A wait that times out also lasts that long in wall time"},
  };
}

scenario::Scenario scenario_from(const Arguments& arguments) {
  const std::optional<std::string> path = arguments.value("scenario");
  scenario::Scenario scenario = path ? scenario::load_scenario(*path) : scenario::Scenario();
  if (const auto device = arguments.value("device")) {
    scenario.device =
        arguments.blaming("device", [&] { return scenario::locate_profile(*device); });
  }
  if (const auto timing = arguments.value("timing")) {
    scenario.schedule.timing = static_cast<core::Timing>(arguments.blaming(
        "timing", [&] { return scenario::choose("timing", *timing, core::kTimingNames); }));
  }
  if (const auto threads = arguments.value("threads")) {
    scenario.schedule.threads = static_cast<core::ThreadMode>(arguments.blaming("threads", [&] {
      return scenario::choose("thread mode", *threads, core::kThreadModeNames);
    }));
    scenario.names_threads = true;
  }
  if (const auto seed = arguments.number("seed")) scenario.schedule.seed = *seed;
  for (const std::string& name : arguments.list("checks")) {
    scenario.checks = scenario.checks.with(
        arguments.blaming("checks", [&] { return scenario::checks_named(name); }));
  }
  if (arguments.has("polled-flags")) scenario.polled_flags = true;
  if (arguments.has("wall-timeouts")) scenario.wall_timeouts = true;
  // One of the known bugs is a missing flush, which would otherwise still fail the program.
  if (known_from(arguments) == report::Known::kWarn) scenario.flush_when_stuck = true;
  scenario::load_profile(scenario.device);
  return scenario;
}

Options heap_options() {
  return {{"heap-leaks", "", "Also report lost host memory, by LeakSanitizer"}};
}

Options job_options() {
  return adapter_options() + real_options() + heap_options() +
         Options{
             {"timeout", "SECONDS", "End the program and all its children after this long"},
             {"linger", "SECONDS",
              "How long other processes may outlive the program before they are killed "
              "(default: 2)"},
         };
}

Job job_from(const Arguments& arguments) {
  Job job{.argv = arguments.program(),
          .scenario = scenario_from(arguments),
          .timeout_seconds = arguments.seconds("timeout"),
          .heap_leaks = arguments.has("heap-leaks")};
  job.real = real_device_from(arguments, job.scenario);
  if (const auto adapter = adapter_from(arguments)) use_adapter(job, *adapter);
  if (job.timeout_seconds == 0.0) arguments.refuse("timeout", "the limit must be above 0");
  job.linger_seconds = arguments.seconds("linger").value_or(job.linger_seconds);
  if (job.heap_leaks) refuse_heap_check_under_tool(arguments);
  return job;
}

Options policy_options() {
  return {
      {"fail-on", "KIND,...",
       "Which findings fail the run: kinds, rules, or errors (the default), all or none",
       Form::kRepeated, strings_of(fail_on_words())},
      {"error-exitcode", "N", "The exit status when a finding fails the run (default: 1)"},
      {"expect", "KIND|RULE[:FRAME]",
       "Pass only if this finding occurs, with a frame that matches the glob", Form::kRepeated,
       strings_of(ledger::kFindingKindNames)},
      {"known", "error|warn", "How to treat the known bugs of Intel's runtimes (default: error)",
       Form::kSingle, strings_of(kKnownNames)},
      {"suppress", "FILE", "Hide the findings that this file lists", Form::kRepeated},
      {"no-default-suppressions", "", "Also report the loaders' one-time heap leaks"},
  };
}

report::Policy policy_from(const Arguments& arguments) {
  report::Policy policy{.known_bugs = known_bugs(), .known = known_from(arguments)};
  if (const std::vector<std::string> names = arguments.list("fail-on"); !names.empty()) {
    policy.fail_on = arguments.blaming("fail-on", [&] { return parse_fail_on(names); });
  }
  policy.error_exit_code = static_cast<int>(arguments.number("error-exitcode", 1, 255).value_or(1));
  for (const std::string& text : arguments.values("expect")) {
    policy.expectations.push_back(
        arguments.blaming("expect", [&] { return parse_expectation(text); }));
  }
  if (arguments.has("no-default-suppressions")) policy.suppressions.clear();
  for (const std::string& path : arguments.values("suppress")) {
    for (report::Suppression& entry : load_suppressions(path)) {
      policy.suppressions.push_back(std::move(entry));
    }
  }
  return policy;
}

}  // namespace mockdriver::cli
