#pragma once

#include <vector>

#include "mockdriver/report/report.h"

namespace mockdriver::report {

/// A finding whose parties have no stacks yet: one that is suppressed may never need them.
struct RawFinding {
  Finding finding;
  std::vector<RawStack> stacks;  ///< One for each party.
};

RawFinding raw_finding(const ledger::Snapshot& snapshot, const ledger::Finding& finding);
RawFinding raw_finding(const LostBlocks& lost);

/// Symbolises them, joins those that are equal, and gives each its id. The indirect heap leaks of
/// a process become one finding, since LeakSanitizer does not say which block holds which.
std::vector<Finding> merge(std::vector<RawFinding> findings);

}  // namespace mockdriver::report
