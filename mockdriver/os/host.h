#pragma once

// What the command needs to know of the machine, and to ask of it.

#include <cstddef>

namespace mockdriver::os {

/// Those that this process may run on.
std::size_t usable_processors();

/// Whether standard error is a terminal on which a line can be redrawn.
bool stderr_is_terminal();
/// Whether it is one that wants colour.
bool stderr_has_colour();

/// For this process and all that it starts.
void forbid_core_dumps();

}  // namespace mockdriver::os
