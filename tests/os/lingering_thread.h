#pragma once

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>

namespace mockdriver::os {

/// The kernel lets a join return before it closes the thread's own files, and lists the thread
/// until it has. This gives the calling thread a file that takes some milliseconds to close.
inline void linger_after_join() {
  constexpr off_t kBytes = off_t{128} << 20U;
  if (unshare(CLONE_FILES) == 0) posix_fallocate(memfd_create("large", 0), 0, kBytes);
}

}  // namespace mockdriver::os
