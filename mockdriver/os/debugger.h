#pragma once

// Handing this process to a debugger that attaches from outside.

#include <cstdint>

namespace mockdriver::os {

/// Where only a process's ancestors may attach, lets `pid` and its descendants do so too.
void allow_debugger(std::int32_t pid);
/// Returns once a debugger has attached, stopped this thread here, and let it go on.
void stop_in_debugger();

}  // namespace mockdriver::os
