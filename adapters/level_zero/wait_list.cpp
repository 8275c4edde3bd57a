#include "adapters/level_zero/wait_list.h"

namespace mockdriver::adapters::level_zero {

WaitList wait_list_of_pending(std::span<const EventPtr> events) {
  WaitList waits;
  for (const EventPtr& event : events) {
    if (!event->poll()) waits.add(event);
  }
  return waits;
}

}  // namespace mockdriver::adapters::level_zero
