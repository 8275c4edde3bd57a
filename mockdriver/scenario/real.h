#pragma once

// The settings of a run on a real driver, and which scenarios such a run can honour.

#include <optional>
#include <string>
#include <string_view>

#include "mockdriver/scenario/scenario.h"

namespace mockdriver::scenario {

inline constexpr const char* kRealVariable = "MOCKDRIVER_REAL";
/// The Level Zero libraries to forward to, with commas between, in place of the installed ones.
inline constexpr const char* kRealLevelZeroVariable = "MOCKDRIVER_REAL_LEVEL_ZERO";

/// Only the mock driver can do what was asked.
struct NeedsMock : InputError {
  using InputError::InputError;
};

/// What MOCKDRIVER_REAL asked for when this was first called: no real device, any (""), or a named
/// one.
const std::optional<std::string>& real_device();

/// Throw NeedsMock, which names what cannot hold on a real device.
void check_for_real(const Rule& rule);
void check_for_real(const Scenario& scenario);
/// Throws NeedsMock if this process forwards to a real driver. `what` is, say, "moving the clock".
void require_mock(std::string_view what);

}  // namespace mockdriver::scenario
