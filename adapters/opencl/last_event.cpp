#include "adapters/opencl/last_event.h"

namespace mockdriver::adapters::opencl {

// The native event alone: the adapter's event holds the queue, which would then hold itself.
void LastEvent::remember(const EventPtr& event) { native_ = event->native(); }

}  // namespace mockdriver::adapters::opencl
