#pragma once

// Tells of the program's allocations. A sanitizer has hooks of its own for that, which see more.

#include <vector>

#include "mockdriver/os/import_hooks.h"
#include "mockdriver/os/process_memory.h"

namespace mockdriver::os {

/// Each `frame` is the hook's canonical frame address. What they allocate is not told of.
struct AllocatorEvents {
  void (*allocated)(Span block, const void* frame);
  /// Before it happens. The size is at least what was asked for. Also for munmap().
  void (*freeing)(Span block, const void* frame);
};

/// Call once.
std::vector<ImportHook> allocator_hooks(AllocatorEvents events);

}  // namespace mockdriver::os
