#pragma once

#include <string>
#include <vector>

#include "mockdriver/ledger/snapshot.h"

namespace mockdriver::report {

/// Whether wall time had no say in what the process did.
bool repeats(const ledger::Summary& summary);
/// Why it had, and what its threads kept from being checked.
std::vector<std::string> thread_notes(const ledger::Summary& summary);

}  // namespace mockdriver::report
