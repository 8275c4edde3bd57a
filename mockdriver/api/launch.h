#pragma once

#include <functional>
#include <memory>

#include "mockdriver/api/call.h"
#include "mockdriver/core/command.h"
#include "mockdriver/kernel/launch.h"

namespace mockdriver::api {

/// Changes a launch as it starts, as when its size lies in device memory.
using LaunchUpdate = std::function<void(kernel::Launch&, core::Execution&)>;

/// A launch of `kernel`, which belongs to `program`. The allocations that its pointer arguments lie
/// in go in Work::needs. Its faults become findings, and what it prints goes to stdout.
Ref<core::Work> launch_work(Call& call, std::shared_ptr<const kernel::Program> program,
                            const kernel::Kernel& kernel, kernel::Launch launch,
                            LaunchUpdate update = {});

}  // namespace mockdriver::api
