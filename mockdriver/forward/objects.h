#pragma once

// The handlers that both APIs share: those of objects' lives.

#include <string>

#include "mockdriver/forward/crossing.h"

namespace mockdriver::forward {

/// Forwards the call, and follows the objects that it makes. Returns the first, or null.
Shadow* create(Crossing& crossing);
/// Handles any call that needs no more than that.
void pass(Crossing& crossing);
void retain(Crossing& crossing);
/// Handles the release or destruction of the first argument.
void release(Crossing& crossing);

/// Handles the freeing of the allocation at `address`. `checked` is false where the driver waits
/// for its users, or frees it after them.
void free_allocation(Crossing& crossing, const api::Kind& kind, const void* address,
                     bool checked = true);
/// The allocation is no longer the program's, and work that needs it is no finding.
void release_unchecked(Call& call, Shadow& allocation);

/// Gives a kernel the name that rules match.
void name_kernel(Shadow& kernel, const std::string& function);
/// In a call that sets a kernel's argument from a size and a value: the handle or address that the
/// value holds, or null. An object with that handle counts as used.
const void* use_argument_value(const Crossing& crossing);

}  // namespace mockdriver::forward
