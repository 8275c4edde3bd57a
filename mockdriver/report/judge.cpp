#include "mockdriver/report/judge.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "mockdriver/checks/findings.h"
#include "mockdriver/report/raw_finding.h"
#include "mockdriver/report/thread_notes.h"
#include "mockdriver/report/words.h"

namespace mockdriver::report {
namespace {

using ledger::FindingKind;
using ledger::Severity;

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
    result.wait_graph = snapshot.wait_graph;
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

std::vector<RawFinding> findings_of_process(const Process& process) {
  std::vector<RawFinding> findings;
  for (const ledger::Finding& finding : checks::findings_of(process.snapshot)) {
    findings.push_back(raw_finding(process.snapshot, finding));
  }
  // The largest growth is the story; smaller ones are often its side effects.
  const auto is_growth = [](const RawFinding& raw) {
    return raw.finding.kind == FindingKind::kGrowth;
  };
  const auto first = std::ranges::find_if(findings, is_growth);
  std::stable_sort(
      first, std::find_if_not(first, findings.end(), is_growth),
      [](const RawFinding& a, const RawFinding& b) { return a.finding.count > b.finding.count; });
  for (const LostBlocks& lost : process.lost) findings.push_back(raw_finding(lost));
  return findings;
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
    findings.push_back({{.kind = FindingKind::kUnmatchedRule,
                         .message = "this rule never fired: " + outcome.rules[index].text,
                         .location = outcome.rules[index].location}});
  }
  const bool unused = std::ranges::all_of(outcome.processes, [](const Process& process) {
    return process.snapshot.summary.took_turns != 0 && process.snapshot.calls.empty() &&
           process.snapshot.findings.empty();
  });
  if (unused && outcome.errors.empty()) {
    findings.push_back({{.kind = FindingKind::kDriverUnused,
                         .severity = Severity::kWarning,
                         .message = "no process called the driver, so nothing was checked"}});
  }
  return findings;
}

/// Counts it against every entry that matches, so that none of them is called unused.
bool is_suppressed(const RawFinding& raw, const std::vector<std::string>& argv,
                   const Policy& policy, Report& report) {
  bool suppressed = false;
  for (std::size_t i = 0; i < policy.suppressions.size(); ++i) {
    if (!suppresses(policy.suppressions[i], raw, argv)) continue;
    ++report.suppressions[i].findings;
    suppressed = true;
  }
  return suppressed;
}

bool meets(const Finding& finding, const Expectation& expectation) {
  if (finding.kind != expectation.kind) return false;
  return expectation.frame.empty() || std::ranges::any_of(finding.parties, [&](const Party& party) {
           return std::ranges::any_of(
               party.stack, [&](const Frame& frame) { return matches(expectation.frame, frame); });
         });
}

bool is_selected(const Finding& finding, const FailOn& fail_on) {
  const bool listed = fail_on.kinds.contains(finding.kind);
  if (finding.severity == Severity::kError) return fail_on.errors || listed;
  const bool never_an_error =
      finding.kind == FindingKind::kUnsupported || finding.kind == FindingKind::kDriverUnused;
  return fail_on.warnings || (listed && never_an_error);
}

void decide(const Policy& policy, Report& report) {
  for (const Expectation& expectation : policy.expectations) {
    bool met = false;
    for (Finding& finding : report.findings) {
      if (meets(finding, expectation)) finding.expected = met = true;
    }
    if (met) continue;
    report.unmet_expectations.push_back(std::string(ledger::name_of(expectation.kind)) +
                                        (expectation.frame.empty() ? "" : ':' + expectation.frame));
  }
  for (Finding& finding : report.findings) {
    finding.fails = !finding.expected && is_selected(finding, policy.fail_on);
  }
  if (report.program_exit != 0) {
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
         std::ranges::count(policy.expectations, FindingKind::kHeapLeak, &Expectation::kind) != 0;
}

/// What was not checked, and so would otherwise look clean.
std::vector<std::string> notes_on(const Outcome& outcome, const Policy& policy) {
  std::vector<std::string> notes = outcome.notes;
  for (const Process& process : outcome.processes) {
    std::ranges::move(thread_notes(process.snapshot.summary), std::back_inserter(notes));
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

  std::vector<RawFinding> standing;
  const auto consider = [&](RawFinding& raw, const std::vector<std::string>& argv) {
    if (is_suppressed(raw, argv, policy, report)) {
      ++report.suppressed;
    } else {
      standing.push_back(std::move(raw));
    }
  };
  const std::vector<const Process*> processes = in_report_order(outcome);
  for (const Process* process : processes) {
    for (RawFinding& raw : findings_of_process(*process)) {
      raw.finding.processes = {report.processes.size()};
      consider(raw, process->snapshot.argv);
    }
    add_totals(*process, report);
  }
  for (RawFinding& raw : findings_of_run(outcome)) consider(raw, outcome.command);
  report.findings = merge(std::move(standing));
  decide(policy, report);
  if (!report.findings.empty() || !report.passed()) {
    for (std::size_t i = 0; i < processes.size(); ++i) {
      report.processes[i].story = story_of(processes[i]->snapshot);
    }
  }
  return report;
}

std::vector<Finding> symbolise(const ledger::Snapshot& snapshot,
                               const std::vector<ledger::Finding>& findings) {
  std::vector<RawFinding> raw;
  raw.reserve(findings.size());
  for (const ledger::Finding& finding : findings) raw.push_back(raw_finding(snapshot, finding));
  return merge(std::move(raw));
}

}  // namespace mockdriver::report
