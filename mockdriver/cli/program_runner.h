#pragma once

// The user's program, as the runner of a search.

#include <atomic>
#include <memory>
#include <optional>
#include <stdexcept>

#include "mockdriver/cli/forked_runs.h"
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

/// A search::Runner. Unless `job` has a timeout, the first run decides that of the others.
class ProgramRunner {
 public:
  /// With `forks`, runs after the first few are forked where that is possible.
  ProgramRunner(Job job, report::Policy policy, bool forks);

  /// Throws UnusableRun and search::Interrupted.
  search::Trial operator()(const scenario::Scenario& scenario, search::Trace trace);
  /// Why runs that should have been forked were not, in words that follow "it"; or empty.
  [[nodiscard]] std::string fork_obstacle() const;

 private:
  [[nodiscard]] Job job_for(const scenario::Scenario& scenario, search::Trace trace) const;
  search::Trial run_afresh(Job job);
  [[nodiscard]] search::Trial judge(Job job, report::Outcome outcome) const;

  Job job_;
  report::Policy policy_;
  bool forks_;
  std::atomic<std::size_t> runs_ = 0;
  std::optional<ForkedRuns> forked_;
};

/// Thrown for a job that may run freely, with the reason why it has to.
struct TurnsRefused : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace mockdriver::cli
