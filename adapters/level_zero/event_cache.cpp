#include "adapters/level_zero/event_cache.h"

// Both functions must choose the shelf by the same rule, or events go in and never come out.
namespace mockdriver::adapters::level_zero {

std::unique_ptr<PooledEvent> EventCache::take(EventUse use) {
  const std::lock_guard lock{mutex_};
  Shelf& shelf = needs_timestamps(use) ? timestamped_ : plain_;
  if (shelf.empty()) return nullptr;
  auto event = std::move(shelf.back());
  shelf.pop_back();
  return event;
}

void EventCache::put(EventUse use, std::unique_ptr<PooledEvent> event) {
  const std::lock_guard lock{mutex_};
  Shelf& shelf = needs_timestamps(use) ? timestamped_ : plain_;
  if (shelf.size() < limit_) shelf.push_back(std::move(event));
}

}  // namespace mockdriver::adapters::level_zero
