#pragma once

// Hooks on the program's allocator. They clear new blocks for the leak check, and tell the optional
// checks of allocations. A sanitizer has hooks of its own for the latter, which see more.

#include <vector>

#include "mockdriver/os/import_hooks.h"
#include "mockdriver/os/process_memory.h"

namespace mockdriver::os {

/// A block that is handed out again still holds its last owner's pointers, in padding and spare
/// bytes. They would make lost objects seem reachable, by the luck of the heap's layout.
///
/// Empty unless the C library's allocator is the only one, and nobody wants to find uses of
/// unwritten bytes: valgrind, or a user who has set MALLOC_PERTURB_. Call once, before
/// allocator_hooks().
std::vector<ImportHook> clearing_hooks();

/// Each `frame` is the hook's canonical frame address. What they allocate is not told of.
struct AllocatorEvents {
  void (*allocated)(Span block, const void* frame);
  /// Before it happens. The size is at least what was asked for. Also for munmap().
  void (*freeing)(Span block, const void* frame);
};

/// Call once.
std::vector<ImportHook> allocator_hooks(AllocatorEvents events);

}  // namespace mockdriver::os
