#pragma once

// Running one program under one scenario. report::judge turns the outcome into a report.

#include <optional>
#include <string>
#include <vector>

#include "mockdriver/cli/run_folder.h"
#include "mockdriver/os/child.h"
#include "mockdriver/report/outcome.h"
#include "mockdriver/scenario/scenario.h"

namespace mockdriver::cli {

struct Job {
  std::vector<std::string> argv;
  scenario::Scenario scenario;
  std::optional<double> timeout_seconds;
  double linger_seconds = 2;  ///< How long other processes may outlive the program.
  bool heap_leaks = false;
  bool may_run_freely = false;  ///< Its threads take turns only because a search does by default.
  std::optional<std::string> real;  ///< The real device to forward to; "" for any.
  std::optional<scenario::Adapter> adapter;
  bool trace = false;    ///< Fills each Snapshot::trace.
  bool capture = false;  ///< Gives the program no input, and keeps its output in the outcome.
  os::Environment environment;         ///< Applied last.
  const os::StopFlag* stop = nullptr;  ///< Once raised, the job ends as interrupted.
};

/// Sets `job.adapter`, and the variables that go with it.
void use_adapter(Job& job, scenario::Adapter adapter);

/// Safe on many threads at once. It leaves no file or process behind. After Ctrl-C, which
/// os::interrupt_signal() tells of, captured jobs end as interrupted. Throws if it cannot set the
/// run up.
report::Outcome run_job(const Job& job);

// Its two halves.
os::ChildRequest request_for(const Job& job, const RunFolder& folder);
report::Outcome outcome_of(const Job& job, const RunFolder& folder, const os::ChildResult& child);

std::vector<report::RuleLabel> rule_labels(const scenario::Scenario& scenario);

}  // namespace mockdriver::cli
