#pragma once

#include <cstdint>
#include <unordered_set>

#include "mockdriver/level_zero/context.h"

namespace mockdriver::level_zero {

class EventPool : public api::Object {
 public:
  static constexpr api::Kind kKind = handle_kind("ze_event_pool", "event_pool");

  EventPool(Context& owner, const ze_event_pool_desc_t& desc, std::uint32_t counter_based)
      : Object(kKind, &owner),
        context(owner),
        flags(desc.flags),
        capacity(desc.count),
        counter_flags(counter_based) {}

  Context& context;
  const ze_event_pool_flags_t flags;
  const std::uint32_t capacity;
  /// ze_event_pool_counter_based_exp_flags_t; 0 for a pool of ordinary events.
  const std::uint32_t counter_flags;
  /// The indices of the events that the program has not destroyed.
  std::unordered_multiset<std::uint32_t> indices;
};

}  // namespace mockdriver::level_zero
