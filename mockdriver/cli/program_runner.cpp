#include "mockdriver/cli/program_runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <csignal>

#include "mockdriver/report/raw_finding.h"
#include "mockdriver/report/words.h"

namespace mockdriver::cli {
namespace {

using search::Symptom;
using Ending = report::Outcome::Ending;

constexpr double kFirstRunSeconds = 600;
constexpr double kLeastTimeoutSeconds = 10;
constexpr double kTimeoutFactor = 20;
/// Many searches end within so many runs, and starting a server costs more than one.
constexpr std::size_t kRunsBeforeForking = 3;
constexpr std::size_t kKeptOutput = 4096;
/// In place of the file and line of a rule that the search made.
constexpr std::string_view kAddedRule = "(the search)";

bool blames_added_rule(const report::Finding& finding) {
  return std::ranges::count(finding.facts.fields[ledger::field::kHeldBy], kAddedRule) != 0;
}

/// A shell that wraps the program turns its crash into an exit status.
bool is_crash_status(int status) {
  const int signal = status - 128;
  return signal == SIGSEGV || signal == SIGABRT || signal == SIGBUS || signal == SIGFPE ||
         signal == SIGILL;
}

Symptom ending_symptom(const report::Report& report) {
  Symptom symptom{.type = Symptom::Type::kExit,
                  .name = fmt::format("exit {}", report.program_exit)};
  if (report.ending == Ending::kTimedOut) {
    symptom = {.type = Symptom::Type::kTimeout, .name = "timeout"};
  } else if (report.ending == Ending::kSignalled || is_crash_status(report.program_exit)) {
    symptom = {.type = Symptom::Type::kSignal,
               .name = "signal " + os::signal_name(report.program_exit - 128)};
  }
  symptom.key = symptom.name;
  for (const report::Finding* finding : report.all_findings()) {
    if (!finding->is_ending() || symptom.type == Symptom::Type::kExit) continue;
    symptom.blames_rule = symptom.blames_rule || blames_added_rule(*finding);
    symptom.expected = symptom.expected || finding->expected;
    // A crash that --known warn accepts is a way of giving up like any other.
    if (finding->known && !finding->is_error()) symptom.type = Symptom::Type::kExit;
  }
  return symptom;
}

void keep_tail(std::string& text) {
  if (text.size() > kKeptOutput) text = text.substr(text.size() - kKeptOutput);
}

}  // namespace

const JudgedRun& judged_run(const std::any& evidence) {
  return *std::any_cast<const std::shared_ptr<const JudgedRun>&>(evidence);
}

std::string name_in_recording(const report::Finding& finding) {
  return fmt::format("{} {}", ledger::name_of(finding.kind()), finding.id);
}

search::Trial trial_of(const report::Outcome& outcome, const report::Report& report) {
  search::Trial trial{.output_hash = report::hash_of(outcome.standard_output)};
  for (const report::Finding* const each : report.all_findings()) {
    const report::Finding& finding = *each;
    // How the run ended is a symptom of its own.
    if (!(finding.fails || finding.expected) || finding.excuse != report::Excuse::kNone ||
        finding.kind() == ledger::FindingKind::kUnmatchedRule ||
        (finding.is_ending() && report.program_exit != 0)) {
      continue;
    }
    trial.symptoms.push_back({.name = name_in_recording(finding),
                              .key = key_of(finding),
                              .kind = finding.kind(),
                              .blames_rule = blames_added_rule(finding),
                              .expected = finding.expected});
  }
  if (report.program_exit != 0) trial.symptoms.push_back(ending_symptom(report));
  for (const report::Process& process : outcome.processes) {
    trial.processes.push_back(search::history_of(process.snapshot));
    for (const auto& [index, times] : process.snapshot.rules_fired) {
      if (times != 0) trial.rules_fired.insert(index);
    }
  }
  return trial;
}

ProgramRunner::ProgramRunner(Job job, report::Policy policy, bool forks)
    : job_(std::move(job)), policy_(std::move(policy)), forks_(forks) {
  job_.capture = true;
}

Job ProgramRunner::job_for(const scenario::Scenario& scenario, search::Trace trace) const {
  Job job = job_;
  job.scenario = scenario;
  job.trace = trace != search::Trace::kOff;
  job.timeout_seconds = job_.timeout_seconds.value_or(kFirstRunSeconds);
  for (scenario::Rule& rule : job.scenario.rules) {
    if (rule.location.empty()) rule.location = kAddedRule;
  }
  return job;
}

search::Trial ProgramRunner::operator()(const scenario::Scenario& scenario, search::Trace trace) {
  const Job job = job_for(scenario, trace);
  if (++runs_ <= kRunsBeforeForking || !forked_) return run_afresh(job);
  Job copy = job;
  copy.trace = trace == search::Trace::kOn;
  std::optional<report::Outcome> outcome = forked_->run(copy);
  if (!outcome) return run_afresh(job);
  if (search::Trial trial = judge(std::move(copy), std::move(*outcome)); !trial.failure())
    return trial;
  search::Trial fresh = run_afresh(job);
  if (!fresh.failure()) forked_->give_up("failed as a copy, and then passed afresh");
  return fresh;
}

std::string ProgramRunner::fork_obstacle() const {
  return forked_ && runs_ > kRunsBeforeForking ? forked_->obstacle() : "";
}

search::Trial ProgramRunner::run_afresh(Job job) {
  report::Outcome outcome = run_job(job);
  if (outcome.ending == Ending::kInterrupted) throw search::Interrupted();
  if (!outcome.turns_obstacle.empty() && job_.may_run_freely)
    throw TurnsRefused(outcome.turns_obstacle);
  if (!job_.timeout_seconds) {
    job_.timeout_seconds =
        std::max(kLeastTimeoutSeconds, std::ceil(kTimeoutFactor * outcome.seconds));
  }
  // The first run is made alone.
  if (forks_ && !forked_)
    forked_.emplace(job_for(job.scenario, search::Trace::kOn), outcome, job_.scenario.rules.size());
  return judge(std::move(job), std::move(outcome));
}

search::Trial ProgramRunner::judge(Job job, report::Outcome outcome) const {
  const auto run = std::make_shared<JudgedRun>(JudgedRun{std::move(outcome), {}, std::move(job)});
  // Only the user's own rules, which come first, must fire.
  run->outcome.rules.resize(std::min(run->job.scenario.rules.size(), job_.scenario.rules.size()));
  run->report = report::judge(run->outcome, policy_);

  search::Trial trial = trial_of(run->outcome, run->report);
  const bool unexplained = trial.symptoms.empty() || run->outcome.status == report::kOwnErrorStatus;
  if (run->outcome.ending == Ending::kNotStarted || (unexplained && !run->report.errors.empty())) {
    throw UnusableRun(run);
  }
  keep_tail(run->outcome.standard_output);
  keep_tail(run->outcome.standard_error);
  if (!run->job.trace) run->outcome.processes = {};
  trial.evidence = std::shared_ptr<const JudgedRun>(run);
  return trial;
}

}  // namespace mockdriver::cli
