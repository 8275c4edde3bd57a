#include "mockdriver/forward/shadow.h"

#include "mockdriver/api/handle_table.h"
#include "mockdriver/api/registry.h"
#include "mockdriver/api/runtime.h"
#include "mockdriver/core/memory.h"

namespace mockdriver::forward {

Shadow::~Shadow() {
  if (stand_in_.size() != 0) api::Runtime::instance().engine().memory().remove_stand_in(stand_in_);
}

core::Range Shadow::bytes() {
  if (origin && owner()) {
    const core::Range whole = owner()->bytes();
    const core::Range part{whole.begin + *origin, whole.begin + *origin + size};
    return whole.contains(part) ? part : core::Range();
  }
  if (size != stand_in_.size()) {
    stand_in_ = api::Runtime::instance().engine().memory().add_stand_in(size, *this);
  }
  return stand_in_;
}

Shadows& Shadows::instance() {
  static auto* const shadows = new Shadows;
  return *shadows;
}

bool Shadows::Place::is_current() const { return slot->kind == kind && slot->serial == serial; }

Shadow& Shadows::add(Call& call, const api::Kind& kind, Shadow* parent, void* real,
                     bool host_visible) {
  auto& shadow = call.create<Shadow>(kind, parent, real, host_visible);
  const auto* const slot = shadow.handle<const api::Slot*>();
  places_[real] = {slot, &kind, slot->serial};
  if (places_.size() > prune_at_) {
    std::erase_if(places_, [](const auto& entry) { return !entry.second.is_current(); });
    prune_at_ = 2 * places_.size() + api::HandleTable::kQuarantine;
  }
  return shadow;
}

Shadow* Shadows::resolve(Call& call, const void* real, const api::Kind& kind,
                         std::optional<api::Code> error) {
  const auto found = real ? places_.find(real) : places_.end();
  if (found == places_.end() || !found->second.is_current()) return nullptr;
  const api::Slot& slot = *found->second.slot;
  const bool released = !slot.object || slot.object->references() == 0;
  if (released && (unseen_objects_ || slot.kind != &kind)) return nullptr;
  return &static_cast<Shadow&>(call.runtime().registry().resolve(call, &slot, kind, error));
}

Shadow* Shadows::peek(const void* real) const {
  const auto found = places_.find(real);
  if (found == places_.end() || !found->second.is_current()) return nullptr;
  return static_cast<Shadow*>(found->second.slot->object);
}

void Shadows::mark_valid(const void* real) {
  if (Shadow* const shadow = peek(real)) {
    shadow->lend<void*>();
  } else {
    places_.erase(real);
  }
}

void Shadows::add_allocation(Call& call, const api::Kind& kind, Shadow* context, void* address,
                             std::size_t size, bool host_visible) {
  Shadow& allocation = add(call, kind, context, address, host_visible);
  allocation.size = size;
  allocations_[reinterpret_cast<std::uintptr_t>(address)] = &allocation;
}

void Shadows::remove_allocation(const Shadow& allocation) {
  const auto found = allocations_.find(reinterpret_cast<std::uintptr_t>(allocation.real));
  // Another thread may have been given the address already.
  if (found != allocations_.end() && found->second.get() == &allocation) allocations_.erase(found);
}

Shadow* Shadows::allocation_at(const void* address) const {
  const auto at = reinterpret_cast<std::uintptr_t>(address);
  auto found = allocations_.upper_bound(at);
  if (found == allocations_.begin()) return nullptr;
  --found;
  return at - found->first < found->second->size ? found->second.get() : nullptr;
}

}  // namespace mockdriver::forward
