#pragma once

// The engine mirrors the real driver's commands, without their effects. A mirrored command
// completes when the host observes the real one, which is all that the lifetime checks ask about.

#include <memory>
#include <vector>

#include "mockdriver/forward/crossing.h"
#include "mockdriver/forward/gates.h"

namespace mockdriver::forward {

/// The command that the call's arguments describe. `event` and `kernel` are the API's kinds.
Step step_of(Crossing& crossing, const api::Kind& event, const api::Kind& kernel);
/// One that only orders others.
Step batch_step(Call& call, core::Order order);

/// The commands that one call submits to a queue.
class Mirror {
 public:
  Mirror(Call& call, Shadow& queue, Shadow* fence = nullptr)
      : call_(call), queue_(queue), fence_(fence) {}

  void submit(const Step& step) { submit(step, step.order, nullptr); }
  /// Submits what `list` has recorded.
  void replay(Shadow& list);

  [[nodiscard]] bool is_delayed() const;
  void delay_behind(std::shared_ptr<Gate> gate) const;

  /// The real driver has taken the commands, and so they need their objects from now on.
  void confirm() const;
  /// It has refused them, and so they touch no memory.
  void withdraw() const;
  [[nodiscard]] const core::CommandRef& last() const { return commands_.back().command; }

 private:
  struct Submitted {
    core::CommandRef command;
    std::vector<Ref<Shadow>> needs;
  };

  void submit(const Step& step, core::Order order, Shadow* recorded_in);

  Call& call_;
  Shadow& queue_;
  Shadow* fence_;
  std::vector<Submitted> commands_;
};

/// Throws, with a finding, if something that `list` has recorded is destroyed.
void check_recording(Call& call, const Shadow& list);

/// The host has seen that these are complete. Null ones are left out.
void observe(core::Engine& engine, std::span<const core::CommandRef> commands, bool blocking);
/// The host has seen something that we cannot trace, so it may know that anything is complete.
void observe_everything(core::Engine& engine);

/// Handles a call that waits for all commands of its first argument.
void finish_queue(Crossing& crossing);

}  // namespace mockdriver::forward
