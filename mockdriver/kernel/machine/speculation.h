#pragma once

// Runs the work-groups of a launch on several threads, with exactly the outcome of a serial run.
//
// Nothing says in advance that work-groups are independent, so the threads go ahead as if they
// were, in rounds. Each has a machine of its own, notes the bytes that it touches, and saves each
// page before it first writes there. After a round their footprints are compared. If no thread
// wrote a byte that another touched, no order could have given another result, and the round
// stands. Otherwise its writes are undone, and the rest of the launch runs serially. The same
// happens if a thread meets anything whose order shows: a finding, printf, or an atomic or a poll
// in global memory. So every finding comes from a serial run.
//
// Batches are dealt out in a fixed way, and no thread interrupts another. What they allocate then
// leaves the same trace in the program's heap on every run.

#include "mockdriver/kernel/machine/memory_map.h"

namespace mockdriver::kernel {

struct SharedLaunch {
  const Kernel& kernel;
  const Launch& launch;
  const core::AddressSpace& memory;
  std::size_t batches;
};

/// The first so many batches have run.
struct Progress {
  std::size_t batches = 0;
  std::uint64_t work = 0;
};

/// Goes on as far as that pays and succeeds, and adds the bytes that it touched to `memory`.
Progress run_on_threads(const SharedLaunch& launch, Progress progress, MemoryMap& memory);

}  // namespace mockdriver::kernel
