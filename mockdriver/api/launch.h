#pragma once

#include <memory>

#include "mockdriver/api/call.h"
#include "mockdriver/core/command.h"
#include "mockdriver/kernel/launch.h"

namespace mockdriver::api {

/// A launch of `kernel`, which belongs to `program`. The allocations that its pointer arguments lie
/// in go in Work::needs. Its faults become findings, and what it prints goes to stdout.
Ref<core::Work> launch_work(Call& call, std::shared_ptr<const kernel::Program> program,
                            const kernel::Kernel& kernel, kernel::Launch launch);

}  // namespace mockdriver::api
