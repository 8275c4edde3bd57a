#pragma once

// What the command needs to know of the machine, and to ask of it.

namespace mockdriver::os {

/// Whether standard error is a terminal on which a line can be redrawn.
bool stderr_is_terminal();
/// Whether it is one that wants colour.
bool stderr_has_colour();

/// For this process and all that it starts.
void forbid_core_dumps();

}  // namespace mockdriver::os
