#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "adapters/level_zero/native.h"

namespace mockdriver::adapters::level_zero {

class EventPool;

// A native event, and the slot that it takes in its pool.
class PooledEvent {
 public:
  PooledEvent(std::shared_ptr<EventPool> pool, std::uint32_t slot, EventHandle handle)
      : pool_(std::move(pool)), slot_(slot), handle_(std::move(handle)) {}
  PooledEvent(const PooledEvent&) = delete;
  PooledEvent& operator=(const PooledEvent&) = delete;
  ~PooledEvent();

  ze_event_handle_t native() const { return handle_.get(); }

 private:
  std::shared_ptr<EventPool> pool_;
  std::uint32_t slot_;
  EventHandle handle_;
};

// Creates events of one kind. A pool goes with its last event, except for the first pool, which
// stays so that one short-lived event does not cost a pool each time.
class EventPools {
 public:
  EventPools(ze_context_handle_t context, ze_device_handle_t device, bool timestamps)
      : context_(context), device_(device), timestamps_(timestamps) {}

  std::unique_ptr<PooledEvent> create_event();

 private:
  std::shared_ptr<EventPool> pool_with_room();

  ze_context_handle_t context_;
  ze_device_handle_t device_;
  bool timestamps_;
  std::mutex mutex_;
  std::shared_ptr<EventPool> first_;
  std::vector<std::weak_ptr<EventPool>> pools_;
};

}  // namespace mockdriver::adapters::level_zero
