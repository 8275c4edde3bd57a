#pragma once

// The user's program, as the runner of a search.

#include <memory>
#include <optional>
#include <stdexcept>

#include "mockdriver/cli/job.h"
#include "mockdriver/report/judge.h"
#include "mockdriver/search/trial.h"

namespace mockdriver::cli {

/// What each Trial::evidence holds. A run with no trace keeps no ledgers.
struct JudgedRun {
  report::Outcome outcome;
  report::Report report;
  Job job;
};
const JudgedRun& judged_run(const std::any& evidence);

/// The program could not be started, or the record of a run is incomplete.
struct UnusableRun : std::runtime_error {
  explicit UnusableRun(std::shared_ptr<const JudgedRun> unusable)
      : std::runtime_error("a run could not be judged"), run(std::move(unusable)) {}

  std::shared_ptr<const JudgedRun> run;
};

/// Unlike report::key_of, it is the same after a rebuild.
std::string name_in_recording(const report::Finding& finding);

search::Trial trial_of(const report::Outcome& outcome, const report::Report& report);

/// Unless `job` has a timeout, the first run decides that of the others. Throws UnusableRun and
/// search::Interrupted.
search::Runner program_runner(Job job, report::Policy policy);

/// Thrown for a job that may run freely, with the reason why it has to.
struct TurnsRefused : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace mockdriver::cli
