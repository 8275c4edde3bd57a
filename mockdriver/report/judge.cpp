#include "mockdriver/report/judge.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "mockdriver/os/glob.h"
#include "mockdriver/report/last_moments.h"
#include "mockdriver/report/process_findings.h"
#include "mockdriver/report/thread_notes.h"
#include "mockdriver/report/words.h"

namespace mockdriver::report {
namespace {

using ledger::FindingKind;

std::vector<const Process*> in_report_order(const Outcome& outcome) {
  std::vector<const Process*> processes;
  processes.reserve(outcome.processes.size());
  for (const Process& process : outcome.processes) processes.push_back(&process);
  std::ranges::stable_sort(processes, {}, [](const Process* process) {
    const ledger::Snapshot& snapshot = process->snapshot;
    return std::tie(snapshot.argv, snapshot.summary.schedule_hash, snapshot.calls, process->exit);
  });
  return processes;
}

ProcessSummary summary_of(const Process& process) {
  const ledger::Snapshot& snapshot = process.snapshot;
  const ledger::Summary& summary = snapshot.summary;
  ProcessSummary result{snapshot.argv, process.exit, summary.schedule_hash, summary.virtual_time};
  if (summary.exited == 0) {
    result.wait_graph = joined_lines(snapshot.stall.waits);
    result.running_kernel = snapshot.text(summary.running_kernel);
    if (!result.running_kernel.empty()) {
      result.running_kernel_stack = symbolise(raw_stack(snapshot, summary.running_kernel_stack));
    }
  }
  return result;
}

void add_totals(const Process& process, Report& report) {
  const ledger::Snapshot& snapshot = process.snapshot;
  const ledger::Summary& summary = snapshot.summary;
  report.schedule_hash =
      report.processes.empty()
          ? summary.schedule_hash
          : hash_of(fmt::format("{} {}", report.schedule_hash, summary.schedule_hash));
  report.virtual_time += summary.virtual_time;
  report.helper_steps += summary.helper_steps;
  if (summary.took_turns != 0) report.threads = core::ThreadMode::kTurns;
  // A real driver runs the kernels itself.
  const ledger::Checks made = snapshot.real_drivers.empty() ? summary.checks : ledger::Checks();
  report.checks_off = report.checks_off.with(ledger::Checks::all().without(made));
  report.thread_switches += summary.thread_switches;
  report.repeats = report.repeats && repeats(summary);
  report.skipped_kernels += summary.skipped_kernels;
  for (const auto& [name, count] : snapshot.calls) {
    if (count != 0) report.calls[name] += count;
  }
  for (const auto& [name, kind] : snapshot.objects) {
    ObjectCounts& counts = report.objects[name];
    counts.created += kind.created;
    counts.destroyed += kind.destroyed;
    counts.peak = std::max(counts.peak, kind.peak);
  }
  report.processes.push_back(summary_of(process));
}

bool has_unexplained_ending(const Outcome& outcome) {
  if (outcome.ending == Outcome::Ending::kTimedOut) {
    return std::ranges::none_of(outcome.processes, &Process::hung);
  }
  const int signal = fatal_signal_of(outcome.ending, outcome.status);
  return signal != 0 && std::ranges::none_of(outcome.processes, [&](const Process& process) {
           return process.dump.signal == signal;
         });
}

/// Those that no one process can make.
std::vector<RawFinding> findings_of_run(const Outcome& outcome) {
  std::vector<RawFinding> findings;
  if (outcome.ending == Outcome::Ending::kNotStarted) return findings;
  for (std::size_t index = 0; index < outcome.rules.size(); ++index) {
    const bool fired = std::ranges::any_of(outcome.processes, [&](const Process& process) {
      const auto found = process.snapshot.rules_fired.find(index);
      return found != process.snapshot.rules_fired.end() && found->second != 0;
    });
    if (fired) continue;
    findings.push_back(
        raw_finding({}, {.rule = ledger::Rule::kNeverFired,
                         .fields = {ledger::field::kScenarioRule(outcome.rules[index].text),
                                    ledger::field::kLocation(outcome.rules[index].location)},
                         .check = static_cast<std::uint32_t>(index)}));
  }
  if (has_unexplained_ending(outcome)) findings.push_back(last_moments_of(outcome));
  const bool unused = std::ranges::all_of(outcome.processes, [](const Process& process) {
    return process.snapshot.summary.took_turns != 0 && process.snapshot.calls.empty() &&
           process.snapshot.findings.empty();
  });
  if (unused && outcome.errors.empty()) {
    findings.push_back(raw_finding({}, {.rule = ledger::Rule::kNoCalls}));
  }
  return findings;
}

bool meets(const Finding& finding, const Expectation& expectation) {
  if (!is_named(finding, expectation.name)) return false;
  return expectation.frame.empty() || std::ranges::any_of(finding.parties, [&](const Party& party) {
           return std::ranges::any_of(
               party.stack, [&](const Frame& frame) { return matches(expectation.frame, frame); });
         });
}

bool is_selected(const Finding& finding, const FailOn& fail_on) {
  const bool named = fail_on.kinds.contains(finding.kind()) &&
                     ledger::info_of(finding.facts.rule).weight != ledger::Weight::kWarning;
  const bool named_exactly = std::ranges::any_of(
      fail_on.rules, [&](const std::string& glob) { return is_named(finding, glob); });
  if (finding.is_error()) return fail_on.errors || named || named_exactly;
  const bool excused = finding.known && !finding.known->by_design;
  return fail_on.warnings || ((named || named_exactly) && !excused);
}

void apply_expectations(const Policy& policy, Report& report) {
  std::vector<Finding>& findings = report.findings;
  for (const Expectation& expectation : policy.expectations) {
    bool met = false;
    for (Finding& finding : findings) {
      if (meets(finding, expectation)) finding.expected = met = true;
    }
    if (met) continue;
    report.unmet_expectations.push_back(expectation.name +
                                        (expectation.frame.empty() ? "" : ':' + expectation.frame));
  }
  const auto is_expected = [&](std::size_t i) { return findings[i].expected; };
  for (bool changed = true; std::exchange(changed, false);) {
    for (Finding& finding : findings) {
      const ledger::Cause& cause = finding.facts.cause;
      if (finding.expected || !cause.sole || cause.findings.empty()) continue;
      finding.expected = std::ranges::all_of(cause.findings, is_expected);
      changed = changed || finding.expected;
    }
  }
}

/// Whether the program ended by a crash or a timeout that was expected.
bool ended_as_expected(const Report& report) {
  return std::ranges::any_of(report.findings, [&](const Finding& finding) {
    const auto gave_its_status = [&](std::size_t i) {
      return report.processes[i].exit == report.program_exit;
    };
    return finding.is_ending() && finding.expected &&
           (finding.kind() == FindingKind::kHang || finding.processes.empty() ||
            std::ranges::any_of(finding.processes, gave_its_status));
  });
}

void decide(const Policy& policy, Report& report) {
  apply_expectations(policy, report);
  for (Finding& finding : report.findings) {
    finding.fails = !finding.expected && is_selected(finding, policy.fail_on);
  }
  if (report.program_exit != 0 && !ended_as_expected(report)) {
    report.exit = report.program_exit;
  } else if (!report.errors.empty()) {
    report.exit = kOwnErrorStatus;
  } else if (!report.unmet_expectations.empty() ||
             std::ranges::any_of(report.findings, &Finding::fails)) {
    report.exit = policy.error_exit_code;
  }
}

bool asks_for_heap_leaks(const Policy& policy) {
  return policy.fail_on.kinds.contains(FindingKind::kHeapLeak) ||
         std::ranges::any_of(policy.expectations, [](const Expectation& expectation) {
           return expectation.name.starts_with(ledger::name_of(FindingKind::kHeapLeak));
         });
}

/// What was not checked, and so would otherwise look clean.
std::vector<std::string> notes_on(const Outcome& outcome, const Policy& policy) {
  std::vector<std::string> notes = outcome.notes;
  for (const Process& process : outcome.processes) {
    std::ranges::move(thread_notes(process.snapshot.summary), std::back_inserter(notes));
    if (process.snapshot.summary.pages_given_up != 0) {
      notes.emplace_back(
          "host_access did not check all accesses to some pages, as there were too many");
    }
    if (process.snapshot.summary.debugged != 0) {
      notes.emplace_back(
          "under a debugger, host_access checks only the pages that a command uses whole");
    }
  }
  if (asks_for_heap_leaks(policy) && !outcome.heap_checked) {
    notes.emplace_back("heap_leak is looked for only under --heap-leaks");
  }
  if (outcome.ending != Outcome::Ending::kExited || !outcome.errors.empty()) return notes;
  // A process's earlier ledgers ended in exec, or in a test's reset of the driver.
  std::map<std::int32_t, const ledger::Snapshot*> last;
  for (const Process& process : outcome.processes) {
    last[process.snapshot.summary.pid] = &process.snapshot;
  }
  for (const auto& [pid, snapshot] : last) {
    if (snapshot->summary.exited != 0 || snapshot->summary.deadlocked != 0) continue;
    notes.push_back(shell_line(snapshot->argv) +
                    " ended by a signal, exec or _exit, and so was not checked for leaks");
  }
  return notes;
}

std::vector<std::string> distinct(std::vector<std::string> lines) {
  std::ranges::sort(lines);
  lines.erase(std::ranges::unique(lines).begin(), lines.end());
  return lines;
}

}  // namespace

bool is_named(const Finding& finding, const std::string& name) {
  return name == ledger::name_of(finding.kind()) || os::glob_matches(name, finding.rule);
}

Report judge(const Outcome& outcome, const Policy& policy) {
  Report report{.program_exit = outcome.status,
                .ending = outcome.ending,
                .ending_text = outcome.ending_text,
                .command = outcome.command,
                .seed = outcome.seed,
                .errors = distinct(outcome.errors),
                .notes = distinct(notes_on(outcome, policy))};
  for (const Suppression& entry : policy.suppressions) {
    report.suppressions.push_back({entry.location, describe(entry), entry.location.empty()});
  }

  std::vector<RawFinding> all;
  const std::vector<const Process*> processes = in_report_order(outcome);
  for (const Process* process : processes) {
    const std::size_t first = all.size();
    for (RawFinding& raw : findings_of(*process, outcome, policy, report)) {
      raw.finding.processes = {report.processes.size()};
      for (std::size_t& cause : raw.finding.facts.cause.findings) cause += first;
      all.push_back(std::move(raw));
    }
    add_totals(*process, report);
  }
  for (RawFinding& raw : findings_of_run(outcome)) {
    apply_suppressions(raw, outcome.command, policy, report);
    all.push_back(std::move(raw));
  }
  report.findings = merge(std::move(all));
  if (std::ranges::count(report.findings, FindingKind::kDriverUnused, &Finding::kind) != 0) {
    report.notes.push_back(
        "to learn why the driver was not reached: mockdriver doctor" +
        (outcome.command.empty() ? "" : ' ' + shell_word(outcome.command.front())));
  }
  decide(policy, report);
  report.findings = fold(std::move(report.findings));
  if (!report.findings.empty() || !report.passed()) {
    for (std::size_t i = 0; i < processes.size(); ++i) {
      report.processes[i].story = story_of(processes[i]->snapshot);
    }
  }
  return report;
}

}  // namespace mockdriver::report
