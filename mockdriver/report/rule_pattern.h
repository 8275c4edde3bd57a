#pragma once

// How a user names findings: by kind, by rule id, or by a glob of rule ids.

#include <string>
#include <vector>

#include "mockdriver/ledger/finding.h"

namespace mockdriver::report {

/// Every id that a finding can have.
const std::vector<std::string>& all_rule_ids();

/// Whether `text` is meant for rule ids, and not for a kind.
inline bool names_rules(std::string_view text) { return text.find('/') != std::string_view::npos; }

/// Whether `glob` matches any rule id at all.
bool is_rule_pattern(const std::string& glob);

}  // namespace mockdriver::report
