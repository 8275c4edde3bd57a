#include "mockdriver/forward/objects.h"

#include <cstring>
#include <string>

#include "mockdriver/api/registry.h"
#include "mockdriver/api/runtime.h"
#include "mockdriver/api/work.h"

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
  if (Shadow* const object = crossing.shadow(0)) {
    release_and_forward(crossing, *object, "destroyed");
  } else {
    crossing.forward();
  }
}

void free_allocation(Crossing& crossing, const api::Kind& kind, const void* address, bool checked) {
  Shadows& shadows = Shadows::instance();
  const Ref<Shadow> allocation = shadows.resolve(crossing.call, address, kind);
  if (!allocation) {
    crossing.forward();
  } else if (!checked || allocation->freed_in_order) {
    if (crossing.forward()) release_unchecked(crossing.call, *allocation);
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

}  // namespace mockdriver::forward
