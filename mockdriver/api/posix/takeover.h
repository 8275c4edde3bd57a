#pragma once

#include <optional>
#include <string_view>

#include "mockdriver/api/runtime.h"

namespace mockdriver::api::posix {

/// Makes the program's threads take turns from now on, or says why they cannot. Needs the lock.
std::optional<std::string_view> take_over(Runtime::State& state);

/// What the program's monotonic clock shows at virtual time 0, once it takes turns.
core::Nanoseconds monotonic_origin();

}  // namespace mockdriver::api::posix
