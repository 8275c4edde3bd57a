#pragma once

// The findings of one process, with all that can be decided of them before they meet other
// processes' findings: which are suppressed, known, or excused by their test.

#include <vector>

#include "mockdriver/report/judge.h"
#include "mockdriver/report/raw_finding.h"

namespace mockdriver::report {

/// Counts the hidden ones in `report`.
std::vector<RawFinding> findings_of(const Process& process, const Outcome& outcome,
                                    const Policy& policy, Report& report);

/// Counts it against every entry that matches, so that none of them is called unused.
void apply_suppressions(RawFinding& raw, const std::vector<std::string>& argv, const Policy& policy,
                        Report& report);

}  // namespace mockdriver::report
