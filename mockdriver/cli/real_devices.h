#pragma once

// The command's side of --real and --capture. All of it throws on bad input.

#include <optional>
#include <string>

#include "mockdriver/cli/command.h"
#include "mockdriver/os/child.h"
#include "mockdriver/scenario/scenario.h"

namespace mockdriver::cli {

/// --real.
Options real_options();
/// The device that --real names, "" for any. Checks that it exists and can honour `scenario`.
std::optional<std::string> real_device_from(const Arguments& arguments,
                                            const scenario::Scenario& scenario);

/// Makes the loaders load the driver: as the mock, or in front of the `real` device.
os::Environment driver_environment(const std::optional<std::string>& real);

std::string real_device_table();
std::string captured_profile(const std::string& device);

}  // namespace mockdriver::cli
