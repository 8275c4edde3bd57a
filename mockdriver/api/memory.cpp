#include "mockdriver/api/memory.h"

#include <fmt/core.h>

#include <new>
#include <utility>

#include "mockdriver/api/runtime_state.h"
#include "mockdriver/core/memory.h"

namespace mockdriver::api {
namespace {

using Block = core::Memory::Block;

Allocation* allocation_of(const Block* block) {
  return block ? dynamic_cast<Allocation*>(block->owner) : nullptr;
}

}  // namespace

checks::Epitaph epitaph_of(const Block& block) {
  return {block.name, block.kind, "freed", block.freed_at};
}

Storage::Storage(Call& call, Object& owner, std::size_t size, std::size_t alignment, Place place,
                 Code exhausted)
    : owner_(owner), place_(place), budgeted_(place == Place::kReserved ? 0 : size) {
  Runtime::State& state = call.runtime().state();
  const std::uint64_t on_device = place == Place::kDevice ? size : 0;
  if (core::saturating_add(state.device_bytes_allocated, on_device) >
          state.profile.global_memory * state.profile.devices ||
      !state.rules->on_allocation(core::saturating_add(state.bytes_allocated, budgeted_))) {
    answer(exhausted);
  }
  try {
    range_ = state.engine.memory().allocate(size, alignment, owner);
  } catch (const std::bad_alloc&) {
    answer(exhausted);
  }
  state.races.forget(range_);
  state.bytes_allocated += budgeted_;
  state.device_bytes_allocated += on_device;
}

void Storage::free() {
  if (std::exchange(freed_, true)) return;
  Runtime::State& state = Runtime::instance().state();
  state.bytes_allocated -= budgeted_;
  if (place_ == Place::kDevice) state.device_bytes_allocated -= range_.size();
  state.engine.memory().free(range_, owner_.Object::name(), owner_.kind().name,
                             owner_.destroyed_at(), state.engine.history().last_command());
}

Allocation* find_allocation(Call& call, const void* pointer) {
  Allocation* allocation = allocation_of(call.engine().memory().find(core::address_of(pointer)));
  if (allocation && !call.tears_down()) allocation->mark_used();
  return allocation;
}

Allocation& allocation_to_free(Call& call, const void* pointer, Code error) {
  const core::Address address = core::address_of(pointer);
  const Block* block = call.engine().memory().find_near(address);
  if (block && !block->owner) {
    throw Error(error, checks::ended_twice(epitaph_of(*block), "freed", call.stack()));
  }
  Allocation* allocation = allocation_of(block);
  if (!allocation) invalid(error, "the pointer is not one that the driver allocated");
  if (address != block->range.begin) {
    invalid(error, fmt::format("the pointer is {} bytes past the start of {}",
                               address - block->range.begin, allocation->name()));
  }
  return *allocation;
}

void free_allocation(Call& call, Allocation& allocation) {
  // Another thread may have freed it while this one waited for its users.
  const Ref<Allocation> kept = &allocation;
  call.release(allocation, "freed");
  allocation.storage.free();
}

void free_allocation_when_idle(Call& call, Allocation& allocation) {
  const Ref<Allocation> kept = &allocation;
  call.runtime().registry().release(allocation, call.stack());
  call.engine().memory().defer_free(allocation.storage.range());
  allocation.storage.free();
}

void free_allocation(core::Execution& execution, Allocation& allocation) {
  if (allocation.references() == 0) return;
  const Ref<Allocation> kept = &allocation;
  execution.write(allocation.storage.range());
  Runtime::instance().registry().release(allocation, execution.command.stack());
  allocation.storage.free();
}

bool is_driver_memory(core::Address address) {
  return Runtime::instance().engine().memory().find(address) != nullptr;
}

void forget_accesses(core::Range range) { Runtime::instance().state().races.forget(range); }

Allocation* check_range(Call& call, const void* pointer, std::size_t size, Code error) {
  const core::Address address = core::address_of(pointer);
  const Block* block = call.engine().memory().find_near(address);
  if (!block) {
    if (size > ~address) invalid(error, "the size reaches past the end of the address space");
    return nullptr;
  }
  if (!block->owner) throw Error(error, checks::used_in_call(epitaph_of(*block), call.stack()));
  if (address > block->range.end || size > block->range.end - address) {
    const auto& owner = static_cast<const Object&>(*block->owner);
    const core::Address offset = address - block->range.begin;
    ledger::Finding finding =
        misuse(ledger::Rule::kCommandRange,
               fmt::format("{} bytes at offset {} leave {}, which has {} bytes", size, offset,
                           owner.name(), block->range.size()),
               owner.kind().name);
    finding.fields.set(ledger::field::kOffset(offset));
    finding.fields.set(ledger::field::kBytes(size));
    finding.parties = {owner.creation()};
    throw Error(error, std::move(finding));
  }
  block->owner->mark_used();
  return allocation_of(block);
}

}  // namespace mockdriver::api
