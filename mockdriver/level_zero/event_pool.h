#pragma once

#include <cstddef>
#include <cstdint>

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
  std::size_t events = 0;  ///< That the program has not destroyed.
};

}  // namespace mockdriver::level_zero
