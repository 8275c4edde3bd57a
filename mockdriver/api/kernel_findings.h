#pragma once

// What went wrong inside a launch, as findings. They have no parties yet.

#include <vector>

#include "mockdriver/kernel/launch.h"
#include "mockdriver/ledger/finding.h"

namespace mockdriver::api {

std::vector<ledger::Finding> findings_in(const kernel::Outcome& outcome);

}  // namespace mockdriver::api
