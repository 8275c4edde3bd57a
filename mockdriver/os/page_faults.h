#pragma once

// Catches accesses to pages that we have protected, in front of the program's own handlers.
//
// The program keeps its view of SIGSEGV and SIGTRAP: with signal_hooks() installed, what it sets is
// stored, given back when it asks, and called for every signal that is not ours. It cannot block
// the two, since the kernel would then kill it at our first fault.

#include <cstdint>
#include <vector>

#include "mockdriver/os/import_hooks.h"
#include "mockdriver/os/process_memory.h"

namespace mockdriver::os::page_faults {

#ifdef __x86_64__
inline constexpr bool kCanStep = true;
#else
inline constexpr bool kCanStep = false;
#endif

struct Fault {
  Span bytes;  ///< From the first that is protected; at most as many as the instruction touches.
  bool stores = false;   ///< Known only where kCanStep.
  bool repeats = false;  ///< One step would be one element of many.
  std::uintptr_t instruction = 0;
};

enum class Response : std::uint8_t {
  kNotOurs,
  kRetry,
  kStep,  ///< Retry, and call `stepped` right after that one instruction.
};

/// Both run in a signal handler, on the thread that made the access.
struct Handlers {
  Response (*faulted)(const Fault&);
  void (*stepped)();
};

void take_over(Handlers handlers);
/// For a handler that was set in a way that the hooks do not see.
void stay_in_front();
/// For a thread whose mask or signal stack is older than the hooks.
void prepare_thread();

std::vector<ImportHook> signal_hooks();

}  // namespace mockdriver::os::page_faults
