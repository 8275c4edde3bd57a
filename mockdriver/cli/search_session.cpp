#include "mockdriver/cli/search_session.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "mockdriver/cli/environment.h"
#include "mockdriver/cli/outputs.h"
#include "mockdriver/cli/settings.h"
#include "mockdriver/cli/timeline_outputs.h"
#include "mockdriver/os/files.h"
#include "mockdriver/os/host.h"
#include "mockdriver/os/threads.h"
#include "mockdriver/report/words.h"
#include "mockdriver/search/departure.h"

namespace mockdriver::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::uint64_t kMostJobs = 1024;
constexpr std::size_t kExcerptLines = 6;
constexpr std::size_t kExcerptWidth = 300;
constexpr auto kProgressInterval = std::chrono::milliseconds(100);

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

std::size_t jobs_from(const Arguments& arguments) {
  return arguments.number("jobs", 1, kMostJobs).value_or(os::usable_processors());
}

/// Most of a sweep's runs fail, and would have to be made twice.
bool may_fork(const Arguments& arguments) {
  return std::ranges::count(arguments.command().options, "no-fork", &Option::name) != 0 &&
         !arguments.has("no-fork");
}

Job search_job(const Arguments& arguments, bool can_take_turns) {
  Job job = job_from(arguments);
  job.scenario.recording.reset();
  if (!std::getenv(scenario::kKernelThreadsVariable)) {
    job.environment[scenario::kKernelThreadsVariable] =
        std::to_string(std::max<std::size_t>(os::usable_processors() / jobs_from(arguments), 1));
  }
  if (std::exchange(job.scenario.names_threads, true) || job.real || !can_take_turns) return job;
  try {
    preload_environment({.turns = true});
  } catch (const std::runtime_error& error) {
    throw TurnsRefused(error.what());
  }
  job.scenario.schedule.threads = core::ThreadMode::kTurns;
  job.may_run_freely = true;
  return job;
}

search::Shard shard_from(const Arguments& arguments) {
  const auto text = arguments.value("shard");
  if (!text) return {};
  return arguments.blaming("shard", [&] { return search::parse_shard(*text); });
}

std::string as_comment(std::string_view text) {
  const std::string safe = report::printable(text);
  std::string comment;
  for (const std::string_view line : report::lines_of(safe)) comment += fmt::format("# {}\n", line);
  return comment;
}

/// The scenario that a file at `path` must hold for `trial` to pass `run`'s own checks.
scenario::Scenario scenario_to_save(const search::Trial& trial, const std::string& path) {
  scenario::Scenario scenario = trial.scenario;
  // Only from the end, since a rule's place seeds its probability.
  while (!scenario.rules.empty() && scenario.rules.back().location.empty() &&
         !trial.rules_fired.contains(scenario.rules.size() - 1)) {
    scenario.rules.pop_back();
  }
  if (const std::filesystem::path device = absolute_device(scenario.device); device.is_absolute()) {
    const auto folder = std::filesystem::path(os::absolute_path(path)).parent_path();
    scenario.device = "." / std::filesystem::proximate(device, folder);
  }
  return scenario;
}

}  // namespace

Options search_options() {
  const Options own = {
      {"save", "FILE",
       "Where to write the replay file of a failing run (default: mockdriver-HASH.toml)"},
      {"jobs", "N", "How many runs to make at once (default: one for each processor)"},
      {"time-budget", "SECONDS", "Start no more runs after this long"},
      {"shard", "I/N", "Do only the Ith of N parts of the search, counting from 1"},
  };
  return own + scenario_options() + job_options() + policy_options() + output_options() +
         timeline_options();
}

SearchSession::SearchSession(const Arguments& arguments, std::string obstacle)
    : arguments_(arguments),
      turns_obstacle_(std::move(obstacle)),
      job_(search_job(arguments, turns_obstacle_.empty())),
      policy_(policy_from(arguments)),
      style_(style_from(arguments)),
      shard_(shard_from(arguments)),
      runner_(job_, policy_, may_fork(arguments)),
      workers_(std::ref(runner_), worker_options()) {
  prepare_outputs(arguments);
}

search::Workers::Options SearchSession::worker_options() {
  search::Workers::Options options;
  options.jobs = jobs_from(arguments_);
  options.out_of_time = [this, budget = arguments_.seconds("time-budget")] {
    return os::interrupt_signal() != 0 || (budget && seconds_since(start_) >= *budget);
  };
  if (os::stderr_is_terminal() && !style_.quiet) {
    options.progress = [this](std::string_view stage, std::size_t done, std::size_t total) {
      show_progress(stage, done, total);
    };
  }
  return options;
}

int SearchSession::conduct(const Arguments& arguments,
                           const std::function<int(SearchSession&)>& search) {
  // A search crashes the program on purpose, and often.
  os::forbid_core_dumps();
  try {
    return SearchSession(arguments, {}).search_once(search);
  } catch (const TurnsRefused& refused) {
    return SearchSession(arguments, refused.what()).search_once(search);
  }
}

int SearchSession::search_once(const std::function<int(SearchSession&)>& search) {
  try {
    return search(*this);
  } catch (const UnusableRun& unusable) {
    const JudgedRun& run = *unusable.run;
    return finish(report::to_text(run.report, style_), run.report, run);
  } catch (const search::Interrupted&) {
    // Before it had a first run to report on.
    const int signal = os::interrupt_signal();
    report::Report report{.exit = 128 + signal,
                          .program_exit = 128 + signal,
                          .ending = report::Outcome::Ending::kInterrupted,
                          .ending_text = "was interrupted by " + os::signal_name(signal),
                          .command = job_.argv,
                          .repeat = repeat_command(arguments_),
                          .notes = {"the search has no results"}};
    return finish(report::to_text(report, style_), report, {.report = report, .job = job_});
  }
}

std::string_view SearchSession::early_end() {
  return os::interrupt_signal() != 0 ? "it was interrupted" : "the time budget ran out";
}

int SearchSession::exit_status(bool failed) const {
  if (os::interrupt_signal() != 0) return 128 + os::interrupt_signal();
  return failed ? policy_.error_exit_code : 0;
}

void SearchSession::show_progress(std::string_view stage, std::size_t done, std::size_t total) {
  if (Clock::now() - shown_ < kProgressInterval) return;
  shown_ = Clock::now();
  progress_shown_ = true;
  tell(fmt::format("\rmockdriver: {}: {} of {} ({} in {:.0f} s)\x1b[K", stage, done, total,
                   report::counted(workers_.runs(), "run"), seconds_since(start_)));
}

void SearchSession::clear_progress() {
  if (std::exchange(progress_shown_, false)) tell("\r\x1b[K");
}

std::string SearchSession::command_line(std::vector<std::string> verb,
                                        const std::vector<std::string_view>& more) const {
  std::vector<std::string_view> shared = {"adapter", "fail-on", "known", "suppress",
                                          "no-default-suppressions"};
  shared.insert(shared.end(), more.begin(), more.end());
  verb.insert(verb.begin(), "mockdriver");
  for (const std::string_view option : shared) {
    for (const std::string& value : arguments_.values(option)) {
      verb.push_back("--" + std::string(option));
      if (!value.empty()) verb.push_back(value);
    }
  }
  // `run` would not take turns by itself, and a replay file says whether to.
  if (job_.may_run_freely && std::ranges::count(more, "threads") != 0) {
    verb.insert(verb.end(), {"--threads", "turns"});
  }
  if (job_.real) verb.push_back(job_.real->empty() ? "--real" : "--real=" + *job_.real);
  verb.emplace_back("--");
  verb.insert(verb.end(), job_.argv.begin(), job_.argv.end());
  return with_variables(verb);
}

std::string SearchSession::save(const search::Trial& trial, std::string_view description,
                                bool expected, report::Report& report) const {
  const std::optional<std::string> named = arguments_.value("save");
  if (expected && !named) return {};
  scenario::Recording recording{.heap_leaks = job_.heap_leaks,
                                .adapter = job_.adapter,
                                .processes = search::record_calls(trial.processes)};
  for (auto& process : recording.processes) process.program = report::printable(process.program);
  for (const search::Symptom& symptom : trial.symptoms) recording.failures.push_back(symptom.name);
  if (trial.shows(search::Symptom::Type::kTimeout)) {
    recording.timeout_seconds = judged_run(trial.evidence).job.timeout_seconds;
  }
  const std::string text =
      fmt::format("{}#\n{}\n{}\n{}", as_comment(description),
                  as_comment("Repeat it with: " + command_line({"replay", "FILE"})),
                  to_toml(scenario_to_save(trial, named.value_or("unnamed"))), to_toml(recording));
  // Named by its contents, it cannot replace another failure.
  std::string path =
      named.value_or(fmt::format("mockdriver-{:08x}.toml", report::hash_of(text) >> 32U));
  try {
    os::write_file(path, text);
  } catch (const std::runtime_error& error) {
    report.errors.push_back(fmt::format("the failing run was not saved: {}", error.what()));
    return {};
  }
  return path;
}

int SearchSession::finish(std::string_view text, report::Report report, const JudgedRun& shown) {
  clear_progress();
  if (!turns_obstacle_.empty()) {
    report.notes.push_back("threads ran freely, and their orders were not searched: " +
                           turns_obstacle_);
    tell(report::note_text(report.notes.back(), style_));
  }
  tell(text);
  if (arguments_.has("shard")) report.shard = {shard_.index + 1, shard_.count};
  if (os::interrupt_signal() != 0) report.ending = report::Outcome::Ending::kInterrupted;
  write_outputs(report, arguments_);
  report::Report of_shown = shown.report;
  of_shown.exit = report.exit;
  of_shown.repeat = report.repeat;
  of_shown.notes = report.notes;
  of_shown.sweep = report.sweep;
  write_timelines(&shown.job.scenario, shown.outcome, of_shown, arguments_);
  if (os::interrupt_signal() != 0) os::die_of(os::interrupt_signal());
  return report.exit;
}

std::string output_excerpt(std::string_view heading, std::string_view output) {
  if (output.empty()) return {};
  const std::vector<std::string_view> lines = report::lines_of(output);
  std::string text = fmt::format("{}\n", heading);
  for (std::size_t i = lines.size() - std::min(lines.size(), kExcerptLines); i < lines.size();
       ++i) {
    text += fmt::format("  | {}\n", report::printable(lines[i].substr(0, kExcerptWidth)));
  }
  return text;
}

}  // namespace mockdriver::cli
