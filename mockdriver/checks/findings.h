#pragma once

#include <vector>

#include "mockdriver/ledger/snapshot.h"

namespace mockdriver::checks {

/// All findings of one process, each with its cause: those made while it ran, then growth with the
/// largest first, then leaks. Leaks count only if the process reached exit(), or a test has ended:
/// clear `summary.exited` for one that a signal killed afterwards.
std::vector<ledger::Finding> findings_of(const ledger::Snapshot& snapshot);

}  // namespace mockdriver::checks
