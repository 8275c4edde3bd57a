#pragma once

// A real driver has functions that we know nothing of: a vendor's own, and those of a newer
// specification. They work as ever, and the report names each that is called. Such a call may make
// objects, submit commands or wait for them, so the checks that could then be wrong stand down.

#include <string>

#include "mockdriver/forward/crossing.h"

namespace mockdriver::forward {

/// What to hand out in place of `real`, whose type is not known. Needs no lock.
AnyFunction stand_in_for(std::string name, AnyFunction real);

/// Handles an entry point that the headers declare and the table lacks.
void pass_unknown(Crossing& crossing);

}  // namespace mockdriver::forward
