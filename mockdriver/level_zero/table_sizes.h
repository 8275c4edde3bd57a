#pragma once

#include <level_zero/ze_api.h>

#include <cstddef>
#include <string_view>

namespace mockdriver::level_zero {

/// How many of a table's `slots` a loader that asks for `version` has room for. `getter` names the
/// table, as in "zeGetDeviceProcAddrTable".
std::size_t slots_in_version(std::string_view getter, std::size_t slots, ze_api_version_t version);

}  // namespace mockdriver::level_zero
