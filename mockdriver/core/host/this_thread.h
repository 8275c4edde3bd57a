#pragma once

#include <cstdint>

#include "mockdriver/core/host/host.h"

namespace mockdriver::core {

/// What a thread knows of itself without the lock.
struct Host::ThisThread {
  std::uint64_t host_serial;  ///< Of the Host that `thread` belongs to; tests have several.
  Host* host;
  HostThread* thread;
  /// Set while it holds or waits for the lock. Under `turns` this is the preloaded library's flag.
  bool* inside;
  bool own_flag;
  bool ended;  ///< It may still call the driver, from the very last destructors.
  int end_rounds;
};

}  // namespace mockdriver::core
