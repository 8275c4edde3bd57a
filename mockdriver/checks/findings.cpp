#include "mockdriver/checks/findings.h"

#include <algorithm>

#include "mockdriver/checks/growth.h"
#include "mockdriver/checks/leak.h"

namespace mockdriver::checks {

std::vector<ledger::Finding> findings_of(const ledger::Snapshot& snapshot) {
  std::vector<ledger::Finding> findings = snapshot.findings;
  const auto append = [&](const std::vector<ledger::Finding>& more) {
    findings.insert(findings.end(), more.begin(), more.end());
  };
  // A program that gives up after a broken deadlock leaves objects behind only because of it.
  const bool deadlocked = std::any_of(findings.begin(), findings.end(), [](const auto& finding) {
    return finding.kind == ledger::FindingKind::kDeadlock;
  });
  append(growth_of(snapshot));
  if (snapshot.summary.exited != 0 && !deadlocked && snapshot.summary.refused_in_handler == 0) {
    append(leaks_of(snapshot));
  }
  return findings;
}

}  // namespace mockdriver::checks
