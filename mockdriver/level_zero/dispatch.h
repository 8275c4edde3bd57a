#pragma once

#include <level_zero/ze_api.h>

#include <cstddef>
#include <optional>

namespace mockdriver::level_zero {

/// Fills the first `slots` of the table that `getter` names, such as "zeGetDeviceProcAddrTable", or
/// returns nothing to leave the table to the mock.
using TableFiller = std::optional<ze_result_t> (*)(const char* getter, ze_api_version_t version,
                                                   void* table, std::size_t slots);

/// Has the table getters ask `filler` first. Call it as the library is loaded.
void offer_tables_to(TableFiller filler);

}  // namespace mockdriver::level_zero
