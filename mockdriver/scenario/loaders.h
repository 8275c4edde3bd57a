#pragma once

#include <optional>
#include <string>

#include "mockdriver/os/child.h"

namespace mockdriver::scenario {

/// The changes to this process's variables that make the loaders of both APIs load `library`, which
/// is the driver: as their only one, or in front of the `real` device ("" for any). A second
/// application changes nothing.
os::Environment loader_environment(const std::string& library,
                                   const std::optional<std::string>& real);

}  // namespace mockdriver::scenario
