#pragma once

// The end of a process or of a test: what the run has left undone, and who holds what is alive.

#include <cstdint>

#include "mockdriver/api/runtime.h"

namespace mockdriver::api {

enum class Ending : std::uint8_t {
  kProcess,  ///< The frames that called exit() and the other threads' stacks hold objects too.
  kTest,     ///< Only what outlives the test does.
};

/// Notes in the ledger who holds each live object, and which commands were never waited for. It
/// changes nothing else, so a test that goes on may ask again.
void take_census(Runtime::State& state, Ending ending);

}  // namespace mockdriver::api
