#pragma once

#include <string>
#include <vector>

#include "mockdriver/report/report.h"

namespace mockdriver::report {

/// A finding of one process, whose parties have no stacks yet: one that is suppressed may never
/// need them. Its cause names others of the list that it is in.
struct RawFinding {
  Finding finding;
  std::vector<RawStack> stacks;  ///< One for each party.
  bool suppressed = false;
};

RawFinding raw_finding(const ledger::Snapshot& snapshot, ledger::Finding facts);

/// The first of its frames that is the user's own; or null.
const Frame* user_frame_of(const Finding& finding);

/// Equal for the same finding in any process or run of one build.
std::string key_of(const Finding& finding);

/// Symbolises those that are not suppressed, joins those that are the same, and gives each its text
/// and id. Errors come first, and causes name others of the result. The indirect heap leaks of a
/// process become one finding, since LeakSanitizer does not say which block holds which.
std::vector<Finding> merge(std::vector<RawFinding> findings);

/// Moves each finding that has a cause into Finding::folded of the first fault, unless that would
/// hide it under something less grave.
std::vector<Finding> fold(std::vector<Finding> findings);

}  // namespace mockdriver::report
