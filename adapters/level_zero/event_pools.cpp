#include "adapters/level_zero/event_pools.h"

#include <numeric>

namespace mockdriver::adapters::level_zero {

class EventPool {
 public:
  static constexpr std::uint32_t kSlots = 256;

  explicit EventPool(PoolHandle handle) : handle_(std::move(handle)), free_slots_(kSlots) {
    std::iota(free_slots_.rbegin(), free_slots_.rend(), 0);
  }

  bool has_room() {
    const std::lock_guard lock{mutex_};
    return !free_slots_.empty();
  }

  std::pair<std::uint32_t, EventHandle> occupy_slot() {
    const std::lock_guard lock{mutex_};
    const ze_event_desc_t description{.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                                      .index = free_slots_.back(),
                                      .signal = ZE_EVENT_SCOPE_FLAG_HOST,
                                      .wait = ZE_EVENT_SCOPE_FLAG_HOST};
    auto event = ZE_CREATE(EventHandle, zeEventCreate, handle_.get(), &description);
    free_slots_.pop_back();
    return {description.index, std::move(event)};
  }

  void free_slot(std::uint32_t slot) {
    const std::lock_guard lock{mutex_};
    free_slots_.push_back(slot);
  }

 private:
  PoolHandle handle_;
  std::mutex mutex_;
  std::vector<std::uint32_t> free_slots_;
};

PooledEvent::~PooledEvent() {
  handle_.reset();  // Before another thread can take the slot.
  pool_->free_slot(slot_);
}

std::unique_ptr<PooledEvent> EventPools::create_event() {
  const std::lock_guard lock{mutex_};
  auto pool = pool_with_room();
  auto [slot, event] = pool->occupy_slot();
  return std::make_unique<PooledEvent>(std::move(pool), slot, std::move(event));
}

std::shared_ptr<EventPool> EventPools::pool_with_room() {
  // The newest pool is the likeliest to have room.
  for (auto known = pools_.rbegin(); known != pools_.rend(); ++known) {
    if (auto pool = known->lock(); pool && pool->has_room()) return pool;
  }
  std::erase_if(pools_, [](const auto& pool) { return pool.expired(); });

  ze_event_pool_desc_t description{.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                   .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                                   .count = EventPool::kSlots};
  if (timestamps_) description.flags |= ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP;
  auto pool = std::make_shared<EventPool>(
      ZE_CREATE(PoolHandle, zeEventPoolCreate, context_, &description, 1U, &device_));
  pools_.push_back(pool);
  if (!first_) first_ = pool;
  return pool;
}

}  // namespace mockdriver::adapters::level_zero
