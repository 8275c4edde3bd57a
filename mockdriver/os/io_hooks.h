#pragma once

// The C library's functions that hand the program's buffers to the kernel. On a protected page they
// would fail with EFAULT, and raise no signal.

#include <vector>

#include "mockdriver/os/import_hooks.h"
#include "mockdriver/os/process_memory.h"

namespace mockdriver::os {

struct IoEvents {
  /// `frame` is the hook's canonical frame address. Returns whether to call `end` afterwards.
  bool (*begin)(Span buffer, bool stores, const void* frame);
  void (*end)(Span buffer);
};

std::vector<ImportHook> io_hooks(IoEvents events);

}  // namespace mockdriver::os
