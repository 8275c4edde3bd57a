#include "adapters/ur/held_events.h"

namespace mockdriver::adapters::ur {

HeldEvents::Ticket HeldEvents::hold(std::shared_ptr<Event> event) {
  const std::lock_guard lock{mutex_};
  events_.emplace(next_, std::move(event));
  return next_++;
}

std::shared_ptr<Event> HeldEvents::find(Ticket ticket) {
  const std::lock_guard lock{mutex_};
  const auto found = events_.find(ticket);
  return found == events_.end() ? nullptr : found->second;
}

void HeldEvents::drop(Ticket ticket) {
  const std::lock_guard lock{mutex_};
  events_.erase(ticket);
}

void HeldEvents::finish(Queue& queue) {
  std::unique_lock lock{mutex_};
  const Ticket end = next_;
  const bool alone = finishing_++ == 0;
  lock.unlock();
  FirstError errors;
  const bool succeeded = errors.attempt([&] { queue.finish(); });
  lock.lock();
  --finishing_;
  if (!succeeded) first_untainted_ = next_;
  // A failure is reported once, perhaps to another thread. And timestamps live in the events.
  if (alone && finishing_ == 0 && first_untainted_ < end && !queue.options().profiling) {
    events_.erase(events_.lower_bound(first_untainted_), events_.lower_bound(end));
  }
  errors.rethrow();
}

}  // namespace mockdriver::adapters::ur
