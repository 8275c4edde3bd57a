#include <fmt/core.h>

#include <algorithm>

#include "mockdriver/cli/commands.h"
#include "mockdriver/cli/outputs.h"
#include "mockdriver/cli/search_session.h"
#include "mockdriver/report/raw_finding.h"
#include "mockdriver/report/words.h"
#include "mockdriver/search/explore.h"
#include "mockdriver/search/shrink.h"

namespace mockdriver::cli {
namespace {

using report::counted;
using search::Exploration;

constexpr std::uint64_t kDefaultShrinkRuns = 300;
constexpr std::size_t kMostRulesShown = 8;

std::string schedule_phrase(const core::Schedule& schedule) {
  if (schedule.timing != core::Timing::kRandom) {
    return fmt::format("{} timing", core::name_of(schedule.timing));
  }
  if (schedule.scripted) return "one of the listed orders";
  return fmt::format("random timing with seed {}", schedule.seed);
}

/// What `scenario` asks for beyond `base`.
std::string needs_phrase(const scenario::Scenario& scenario, const scenario::Scenario& base) {
  std::string text = schedule_phrase(scenario.schedule);
  if (const auto& switches = scenario.schedule.switches; switches && !switches->empty()) {
    text += fmt::format(", {} chosen thread switch{}", switches->size(),
                        switches->size() == 1 ? "" : "es");
  }
  if (scenario.device_clock != base.device_clock) {
    text += fmt::format(", device_clock = {}", scenario.device_clock.value_or(0));
  }
  const std::size_t added = scenario.rules.size() - base.rules.size();
  if (added != 0) text += fmt::format(" and {}:", counted(added, "rule"));
  for (std::size_t i = 0; i < std::min(added, kMostRulesShown); ++i) {
    text += "\n  " + scenario::describe(scenario.rules[base.rules.size() + i]);
  }
  return added > kMostRulesShown ? text + "\n  ..." : text;
}

std::string failure_phrase(const search::Trial& trial) {
  const search::Symptom& symptom = *trial.failure();
  const report::Report& report = judged_run(trial.evidence).report;
  for (const report::Finding* finding : report.all_findings()) {
    if (key_of(*finding) != symptom.key) continue;
    return fmt::format("{}: {}", ledger::name_of(finding->kind()),
                       report::first_line(finding->message));
  }
  return "The program " + report.ending_text;
}

std::string coverage_phrase(const Exploration& exploration, search::Shard shard) {
  using State = search::Orders::State;
  if (exploration.first.processes.empty()) return "nothing to schedule";
  if (exploration.orders == State::kCovered) {
    return fmt::format("every order{} was covered: there {} {}",
                       shard.count > 1 ? " of this shard's share" : "",
                       exploration.orders_run == 1 ? "is" : "are", exploration.orders_run);
  }
  if (exploration.out_of_time) return fmt::format("stopped early: {}", SearchSession::early_end());
  return exploration.orders == State::kUnrepeatable
             ? "the orders of several threads or processes cannot all be listed"
             : "there are more orders than runs";
}

/// One schedule may pass a rule by. Only a rule that every schedule passes by is unmatched.
void excuse_rules(const SearchSession& session, const Exploration& exploration,
                  report::Report& report) {
  std::erase_if(report.findings, [&](const report::Finding& finding) {
    return finding.kind() == ledger::FindingKind::kUnmatchedRule &&
           std::ranges::any_of(exploration.rules_fired, [&](std::size_t index) {
             const auto& rules = session.base().rules;
             return index < rules.size() && rules[index].location == finding.location();
           });
  });
}

void decide_exploration(const SearchSession& session, const search::Trial& trial,
                        report::Report& report) {
  const bool expected = trial.failure() && trial.failure()->expected;
  const bool failed = std::ranges::any_of(report.findings, &report::Finding::fails) ||
                      !report.unmet_expectations.empty() || (trial.failure() && !expected);
  report.exit = session.exit_status(failed);
}

report::ExploreSummary summary_of(const Exploration& exploration) {
  return {.runs = exploration.runs,
          .orders = exploration.orders_run,
          .every_order = exploration.orders == search::Orders::State::kCovered &&
                         !exploration.first.processes.empty(),
          .out_of_time = exploration.out_of_time};
}

int present_pass(SearchSession& session, const Exploration& exploration) {
  const JudgedRun& run = judged_run(exploration.first.evidence);
  report::Report report = run.report;
  excuse_rules(session, exploration, report);
  decide_exploration(session, exploration.first, report);
  report.repeat = repeat_command(session.arguments());
  report.explore = summary_of(exploration);
  if (const std::string obstacle = session.fork_obstacle(); !obstacle.empty()) {
    report.notes.push_back(
        "the program was started afresh for each run, which is slower, because it " + obstacle);
  }

  std::string text = report::body_text(report, session.style());
  if (!session.style().quiet || !text.empty()) {
    text += report::verdict_text(
        report.passed(),
        fmt::format("no schedule failed in {}; {}", counted(exploration.runs, "run"),
                    coverage_phrase(exploration, session.shard())),
        session.style());
  }
  return session.finish(text, report, run);
}

void note_shrinking(const search::Shrunk& shrunk, const scenario::Scenario& base,
                    report::Report& report) {
  report.notes.push_back("it fails under " + needs_phrase(shrunk.trial.scenario, base));
  if (!shrunk.repeats) {
    report.notes.emplace_back(
        "a second run of that schedule did not fail so: something else decides too, such as "
        "threads that run freely, other processes, addresses or random numbers");
  } else if (!shrunk.minimal) {
    report.notes.emplace_back(
        "shrinking stopped early, so less may do; see --shrink-runs and --time-budget");
  }
}

int present_failure(SearchSession& session, Exploration exploration, std::uint64_t shrink_runs) {
  const core::Schedule found = exploration.failing->scenario.schedule;
  const bool is_detour = found.switches && !found.switches->empty();
  const std::string found_under = is_detour ? "a chosen order of threads" : schedule_phrase(found);
  const search::Shrunk shrunk = search::shrink(session.workers(), session.base(),
                                               std::move(*exploration.failing), shrink_runs);
  const JudgedRun& run = judged_run(shrunk.trial.evidence);
  report::Report report = run.report;
  excuse_rules(session, exploration, report);
  decide_exploration(session, shrunk.trial, report);
  note_shrinking(shrunk, session.base(), report);

  report::ExploreSummary summary = summary_of(exploration);
  summary.shrink_runs = shrunk.runs;
  summary.scenario = scenario::to_toml(shrunk.trial.scenario);
  summary.saved = session.save(shrunk.trial, failure_phrase(shrunk.trial), report.passed(), report);
  if (report.passed() && !report.errors.empty()) report.exit = report::kOwnErrorStatus;
  report.repeat = summary.saved.empty() ? repeat_command(session.arguments())
                                        : session.command_line({"replay", summary.saved});
  report.explore = summary;

  const report::TextStyle& style = session.style();
  std::string text =
      output_excerpt("The end of its standard output:", run.outcome.standard_output) +
      output_excerpt("The end of its standard error:", run.outcome.standard_error) +
      report::body_text(report, style);
  if (!summary.saved.empty())
    text += report::note_text("to repeat this run: " + report.repeat, style);
  text += report::verdict_text(
      report.passed(),
      fmt::format("run {} failed{}, under {}{}", summary.runs,
                  report.passed() ? " as expected" : "", found_under,
                  shrunk.runs == 0 ? "" : fmt::format("; shrunk in {} more", shrunk.runs)),
      style);
  return session.finish(text, report, run);
}

int explore_schedules(const Arguments& arguments) {
  if (arguments.has("timing")) {
    arguments.refuse("timing", "explore tries every timing; use `run` for just one");
  }
  if (arguments.has("real")) {
    arguments.refuse("real", "a real device's order of completion cannot be chosen");
  }
  search::ExploreOptions options{.orders_only = arguments.has("orders-only")};
  options.runs = arguments.number("runs", 1).value_or(options.runs);
  const std::uint64_t shrink_runs = arguments.number("shrink-runs").value_or(kDefaultShrinkRuns);
  return SearchSession::conduct(arguments, [&](SearchSession& session) {
    options.shard = session.shard();
    Exploration exploration = search::explore(session.workers(), session.base(), options);
    return exploration.failing ? present_failure(session, std::move(exploration), shrink_runs)
                               : present_pass(session, exploration);
  });
}

}  // namespace

Command explore_command() {
  const Options own = {
      {"runs", "N", "The most schedules to try, in all shards together (default: 200)"},
      {"shrink-runs", "N", "The most further runs to spend on shrinking a failure (default: 300)"},
      {"orders-only", "",
       "Vary only the order of completions and threads: not callbacks or the timer"},
      {"no-fork", "", "Start the program afresh for each run"},
  };
  return {.name = "explore",
          .synopsis = "[OPTIONS] -- PROGRAM [ARGS...]",
          .summary = "Search schedules; shrink and save the first that fails",
          .description =
              "It tries instant, lazy and timed, then every order of completion if there are few "
              "enough, then switches of threads at new pairs of call sites, and seeded schedules. "
              "A run fails by a finding, "
              "a non-zero exit, a signal "
              "or a timeout. --timeout is for each run, and is by default the greater of 10 s and "
              "20 times the first run.",
          .options = own + search_options(),
          .takes_program = true,
          .run = explore_schedules};
}

}  // namespace mockdriver::cli
