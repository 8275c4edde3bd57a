#pragma once

// What some checks must see of the program besides its calls to the driver: its faults, signals,
// system calls and allocations. The hooks stay for the life of the process, and do nothing while
// their check is off.

#include "mockdriver/api/runtime.h"

namespace mockdriver::api {

/// Once, for the leak check: see os::clearing_hooks(). Modules that are loaded later get cleared
/// blocks too, as far as they allocate through the C++ library.
void clear_new_heap_blocks();

/// Turns `host_access` and `heap_growth` on or off, as the scenario says.
void apply_program_hooks(Runtime::State& state);
/// At each call while either is on: for modules that have been loaded since, and for this thread.
void renew_program_hooks(Runtime::State& state);
/// Turns both off: as the process ends, and in a forked child until it calls the driver.
void stop_program_hooks(Runtime::State& state);

}  // namespace mockdriver::api
