#pragma once

// What a search needs to know of the machine, and to ask of it.

#include <cstddef>

namespace mockdriver::os {

/// Those that this process may run on.
std::size_t usable_processors();

/// Whether standard error is a terminal on which a line can be redrawn.
bool stderr_is_terminal();

/// For this process and all that it starts.
void forbid_core_dumps();

}  // namespace mockdriver::os
