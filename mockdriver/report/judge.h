#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "mockdriver/report/known_bug.h"
#include "mockdriver/report/outcome.h"
#include "mockdriver/report/report.h"
#include "mockdriver/report/suppression.h"

namespace mockdriver::report {

struct Expectation {
  std::string name;   ///< A kind, or a glob of rule ids.
  std::string frame;  ///< A glob; or empty.
};

/// Which findings fail a run.
struct FailOn {
  bool errors = true;
  bool warnings = false;
  std::set<ledger::FindingKind> kinds;  ///< Their errors, and their warnings that are counted.
  std::vector<std::string> rules;       ///< Globs.
};

enum class Known : std::uint8_t { kError, kWarn };

struct Policy {
  FailOn fail_on;
  int error_exit_code = 1;
  std::vector<Expectation> expectations;
  std::vector<Suppression> suppressions = default_suppressions();
  std::vector<KnownEntry> known_bugs;
  Known known = Known::kError;
  /// A process that failed, in a run that passed, was meant to. Not so where we make it fail.
  bool trusts_test_runner = false;
};

/// Whether `name` is its kind, or a glob that matches its rule.
bool is_named(const Finding& finding, const std::string& name);

/// Only the stacks of findings are symbolised, so a clean run pays for none. Thread-safe.
Report judge(const Outcome& outcome, const Policy& policy);

}  // namespace mockdriver::report
