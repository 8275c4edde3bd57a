#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "mockdriver/report/outcome.h"
#include "mockdriver/report/report.h"
#include "mockdriver/report/suppression.h"

namespace mockdriver::report {

struct Expectation {
  ledger::FindingKind kind = ledger::FindingKind::kLeak;
  std::string frame;  ///< A glob; or empty.
};

/// Which findings fail a run.
struct FailOn {
  bool errors = true;
  bool warnings = false;
  /// Their errors; and their warnings, for the kinds that are never errors.
  std::set<ledger::FindingKind> kinds;
};

struct Policy {
  FailOn fail_on;
  int error_exit_code = 1;
  std::vector<Expectation> expectations;
  std::vector<Suppression> suppressions = default_suppressions();
};

/// Only the stacks of findings are symbolised, so a clean run pays for none. Thread-safe.
Report judge(const Outcome& outcome, const Policy& policy);

/// Findings of one process, such as those of checks::findings_of, symbolised and merged.
std::vector<Finding> symbolise(const ledger::Snapshot& snapshot,
                               const std::vector<ledger::Finding>& findings);

}  // namespace mockdriver::report
