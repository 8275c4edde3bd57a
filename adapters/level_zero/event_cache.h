#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "adapters/level_zero/event_pools.h"

namespace mockdriver::adapters::level_zero {

enum class EventUse { kQueue, kProfilingQueue, kCommandBuffer };

inline bool needs_timestamps(EventUse use) { return use == EventUse::kProfilingQueue; }

// Idle native events, kept because creating one costs more than resetting one.
class EventCache {
 public:
  // Keeps at most `limit` events with timestamps, and as many without.
  explicit EventCache(std::size_t limit) : limit_(limit) {}

  // Null when none is idle. The event may still be signalled.
  std::unique_ptr<PooledEvent> take(EventUse use);
  // No command may refer to the event any more. It is destroyed when the cache is full.
  void put(EventUse use, std::unique_ptr<PooledEvent> event);

 private:
  using Shelf = std::vector<std::unique_ptr<PooledEvent>>;

  std::size_t limit_;
  std::mutex mutex_;
  Shelf plain_;
  Shelf timestamped_;
};

}  // namespace mockdriver::adapters::level_zero
