#include "mockdriver/forward/objects.h"

#include <cstring>
#include <limits>
#include <string>

#include "mockdriver/api/registry.h"
#include "mockdriver/api/runtime.h"
#include "mockdriver/api/work.h"
#include "mockdriver/core/history.h"
#include "mockdriver/forward/commands.h"
#include "mockdriver/forward/unknown.h"
#include "mockdriver/forward/untraced.h"

namespace mockdriver::forward {
namespace {

void release_and_forward(Crossing& crossing, Shadow& object, const char* done) {
  // What is wrong is recorded first, because the real driver may crash on it.
  if (object.references() == 0 || object.in_flight()) {
    crossing.call.release(object, done);
    crossing.forward();
  } else if (crossing.forward() && object.references() != 0) {
    crossing.call.release(object, done);
  }
  // The recording may hold the last references to events, pools and modules.
  if (object.references() == 0 && object.stream) object.stream->recorded.clear();
}

/// The shadow that an object which this call makes belongs to; may be null.
Shadow* parent_in(const Crossing& crossing) {
  for (std::size_t index = 0; index < crossing.roles.size(); ++index) {
    if (Shadow* const found = crossing.shadow(index)) return found;
  }
  return nullptr;
}

}  // namespace

Shadow* create(Crossing& crossing) {
  crossing.forward();
  return crossing.adopt(parent_in(crossing));
}

void pass(Crossing& crossing) { create(crossing); }

void retain(Crossing& crossing) {
  if (crossing.forward() && crossing.shadow(0)) crossing.call.retain(*crossing.shadow(0));
}

void release(Crossing& crossing) {
  if (Shadow* const object = crossing.shadow(crossing.roles.size() - 1)) {
    release_and_forward(crossing, *object, "destroyed");
  } else {
    crossing.forward();
  }
}

void signal_from_host(Crossing& crossing) {
  // First, because another thread may see it before the driver returns.
  if (Shadow* const event = crossing.shadow(0)) UntracedWaits::signal_from_host(*event);
  crossing.forward();
}

void free_allocation(Crossing& crossing, const api::Kind& kind, const void* address,
                     FreePolicy policy) {
  Shadows& shadows = Shadows::instance();
  const Ref<Shadow> allocation = shadows.resolve(crossing.call, address, kind);
  if (!allocation) {
    crossing.forward();
  } else if (policy != FreePolicy::kAtOnce || allocation->freed_in_order) {
    core::Engine& engine = crossing.call.engine();
    const std::vector<core::CommandRef> users = engine.history().users_of(
        *allocation, policy == FreePolicy::kBlocking ? std::numeric_limits<std::size_t>::max() : 0);
    if (!crossing.forward()) return;
    if (!users.empty()) observe(engine, users, true);
    release_unchecked(crossing.call, *allocation);
  } else {
    release_and_forward(crossing, *allocation, "freed");
    if (allocation->references() == 0) shadows.remove_allocation(*allocation);
  }
}

void release_unchecked(Call& call, Shadow& allocation) {
  const Ref<Shadow> kept = &allocation;
  if (allocation.references() == 0) return;
  call.runtime().registry().release(allocation, call.stack());
  Shadows::instance().remove_allocation(allocation);
}

void name_kernel(Shadow& kernel, const std::string& function) {
  kernel.function = api::lasting_copy(function);
}

const void* use_argument_value(const Crossing& crossing) {
  const void* pointer = nullptr;
  const auto* const value = crossing.argument<void*>(3);
  if (value && crossing.argument<std::size_t>(2) == sizeof pointer) {
    std::memcpy(static_cast<void*>(&pointer), value, sizeof pointer);
  }
  // Any eight bytes may equal a dead handle by chance, so only live ones count.
  if (Shadow* const object = Shadows::instance().peek(pointer)) object->mark_used();
  return pointer;
}

Handler common_handler(Action action) {
  switch (action) {
    case Action::kUnknown:
      return pass_unknown;
    case Action::kRetain:
      return retain;
    case Action::kDestroy:
      return release;
    default:
      return pass;
  }
}

}  // namespace mockdriver::forward
