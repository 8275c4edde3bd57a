#pragma once

#include <memory>
#include <vector>

#include "adapters/level_zero/context.h"

namespace mockdriver::adapters::level_zero {

// A command buffer as one closed list. The list waits for start(), gives each node an event from
// the context's cache, and signals end() after the last node.
class Executable final : public adapters::Executable {
 public:
  Executable(Context& context, std::shared_ptr<const Graph> graph);

  ze_command_list_handle_t list() const { return list_.get(); }
  ze_event_handle_t start() const { return start_.native(); }
  ze_event_handle_t end() const { return end_.native(); }

  // Call before each run, when the previous one has completed.
  void rearm();

 private:
  EventLease start_;
  EventLease end_;
  std::vector<EventLease> node_events_;
  ListHandle list_;  // Destroyed before the events that it names.
  bool armed_ = true;
};

}  // namespace mockdriver::adapters::level_zero
