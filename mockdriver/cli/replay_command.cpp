#include <fmt/core.h>

#include <algorithm>

#include "mockdriver/cli/commands.h"
#include "mockdriver/cli/debugger.h"
#include "mockdriver/cli/outputs.h"
#include "mockdriver/cli/program_runner.h"
#include "mockdriver/cli/settings.h"
#include "mockdriver/cli/timeline_outputs.h"
#include "mockdriver/scenario/profile.h"
#include "mockdriver/search/departure.h"

namespace mockdriver::cli {
namespace {

Job replay_job(const Arguments& arguments) {
  Job job = job_from(arguments);
  job.scenario = scenario::load_scenario(arguments.operands().front());
  scenario::load_profile(job.scenario.device);
  job.trace = true;
  if (const auto& recording = job.scenario.recording) {
    job.heap_leaks = job.heap_leaks || recording->heap_leaks;
    if (recording->adapter && !job.adapter) use_adapter(job, *recording->adapter);
    if (!job.timeout_seconds) job.timeout_seconds = recording->timeout_seconds;
  }
  return job;
}

void note_departure(const scenario::Recording& recording, const search::Trial& trial,
                    const report::Outcome& outcome, const report::TextStyle& style,
                    report::Report& report) {
  const auto departure = search::first_departure(recording, trial.processes);
  if (!departure) {
    report.notes.emplace_back("every call was made as recorded");
    return;
  }
  report.replay->departure = departure->text;
  std::string text = "the run departs from the recording: " + departure->text;
  if (departure->stack != ledger::StackId::kNone) {
    const ledger::Snapshot& snapshot = outcome.processes.at(departure->process).snapshot;
    const report::Stack stack = report::symbolise(report::raw_stack(snapshot, departure->stack));
    text +=
        "\n  called at:\n" + report::to_text(stack, {.full = style.full, .folder = style.folder});
    text.pop_back();
  }
  report.notes.push_back(std::move(text));
}

void note_failures(const scenario::Recording& recording, const search::Trial& trial,
                   report::Report& report) {
  std::string missing;
  for (const std::string& failure : recording.failures) {
    const bool occurred =
        std::ranges::count(trial.symptoms, failure, &search::Symptom::name) != 0 ||
        std::ranges::any_of(report.all_findings(), [&](const report::Finding* finding) {
          return name_in_recording(*finding) == failure;
        });
    if (!occurred) missing += (missing.empty() ? "" : ", ") + failure;
  }
  if (recording.failures.empty()) return;
  report.replay->reproduced = missing.empty();
  report.notes.push_back(missing.empty() ? "the recorded failure occurred again"
                                         : "the recorded failure did not occur: " + missing);
}

int replay_run(const Arguments& arguments) {
  const Job job = replay_job(arguments);
  const report::Policy policy = policy_from(arguments);
  prepare_outputs(arguments);

  const report::Outcome outcome = run_job(job);
  report::Report report = report::judge(outcome, policy);
  report.repeat = repeat_command(arguments);
  if (!job.scenario.recording) {
    report.notes.emplace_back(
        "the file has no [replay] table, so there is nothing to compare with");
  } else if (outcome.ending != report::Outcome::Ending::kNotStarted) {
    const search::Trial trial = trial_of(outcome, report);
    report.replay.emplace();
    note_departure(*job.scenario.recording, trial, outcome, style_from(arguments), report);
    note_failures(*job.scenario.recording, trial, report);
  }
  return publish_and_debug(job, outcome, report, arguments);
}

}  // namespace

Command replay_command() {
  return {.name = "replay",
          .synopsis = "FILE [OPTIONS] -- PROGRAM [ARGS...]",
          .summary = "Repeat a run that explore or sweep saved",
          .description =
              "It runs as `run --scenario FILE` does, then says whether the recorded failure "
              "occurred and where the program's calls first depart from the recorded ones.",
          .options = job_options() + policy_options() + output_options() + timeline_options() +
                     debugger_options(),
          .least_operands = 1,
          .most_operands = 1,
          .takes_program = true,
          .run = replay_run};
}

}  // namespace mockdriver::cli
