#pragma once

#include <vector>

#include "mockdriver/ledger/snapshot.h"

namespace mockdriver::checks {

/// One finding for each site with objects that the program still holds, itself or through a child.
/// What only pending commands keep alive is not a leak.
std::vector<ledger::Finding> leaks_of(const ledger::Snapshot& snapshot);

}  // namespace mockdriver::checks
