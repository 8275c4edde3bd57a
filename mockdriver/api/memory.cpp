#include "mockdriver/api/memory.h"

#include <fmt/core.h>

#include <cstring>
#include <new>
#include <utility>

#include "mockdriver/api/host_access/host_access.h"
#include "mockdriver/api/runtime_state.h"
#include "mockdriver/core/memory.h"

namespace mockdriver::api {
namespace {

using Block = core::Memory::Block;

Allocation* allocation_of(const Block* block) {
  return block ? dynamic_cast<Allocation*>(block->owner) : nullptr;
}

bool leaves(const Block& block, core::Address address, std::size_t size) {
  return address > block.range.end || size > block.range.end - address;
}

ledger::Finding overrun(const Block& block, core::Address address, std::size_t size) {
  const auto& owner = static_cast<const Object&>(*block.owner);
  const core::Address offset = address - block.range.begin;
  ledger::Finding finding = misuse(ledger::Rule::kCommandRange,
                                   fmt::format("{} bytes at offset {} leave {}, which has {} bytes",
                                               size, offset, owner.name(), block.range.size()),
                                   owner.kind().name);
  finding.fields.set(ledger::field::kOffset(offset));
  finding.fields.set(ledger::field::kBytes(size));
  finding.parties = {owner.creation()};
  return finding;
}

}  // namespace

checks::Epitaph epitaph_of(const Block& block) {
  return {block.name, block.kind, "freed", block.freed_at, block.created_at};
}

Storage::Storage(Call& call, Object& owner, std::size_t size, std::size_t alignment, Place place,
                 Homes homes, Code exhausted, Use use)
    : owner_(owner),
      place_(place),
      budgeted_(place == Place::kReserved ? 0 : size),
      holds_data_(use == Use::kData && place != Place::kReserved) {
  Runtime::State& state = call.runtime().state();
  if (place == Place::kDevice && !homes.empty()) {
    const auto home = std::ranges::find_if(homes, [&](const scenario::DevicePlace& device) {
      return state.device_memory.has_room(device, size);
    });
    if (home == homes.end()) answer(exhausted);
    home_ = *home;
  }
  if (!state.rules->on_allocation(core::saturating_add(state.bytes_allocated, budgeted_))) {
    answer(exhausted);
  }
  try {
    range_ = state.engine.memory().allocate(size, alignment, owner,
                                            !state.host_access && place != Place::kReserved);
  } catch (const std::bad_alloc&) {
    answer(exhausted);
  }
  state.races.forget(range_);
  state.bytes_allocated += budgeted_;
  if (home_) state.device_memory.take(*home_, size);
  if (!holds_data_) return;
  if (state.host_access) state.host_access->allocated(range_);
  if (!state.fresh) return;
  state.fresh->bytes.add(range_);
  if (place != Place::kDevice) state.fresh->bytes.expose(range_.begin);
}

void Storage::mark_written() const {
  if (auto& fresh = Runtime::instance().state().fresh) fresh->bytes.define(range_);
}

void Storage::share(const os::SharedPages& pages, bool keep_data) const {
  Runtime::State& state = Runtime::instance().state();
  const std::size_t page = os::page_size();
  const std::size_t size = (range_.size() + page - 1) / page * page;
  if (state.host_access) state.host_access->lend_to_engine(range_);
  for (std::size_t offset = 0; keep_data && offset < size; offset += page) {
    // Pages that nobody has touched stay free.
    const std::span bytes(data() + offset, page);
    if (bytes.front() != std::byte{0} || std::memcmp(&bytes[0], &bytes[1], page - 1) != 0) {
      pages.write(offset, bytes);
    }
  }
  pages.map(0, size, data());
  // Nothing tells us what another process writes.
  if (state.fresh) state.fresh->bytes.remove(range_.begin);
}

std::optional<Storage::PagePart> Storage::share_if_packed() const {
  core::Memory::Backing& backing =
      *Runtime::instance().engine().memory().find(range_.begin)->backing;
  if (!backing.is_packed) return std::nullopt;
  const std::span page(backing.pages.data(), backing.pages.size());
  if (!backing.file) {
    auto file = std::make_unique<os::SharedPages>(page.size());
    file->write(0, page);
    file->map(0, page.size(), page.data());
    backing.file = std::move(file);
  }
  if (auto& fresh = Runtime::instance().state().fresh) fresh->bytes.remove(range_.begin);
  return PagePart{backing.file->name(), range_.begin - core::address_of(page.data())};
}

void Storage::move_into_page(std::size_t offset) {
  range_ = Runtime::instance().engine().memory().shift(range_, offset);
}

void Storage::free() {
  if (std::exchange(freed_, true)) return;
  Runtime::State& state = Runtime::instance().state();
  state.bytes_allocated -= budgeted_;
  if (home_) state.device_memory.give_back(*home_, range_.size());
  state.engine.memory().free(range_, owner_.Object::name(), owner_.kind().name,
                             owner_.destroyed_at(), state.engine.history().last_command());
  if (state.host_access && holds_data_) state.host_access->freed(range_);
  if (!state.fresh) return;
  state.fresh->bytes.remove(range_.begin);
  state.fresh->forget_origins(range_);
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

bool is_in_devices_reach(Call& call, const void* pointer) {
  const core::Address address = core::address_of(pointer);
  return call.engine().memory().find_near(address) || call.runtime().foreign_memory().find(address);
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
  if (leaves(*block, address, size)) throw Error(error, overrun(*block, address, size));
  block->owner->mark_used();
  return allocation_of(block);
}

void need_bytes(Call& call, core::Work& work, const void* pointer, std::size_t size, Code error) {
  if (Allocation* allocation = check_range(call, pointer, size, error))
    work.needs.emplace_back(allocation);
  const core::Address address = core::address_of(pointer);
  const Block* const piece = call.engine().memory().find_piece(address);
  if (!piece) return;
  if (!piece->owner)
    return void(call.report(checks::used_in_call(epitaph_of(*piece), call.stack())));
  if (leaves(*piece, address, size)) call.report(overrun(*piece, address, size));
  piece->owner->mark_used();
  work.needs.emplace_back(piece->owner);
}

void check_context_of_memory(Call& call, const core::Work& work, const Object& context) {
  for (const Ref<core::Object>& need : work.needs) {
    const auto& object = static_cast<const Object&>(*need);
    if (object.parent() == &context || object.footprint().bytes == 0) continue;
    // To a copy, what the host can reach is the program's own memory.
    const auto* const allocation = dynamic_cast<const Allocation*>(&object);
    if (!allocation || (work.kind != core::CommandKind::kKernel && object.footprint().host_visible))
      continue;
    ledger::Finding finding = misuse(ledger::Rule::kOtherContext,
                                     fmt::format("{} belongs to {}, not to {}", object.name(),
                                                 object.parent()->name(), context.name()),
                                     object.kind().name);
    finding.parties = {object.creation()};
    call.report(std::move(finding));
  }
}

}  // namespace mockdriver::api
