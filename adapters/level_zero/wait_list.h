#pragma once

#include <span>
#include <vector>

#include "adapters/level_zero/event.h"

namespace mockdriver::adapters::level_zero {

// The events that one command waits for, with the array that the driver reads. It owns both.
class WaitList {
 public:
  void add(EventPtr event) {
    handles_.push_back(event->native());
    events_.push_back(std::move(event));
  }

  const std::vector<EventPtr>& events() const { return events_; }
  std::span<const ze_event_handle_t> handles() const { return handles_; }

 private:
  std::vector<EventPtr> events_;
  std::vector<ze_event_handle_t> handles_;
};

// Leaves out the events that are already complete: the device need not wait for them, and they can
// return to the cache sooner.
WaitList wait_list_of_pending(std::span<const EventPtr> events);

}  // namespace mockdriver::adapters::level_zero
