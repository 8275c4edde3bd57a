#include "adapters/common/queue.h"

#include "adapters/common/context.h"

namespace mockdriver::adapters {

std::shared_ptr<Event> Queue::enqueue(Command command, const Events& after) {
  check_events(after);
  return add_command(std::make_shared<Command>(prepare(std::move(command), *context())), after);
}

std::shared_ptr<Event> Queue::barrier(const Events& after) {
  check_events(after);
  return add_barrier(after);
}

std::shared_ptr<Event> Queue::timestamp(const Events& after) {
  auto reached = enqueue(Marker{}, after);
  if (options_.profiling) return reached;
  const std::lock_guard lock{timekeeper_mutex_};
  if (!timekeeper_) timekeeper_ = context()->create_queue({Order::kOutOfOrder, /*profiling=*/true});
  auto stamp = timekeeper_->enqueue(Marker{}, {reached});
  enqueue(Marker{}, {stamp});  // So that finish(), and later commands in order, follow the stamp.
  return stamp;
}

std::shared_ptr<Event> Queue::submit(CommandBuffer& buffer, const Events& after) {
  require(buffer.context() == context(), "the command buffer belongs to another context");
  check_events(after);
  return buffer.run_alone([&](const auto& executable) { return add_run(executable, after); });
}

void Queue::check_events(const Events& events) const {
  for (const auto& event : events) {
    require(event != nullptr, "a wait list holds a null event");
    require(event->context() == context(), "an event belongs to another context");
  }
}

}  // namespace mockdriver::adapters
