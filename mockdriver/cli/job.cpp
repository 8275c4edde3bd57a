#include "mockdriver/cli/job.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstring>

#include "mockdriver/cli/command.h"
#include "mockdriver/cli/environment.h"
#include "mockdriver/cli/real_devices.h"
#include "mockdriver/cli/run_folder.h"
#include "mockdriver/cli/sycl_adapters.h"
#include "mockdriver/ledger/stop_point.h"
#include "mockdriver/os/files.h"
#include "mockdriver/os/fork_server.h"
#include "mockdriver/report/last_moments.h"
#include "mockdriver/report/report.h"
#include "mockdriver/report/words.h"
#include "mockdriver/scenario/real.h"

namespace mockdriver::cli {
namespace {

using report::Outcome;

constexpr std::size_t kMostCapturedBytes = std::size_t{16} << 20U;
constexpr const char* kOutputFile = "/stdout";
constexpr const char* kErrorFile = "/stderr";

os::Environment environment_of(const Job& job, const RunFolder& folder) {
  os::Environment environment;
  // Our own options must not reach the driver twice, nor a mockdriver that the program runs.
  for (const Command& command : commands()) {
    for (const Option& option : command.options) environment[variable_of(option)] = std::nullopt;
  }
  for (auto& [name, value] : driver_environment(job.real)) environment[name] = std::move(value);
  const bool turns = job.scenario.schedule.threads == core::ThreadMode::kTurns;
  for (auto& [name, value] : preload_environment({.heap = job.heap_leaks, .turns = turns})) {
    environment[name] = std::move(value);
  }

  scenario::Scenario copy = job.scenario;
  copy.device = absolute_device(copy.device);
  // A file's name need not be the UTF-8 that TOML requires.
  for (scenario::Rule& rule : copy.rules) rule.location = report::printable(rule.location);
  environment[scenario::kScenarioVariable] =
      folder.write_scenario(scenario::to_toml_with_locations(copy));
  environment[ledger::kDirectoryVariable] = folder.own();
  environment[ledger::kOpenDirectoryVariable] = folder.open();
  environment[scenario::kTraceVariable] =
      job.trace ? std::optional<std::string>("1") : std::nullopt;
  environment[os::fork_server::kVariable] = environment[ledger::kStopVariable] = std::nullopt;
  for (const auto& [name, value] : job.environment) environment[name] = value;
  return environment;
}

void set_ending(const os::ChildResult& child, const Job& job, Outcome& outcome) {
  const auto set = [&](Outcome::Ending ending, int status, std::string text) {
    outcome.ending = ending;
    outcome.status = status;
    outcome.ending_text = std::move(text);
  };
  using Ending = os::ChildResult::Ending;
  switch (child.ending) {
    case Ending::kExited:
      return set(Outcome::Ending::kExited, child.code,
                 child.code == 0 ? "" : fmt::format("exited with status {}", child.code));
    case Ending::kSignalled:
      return set(Outcome::Ending::kSignalled, 128 + child.code,
                 "was killed by " + os::signal_name(child.code));
    case Ending::kTimedOut:
      return set(Outcome::Ending::kTimedOut, report::kTimeoutStatus,
                 fmt::format("timed out after {:g} s", job.timeout_seconds.value_or(0)));
    case Ending::kInterrupted:
      return set(Outcome::Ending::kInterrupted, 128 + child.code,
                 "was interrupted by " + os::signal_name(child.code));
    case Ending::kNotStarted:
      return set(Outcome::Ending::kNotStarted, child.code == ENOENT ? 127 : 126,
                 fmt::format("cannot be run: {}", std::strerror(child.code)));
  }
}

/// The last process with this pid: any before it went on through exec.
report::Process* process_with(int pid, Outcome& outcome) {
  const auto found = std::find_if(
      outcome.processes.rbegin(), outcome.processes.rend(),
      [&](const report::Process& process) { return process.snapshot.summary.pid == pid; });
  return found == outcome.processes.rend() ? nullptr : &*found;
}

/// Adds what only the parent knows about how processes ended.
void settle_processes(const os::ChildResult& child, const Job& job, Outcome& outcome) {
  if (report::Process* main = process_with(child.pid, outcome)) {
    main->exit = outcome.status;
    // Also where a handler of the program's own took the signal first.
    main->dump.signal = report::fatal_signal_of(outcome.ending, outcome.status);
    // The driver ended it, and the finding that says why decides the verdict.
    if (main->snapshot.summary.deadlocked != 0 && outcome.ending == Outcome::Ending::kExited) {
      outcome.status = 0;
      outcome.ending_text.clear();
      outcome.notes.emplace_back("the program could not go on after the deadlock, and was ended");
    }
    if (outcome.ending != Outcome::Ending::kExited) main->snapshot.summary.exited = 0;
  }
  const std::string fate = fmt::format(
      "was still running {:g} s after the program ended, and was killed", job.linger_seconds);
  for (const os::ChildResult::Straggler& straggler : child.stragglers) {
    if (report::Process* process = process_with(straggler.pid, outcome)) {
      process->snapshot.summary.exited = 0;
      outcome.errors.push_back(
          fmt::format("{} {}, so its ledger is incomplete; wait for it, or raise --linger",
                      report::shell_line(process->snapshot.argv), fate));
    } else {
      outcome.notes.push_back(fmt::format("{} {}", report::shell_word(straggler.name), fate));
    }
  }
}

}  // namespace

std::vector<report::RuleLabel> rule_labels(const scenario::Scenario& scenario) {
  std::vector<report::RuleLabel> labels;
  labels.reserve(scenario.rules.size());
  for (const scenario::Rule& rule : scenario.rules) {
    labels.push_back({rule.location, scenario::describe(rule)});
  }
  return labels;
}

void use_adapter(Job& job, scenario::Adapter adapter) {
  job.adapter = adapter;
  job.environment.merge(adapter_environment(adapter, job.argv.front()));
}

os::ChildRequest request_for(const Job& job, const RunFolder& folder) {
  return {.argv = job.argv,
          .environment = environment_of(job, folder),
          .stdout_path = job.capture ? folder.own() + kOutputFile : "",
          .stderr_path = job.capture ? folder.own() + kErrorFile : "",
          .fixed_addresses = true,
          .timeout_seconds = job.timeout_seconds,
          .at_timeout = [&] { folder.collect_stacks(); },
          .linger_seconds = job.linger_seconds,
          .stop = job.stop,
          .scratch_folder = folder.top()};
}

Outcome outcome_of(const Job& job, const RunFolder& folder, const os::ChildResult& child) {
  Outcome outcome{
      .command = job.argv, .seed = job.scenario.schedule.seed, .rules = rule_labels(job.scenario)};
  set_ending(child, job, outcome);
  if (outcome.ending == Outcome::Ending::kNotStarted && job.real == "" &&
      std::ranges::count(job.argv, "--") != 0) {
    outcome.notes.push_back("to name a device, write " +
                            report::shell_word("--real=" + job.argv[0]));
  }
  if (folder.is_intact()) {
    report::read_ledgers(folder.all(), job.heap_leaks, outcome);
  } else {
    outcome.errors.emplace_back("the run's temporary folder was emptied, and its ledgers are lost");
  }
  settle_processes(child, job, outcome);
  if (job.capture) {
    outcome.standard_output =
        os::try_read_file(folder.own() + kOutputFile, kMostCapturedBytes).value_or("");
    outcome.standard_error =
        os::try_read_file(folder.own() + kErrorFile, kMostCapturedBytes).value_or("");
  }
  return outcome;
}

Outcome run_job(const Job& job) {
  if (job.real) scenario::check_for_real(job.scenario);
  const RunFolder folder;
  const os::ChildRequest request = request_for(job, folder);
  const auto start = std::chrono::steady_clock::now();
  const os::ChildResult child = os::run_child(request);
  const std::chrono::duration<double> length = std::chrono::steady_clock::now() - start;
  Outcome outcome = outcome_of(job, folder, child);
  outcome.seconds = length.count();
  return outcome;
}

}  // namespace mockdriver::cli
