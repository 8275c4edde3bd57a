#pragma once

// The way from the Level Zero table getters into forward/.

#include <level_zero/ze_api.h>

#include <cstddef>

namespace mockdriver::forward {

/// Has the real driver fill `table`, and puts a forwarder in each of the first `slots` that it
/// filled. `getter` names the table, as in "zeGetDeviceProcAddrTable".
ze_result_t fill_level_zero_table(const char* getter, ze_api_version_t version, void* table,
                                  std::size_t slots);

}  // namespace mockdriver::forward
