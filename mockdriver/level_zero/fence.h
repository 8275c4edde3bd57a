#pragma once

#include <vector>

#include "mockdriver/core/command.h"
#include "mockdriver/level_zero/command_queue.h"

namespace mockdriver::level_zero {

class Fence : public api::Object {
 public:
  static constexpr api::Kind kKind = handle_kind("ze_fence", "fence");

  explicit Fence(CommandQueue& owner)
      : Object(kKind, &owner), queue(owner), signal(core::make<core::Signal>(*this, false)) {}
  ~Fence() override { signal->disown(); }

  [[nodiscard]] std::optional<api::Progress> progress() const override {
    return api::Progress::of(*signal);
  }

  /// For an execution. As on Intel's driver, it stands for that alone, even if it was not reset.
  void begin_use(Call& call);

  CommandQueue& queue;
  Ref<core::Signal> signal;
  /// Those that its latest execution signals, until a query has found it complete.
  std::vector<Ref<Event>> events;
};

}  // namespace mockdriver::level_zero
