#include "mockdriver/report/process_findings.h"

#include <algorithm>
#include <csignal>
#include <utility>

#include "mockdriver/checks/findings.h"
#include "mockdriver/report/heap.h"
#include "mockdriver/report/last_moments.h"

namespace mockdriver::report {
namespace {

using ledger::FindingKind;
using ledger::Rule;

void add_last_moments(const Process& process, std::vector<RawFinding>& findings) {
  RawFinding ending = last_moments_of(process);
  const auto assertion = std::ranges::find(findings, Rule::kDeviceAssert,
                                           [](const auto& raw) { return raw.finding.facts.rule; });
  if (assertion != findings.end() && process.dump.signal == SIGABRT) {
    ending.finding.facts.cause = {{static_cast<std::size_t>(assertion - findings.begin())}, true};
  }
  findings.push_back(std::move(ending));
}

RawFinding heap_finding(const LostBlocks& lost, Rule rule) {
  RawFinding raw = raw_finding(
      {}, {.rule = rule,
           .fields = {ledger::field::kBytes(lost.bytes), ledger::field::kBlocks(lost.blocks)},
           .parties = {{ledger::Part::kAllocated}},
           .count = lost.blocks});
  raw.stacks = {lost.stack};
  return raw;
}

/// Makes them one finding, with the stacks of the first few.
void gather(std::vector<RawFinding>& findings) {
  constexpr std::size_t kMostStacks = 4;
  if (findings.empty()) return;
  ledger::Finding all{.rule = Rule::kHeapOfRealDriver, .count = 0};
  std::vector<RawStack> stacks;
  std::uint64_t bytes = 0;
  for (const RawFinding& raw : findings) {
    all.count += raw.finding.facts.count;
    bytes += raw.finding.bytes();
    if (stacks.size() == kMostStacks) continue;
    all.parties.push_back({ledger::Part::kAllocated, {}, raw.finding.facts.fields});
    stacks.push_back(raw.stacks.front());
  }
  all.fields = {ledger::field::kBytes(bytes), ledger::field::kBlocks(all.count)};
  findings = {raw_finding({}, std::move(all))};
  findings.front().stacks = std::move(stacks);
}

void add_heap_leaks(const Process& process, const Policy& policy, Report& report,
                    std::vector<RawFinding>& findings) {
  const RealDriverHeap real_driver(process.snapshot);
  std::vector<RawFinding> of_real_driver;
  std::optional<std::size_t> first_direct;
  // The direct ones come first.
  for (const LostBlocks& lost : process.lost) {
    Rule rule = first_direct ? Rule::kHeapIndirect : Rule::kHeapCycle;
    if (!lost.indirect) rule = Rule::kHeapDirect;
    if (real_driver.holds(lost)) rule = Rule::kHeapOfRealDriver;
    RawFinding raw = heap_finding(lost, rule);
    apply_suppressions(raw, process.snapshot.argv, policy, report);
    if (raw.suppressed) continue;
    if (rule == Rule::kHeapDirect && !first_direct) first_direct = findings.size();
    if (rule == Rule::kHeapIndirect && first_direct) raw.finding.facts.cause = {{*first_direct}};
    (rule == Rule::kHeapOfRealDriver ? of_real_driver : findings).push_back(std::move(raw));
  }
  gather(of_real_driver);
  std::ranges::move(of_real_driver, std::back_inserter(findings));
}

/// What only follows from findings that are hidden or known is so too.
void follow_causes(std::vector<RawFinding>& findings, Report& report) {
  for (bool changed = true; std::exchange(changed, false);) {
    for (RawFinding& raw : findings) {
      const ledger::Cause& cause = raw.finding.facts.cause;
      if (raw.suppressed || !cause.sole || cause.findings.empty()) continue;
      const auto is_hidden = [&](std::size_t i) { return findings[i].suppressed; };
      const auto is_excused = [&](std::size_t i) {
        return is_hidden(i) || findings[i].finding.known;
      };
      const auto shown = std::ranges::find_if_not(cause.findings, is_hidden);
      if (shown == cause.findings.end()) {
        changed = raw.suppressed = true;
        ++report.suppressed;
      } else if (!raw.finding.known && std::ranges::all_of(cause.findings, is_excused)) {
        raw.finding.known = findings[*shown].finding.known;
        changed = true;
      }
    }
  }
}

/// A process's earlier ledgers ended in exec, or in a test's reset of the driver.
bool has_failed(const Process& process, const Outcome& outcome) {
  const auto last =
      std::find_if(outcome.processes.rbegin(), outcome.processes.rend(), [&](const Process& each) {
        return each.snapshot.summary.pid == process.snapshot.summary.pid;
      });
  return last->exit.value_or(0) != 0 || last->snapshot.summary.deadlocked != 0;
}

/// A script may only have ignored a failure, so that excuses no more than comes of giving up.
bool comes_of_giving_up(const Finding& finding) {
  return finding.kind() == FindingKind::kLeak || finding.kind() == FindingKind::kHeapLeak ||
         finding.kind() == FindingKind::kCrash || finding.facts.rule == Rule::kDeviceAssert;
}

void excuse_expected_failures(const Process& process, const Outcome& outcome, const Policy& policy,
                              std::vector<RawFinding>& findings) {
  const bool tolerated = !findings.empty() && outcome.status == 0 && has_failed(process, outcome);
  for (RawFinding& raw : findings) {
    Finding& finding = raw.finding;
    if (finding.severity != ledger::Severity::kError) continue;
    const auto taken = process.snapshot.taken.find(ledger::identity_of(finding.facts));
    if (taken != process.snapshot.taken.end() && taken->second >= finding.facts.count) {
      finding.excuse = Excuse::kTakenByTest;
    } else if (tolerated && policy.trusts_test_runner &&
               (process.under_test_runner || comes_of_giving_up(finding))) {
      finding.excuse = Excuse::kExpectedFailure;
    }
    finding.expected = finding.excuse != Excuse::kNone;
  }
}

}  // namespace

void apply_suppressions(RawFinding& raw, const std::vector<std::string>& argv, const Policy& policy,
                        Report& report) {
  for (std::size_t i = 0; i < policy.suppressions.size(); ++i) {
    if (!matches(policy.suppressions[i], raw, argv)) continue;
    ++report.suppressions[i].findings;
    raw.suppressed = true;
  }
  if (raw.suppressed) ++report.suppressed;
}

std::vector<RawFinding> findings_of(const Process& process, const Outcome& outcome,
                                    const Policy& policy, Report& report) {
  std::vector<RawFinding> findings;
  for (ledger::Finding& facts : checks::findings_of(process.snapshot)) {
    findings.push_back(raw_finding(process.snapshot, std::move(facts)));
  }
  if (process.dump.signal != 0 || process.hung) add_last_moments(process, findings);
  for (RawFinding& raw : findings) apply_suppressions(raw, process.snapshot.argv, policy, report);
  add_heap_leaks(process, policy, report, findings);
  label_known(policy.known_bugs, process.snapshot, findings);
  follow_causes(findings, report);
  for (RawFinding& raw : findings) {
    Finding& finding = raw.finding;
    if (finding.known && (policy.known == Known::kWarn || finding.known->by_design)) {
      finding.severity = ledger::Severity::kWarning;
    }
    if (!process.test.empty()) finding.tests = {process.test};
  }
  excuse_expected_failures(process, outcome, policy, findings);
  return findings;
}

}  // namespace mockdriver::report
