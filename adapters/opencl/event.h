#pragma once

#include <memory>

#include "adapters/common/queue.h"
#include "adapters/opencl/native.h"

namespace mockdriver::adapters::opencl {

// Keeps its queue alive, which it must be able to flush. So a queue must never hold an Event.
class Event final : public adapters::Event {
 public:
  Event(std::shared_ptr<adapters::Queue> queue, SharedEvent native)
      : adapters::Event(queue->context(), queue->options().profiling),
        queue_(std::move(queue)),
        native_(std::move(native)) {}
  // The caller's own, whose queue the caller flushes.
  Event(std::shared_ptr<adapters::Context> context, EventHandle foreign)
      : adapters::Event(std::move(context), /*profiled=*/false), native_(std::move(foreign)) {}

  // Null for an event of the caller's.
  adapters::Queue* queue() const { return queue_.get(); }
  const SharedEvent& native() const { return native_; }

  bool is_complete() override;
  void wait() override;
  NativeHandle native_handle() override;

 private:
  Profile read_profile() override;

  std::shared_ptr<adapters::Queue> queue_;
  SharedEvent native_;
};

using EventPtr = std::shared_ptr<Event>;

}  // namespace mockdriver::adapters::opencl
