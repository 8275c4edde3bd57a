#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "mockdriver/api/object.h"

namespace mockdriver::api {

/// Slots are never given back to the system, so a stale handle can always be read.
class HandleTable {
 public:
  /// A dead slot is reused only after this many more have died.
  static constexpr std::size_t kQuarantine = std::size_t{1} << 16;

  Slot& take() {
    if (dead_.size() > kQuarantine) {
      Slot* oldest = dead_.front();
      dead_.pop_front();
      return *oldest;
    }
    if (slabs_.empty() || slabs_.back().used == slabs_.back().size) add_slab();
    return slabs_.back().slots.get()[slabs_.back().used++];
  }

  void give_back(Slot& slot) { dead_.push_back(&slot); }

  /// Null unless `handle` points to a slot. It is not read to find that out.
  [[nodiscard]] const Slot* find(const void* handle) const {
    const auto address = reinterpret_cast<std::uintptr_t>(handle);
    for (const Slab& slab : slabs_) {
      const std::uintptr_t offset = address - reinterpret_cast<std::uintptr_t>(slab.slots.get());
      if (offset < slab.used * sizeof(Slot)) {
        return offset % sizeof(Slot) == 0 ? static_cast<const Slot*>(handle) : nullptr;
      }
    }
    return nullptr;
  }

  template <typename Visit>
  void for_each(const Visit& visit) const {
    for (const Slab& slab : slabs_) {
      for (const Slot& slot : std::span(slab.slots.get(), slab.used)) visit(slot);
    }
  }

 private:
  struct Slab {
    // On the heap, where leak checkers look for the pointers that keep our objects reachable.
    // calloc leaves the pages untouched.
    std::unique_ptr<Slot, void (*)(void*)> slots;
    std::size_t size;
    std::size_t used;
  };

  void add_slab() {
    constexpr std::size_t kFirstSize = 4096;
    const std::size_t size = slabs_.empty() ? kFirstSize : 4 * slabs_.back().size;
    Slab slab{{static_cast<Slot*>(std::calloc(size, sizeof(Slot))), &std::free}, size, 0};
    if (!slab.slots) throw std::bad_alloc();
    slabs_.push_back(std::move(slab));
  }

  std::vector<Slab> slabs_;
  std::deque<Slot*> dead_;
};

}  // namespace mockdriver::api
