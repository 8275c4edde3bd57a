#pragma once

// Most of a short run is start-up, which no schedule changes. So a search starts the program once,
// and it stops just before the schedule would have its first say: at its first command, thread,
// callback or look at the device's timer. Each run is then a copy of it, with its own schedule.

#include "mockdriver/api/runtime.h"

namespace mockdriver::api {

/// Whether a search has asked this process for that.
bool is_fork_server();
/// Returns only in the copies.
void serve_forks(Runtime::State& state);

}  // namespace mockdriver::api
