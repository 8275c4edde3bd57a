#pragma once

// What went wrong inside a launch, as findings. They have no parties yet.

#include <vector>

#include "mockdriver/api/mapped_region.h"
#include "mockdriver/kernel/launch.h"
#include "mockdriver/ledger/finding.h"

namespace mockdriver::api {

std::vector<ledger::Finding> findings_in(const kernel::Launch& launch,
                                         const kernel::Outcome& outcome);
ledger::Finding finding_for(const kernel::UndefinedUse& use);
/// Accesses to memory that the host has mapped.
std::vector<ledger::Finding> trespasses_in(const kernel::Outcome& outcome,
                                           const MappedRegion::List& mapped);

}  // namespace mockdriver::api
