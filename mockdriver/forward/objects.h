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
/// Handles the release or destruction of the last argument.
void release(Crossing& crossing);

/// Handles the host's signal of an event.
void signal_from_host(Crossing& crossing);

/// What a free does about the commands that use the memory.
enum class FreePolicy : std::uint8_t { kAtOnce, kBlocking, kDeferred };
/// Handles the freeing of the allocation at `address`.
void free_allocation(Crossing& crossing, const api::Kind& kind, const void* address,
                     FreePolicy policy = FreePolicy::kAtOnce);
/// The allocation is no longer the program's, and work that needs it is no finding.
void release_unchecked(Call& call, Shadow& allocation);

/// Gives a kernel the name that rules match.
void name_kernel(Shadow& kernel, const std::string& function);
/// In a call that sets a kernel's argument from a size and a value: the handle or address that the
/// value holds, or null. An object with that handle counts as used.
const void* use_argument_value(const Crossing& crossing);

/// The handler that both APIs use for an action.
Handler common_handler(Action action);

}  // namespace mockdriver::forward
