#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include "adapters/common/queue.h"

namespace mockdriver::adapters::ur {

// The events behind one queue's event handles. A caller may keep a handle long after its command
// has completed: SYCL keeps one for each run of a graph until the queue is destroyed. Finishing the
// queue takes the events back, so that such handles cost the driver nothing.
class HeldEvents {
 public:
  using Ticket = std::uint64_t;

  Ticket hold(std::shared_ptr<Event> event);
  // Null when the event has been taken back, which means that its command succeeded.
  std::shared_ptr<Event> find(Ticket ticket);
  void drop(Ticket ticket);

  void finish(Queue& queue);

 private:
  std::mutex mutex_;
  std::map<Ticket, std::shared_ptr<Event>> events_;
  Ticket next_ = 1;
  Ticket first_untainted_ = 1;  // An earlier event may have a failure to report.
  unsigned finishing_ = 0;
};

}  // namespace mockdriver::adapters::ur
