#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>

#include "mockdriver/core/shared_signals.h"
#include "mockdriver/level_zero/context.h"
#include "mockdriver/level_zero/shared_file.h"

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

  // Of a pool for several processes.
  std::unique_ptr<SharedFile> file;
  Ref<core::SharedSignals> shared_signals;

  /// Counts the events that the program has not destroyed. False if another has this index.
  bool take(std::uint32_t index) {
    ++events_;
    return users_[index / kBlock][index % kBlock]++ == 0;
  }
  void give_back(std::uint32_t index) {
    --events_;
    --users_[index / kBlock][index % kBlock];
  }
  [[nodiscard]] std::size_t events() const { return events_; }

 private:
  /// In blocks, since a pool may be huge and barely used.
  static constexpr std::uint32_t kBlock = 64;
  std::unordered_map<std::uint32_t, std::array<std::uint32_t, kBlock>> users_;
  std::size_t events_ = 0;
};

}  // namespace mockdriver::level_zero
