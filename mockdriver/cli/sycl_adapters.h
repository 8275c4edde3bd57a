#pragma once

// --adapter: the variables by which Intel's SYCL runtime is found, and chooses its adapter.

#include <filesystem>
#include <optional>
#include <string>

#include "mockdriver/cli/command.h"
#include "mockdriver/os/child.h"
#include "mockdriver/scenario/adapter.h"

namespace mockdriver::cli {

Options adapter_options();
bool wants_every_adapter(const Arguments& arguments);
/// Refuses "all".
std::optional<scenario::Adapter> adapter_from(const Arguments& arguments);

/// The DPC++ installation that MOCKDRIVER_SYCL_ROOT names, or else that of the icpx in PATH.
std::optional<std::filesystem::path> sycl_root();

/// The installation's libraries are added only where they were named, or `program` finds none by
/// itself: they would take the place of a runtime that it was linked to.
os::Environment adapter_environment(scenario::Adapter adapter, const std::string& program);

}  // namespace mockdriver::cli
