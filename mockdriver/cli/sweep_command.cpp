#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "mockdriver/cli/commands.h"
#include "mockdriver/cli/outputs.h"
#include "mockdriver/cli/sweep_report.h"
#include "mockdriver/report/words.h"
#include "mockdriver/scenario/rule_parser.h"

namespace mockdriver::cli {
namespace {

/// The responses that fail a sweep.
constexpr auto kFirstBadResponse = static_cast<std::size_t>(search::Response::kSwallowed);
constexpr auto kBadResponses = std::span(search::kResponseNames).subspan(kFirstBadResponse);

search::SweepOptions sweep_options_from(const Arguments& arguments) {
  search::SweepOptions options{.calls = arguments.values("call"),
                               .all = arguments.has("all"),
                               .nth = arguments.number("nth", 1),
                               .every_error = arguments.has("every-error"),
                               .real = arguments.has("real")};
  options.site_depth = arguments.number("site-depth").value_or(options.site_depth);
  for (const std::string& glob : options.calls) {
    arguments.blaming("call", [&] { return scenario::calls_matching(glob); });
  }
  return options;
}

std::set<search::Response> accepted_from(const Arguments& arguments) {
  std::set<search::Response> accepted;
  for (const std::string& name : arguments.list("accept")) {
    const std::size_t index = arguments.blaming(
        "accept", [&] { return scenario::choose("response", name, kBadResponses); });
    accepted.insert(static_cast<search::Response>(kFirstBadResponse + index));
  }
  return accepted;
}

void note_limits(const search::Sweep& sweep, report::Report& report) {
  const auto note = [&](std::string text) { report.notes.push_back(std::move(text)); };
  if (sweep.fault_free.failure()) {
    note(sweep.abandoned ? "the fault-free run did not end well, so no fault was injected"
                         : "what the fault-free run shows, above, is charged to no fault");
  }
  if (!sweep.output_repeats) {
    note(
        "the output differs from one fault-free run to the next, so swallowed failures count as "
        "handled");
  }
  if (std::ranges::any_of(sweep.fault_free.processes, &search::History::truncated)) {
    note("the fault-free run outgrew its trace, so its later calls were not failed");
  }
  if (sweep.tried < sweep.planned) {
    note(fmt::format("{} of {} were not tried: {}", sweep.planned - sweep.tried,
                     report::counted(sweep.planned, "call"), SearchSession::early_end()));
  }
}

std::string totals_phrase(const report::SweepSummary& summary) {
  std::string text = fmt::format("{} at {}", report::counted(summary.faults, "fault"),
                                 report::counted(summary.sites.size(), "site"));
  const char* separator = ":";
  for (const std::string_view response : search::kResponseNames) {
    const auto count = summary.responses.find(std::string(response));
    if (count == summary.responses.end()) continue;
    text += fmt::format("{} {} {}", std::exchange(separator, ","), count->second, response);
  }
  return text;
}

/// Faults run with no trace, so the one that is saved and shown runs again.
search::Trial run_to_keep(SearchSession& session, const search::Sweep& sweep, SweepReport& result) {
  const search::FaultResult* failure = result.first_failure;
  if (!failure && !sweep.fault_free.failure()) return sweep.fault_free;
  search::Trial trial = sweep.fault_free;
  std::string description = "The program fails with no fault injected.";
  if (failure) {
    if (os::interrupt_signal() != 0) return trial;
    try {
      trial =
          session.workers().run(search::inject(session.base(), failure->fault), search::Trace::kOn);
    } catch (const search::Interrupted&) {
      return trial;
    }
    description =
        fmt::format("When {},\n{}.", describe(failure->fault), describe(failure->response));
  }
  report::Report& report = result.report;
  report.sweep->saved = session.save(trial, description, report.passed(), report);
  return trial;
}

int present_sweep(SearchSession& session, const search::Sweep& sweep, SweepReport result) {
  report::Report& report = result.report;
  const search::Trial kept = run_to_keep(session, sweep, result);
  if (sweep.sites.empty() && !sweep.abandoned &&
      (session.arguments().has("call") || session.arguments().has("nth"))) {
    report.errors.emplace_back("the program made no call that can fail and that was asked for");
  }
  if (report.passed() && !report.errors.empty()) report.exit = report::kOwnErrorStatus;
  note_limits(sweep, report);
  const std::string& saved = report.sweep->saved;
  report.repeat =
      saved.empty() ? repeat_command(session.arguments()) : session.command_line({"replay", saved});

  // The findings that faults caused are shown with those faults.
  const JudgedRun& fault_free = judged_run(sweep.fault_free.evidence);
  report::Report own = report;
  own.findings = fault_free.report.findings;
  const report::TextStyle& style = session.style();
  std::string text = report::body_text(own, style) + result.failures_text;
  if (report.program_exit != 0) {
    text =
        output_excerpt("The end of its standard error:", fault_free.outcome.standard_error) + text;
  }
  if (!style.quiet || !text.empty()) {
    text += table_of(*report.sweep);
    if (!saved.empty()) text += report::note_text("to repeat the first: " + report.repeat, style);
    text += report::verdict_text(report.passed(), totals_phrase(*report.sweep), style);
  }
  return session.finish(text, report, judged_run(kept.evidence));
}

int sweep_faults(const Arguments& arguments) {
  search::SweepOptions options = sweep_options_from(arguments);
  const std::set<search::Response> accepted = accepted_from(arguments);
  return SearchSession::conduct(arguments, [&](SearchSession& session) {
    options.shard = session.shard();
    const search::Sweep sweep = search::sweep(session.workers(), session.base(), options);
    return present_sweep(session, sweep, report_on(sweep, session, accepted));
  });
}

}  // namespace

Command sweep_command() {
  const Options own = {
      {"call", "GLOB", "Fail only these calls, even if they destroy, release or wait",
       Option::Form::kRepeated},
      {"all", "", "Fail every call, not only the first and last from each stack"},
      {"nth", "N", "Fail only the Nth call of each entry point"},
      {"every-error", "", "Try each error that a call may return, not only the likeliest"},
      {"site-depth", "N", "Tell call sites apart by their innermost N frames (default: all)"},
      {"accept",
       "RESPONSE,...",
       "Do not fail on these: swallowed, leaked, misused, hung or crashed",
       Option::Form::kRepeated,
       {kBadResponses.begin(), kBadResponses.end()}},
  };
  return {.name = "sweep",
          .synopsis = "[OPTIONS] -- PROGRAM [ARGS...]",
          .summary = "Fail each fallible call in turn",
          .description =
              "One run learns the calls. Then each is failed, once and from then on, with an error "
              "that the specification allows. A program that exits non-zero, with no signal and no "
              "finding, has handled the fault. --timeout is for each run, and is by default the "
              "greater of 10 s and 20 times the first run.",
          .options = own + search_options(),
          .takes_program = true,
          .run = sweep_faults};
}

}  // namespace mockdriver::cli
