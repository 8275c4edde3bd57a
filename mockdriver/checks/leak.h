#pragma once

#include <vector>

#include "mockdriver/ledger/snapshot.h"

namespace mockdriver::checks {

/// Whether a runtime's memory pool made the call.
bool is_by_pool(const ledger::Snapshot& snapshot, ledger::StackId stack);

/// Appends one finding for each site with objects that the program still holds, itself or through a
/// child. What only pending commands keep alive is not a leak. Where the objects of one site are
/// held by those of others, or by the same lost host memory, the finding has those as its cause.
void add_leaks(const ledger::Snapshot& snapshot, std::vector<ledger::Finding>& findings);

}  // namespace mockdriver::checks
