#include "mockdriver/forward/objects.h"

#include <set>
#include <string>

#include "mockdriver/api/registry.h"
#include "mockdriver/api/runtime.h"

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

}  // namespace

Shadow* parent_in(const Crossing& crossing) {
  for (std::size_t index = 0; index < crossing.roles.size(); ++index) {
    if (Shadow* const found = crossing.shadow(index)) return found;
  }
  return nullptr;
}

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

void name_kernel(Shadow& kernel, std::string_view function) {
  // Commands outlive their kernels.
  static auto* const names = new std::set<std::string, std::less<>>;
  kernel.function = *names->emplace(function).first;
}

}  // namespace mockdriver::forward
