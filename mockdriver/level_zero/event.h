#pragma once

#include <cstdint>
#include <memory>

#include "mockdriver/core/command.h"
#include "mockdriver/level_zero/event_pool.h"
#include "mockdriver/level_zero/implicit_counter.h"

namespace mockdriver::level_zero {

class CommandList;
struct Step;

/// A graph that is being captured: what is appended to its lists goes to it, and does not run.
class Capture {
 public:
  /// `list` joins the capture if it is not yet a part of it.
  virtual void record(CommandList& list, Step step) = 0;
  /// Throws. `operation` is, say, "waiting on the host".
  [[noreturn]] virtual void refuse(const char* operation) const = 0;

 protected:
  ~Capture() = default;
};

/// An appended command that signals a counter-based event. The event stands for the latest such
/// command, and a wait keeps the one that it stood for when the wait was appended.
class SignalPoint : public core::Counted {
 public:
  ~SignalPoint() override;

  /// Its latest execution. Null while its list has not been executed.
  core::CommandRef command;
  /// Set by its first execution. Null if that is submitted as it is appended.
  Ref<core::Signal> first_execution;
  /// Whether each execution makes the event stand for it again. Not so inside a graph.
  bool moves_event = true;
};

class Event : public api::Object {
 public:
  static constexpr api::Kind kKind = handle_kind("ze_event", "event");

  /// Packed, because programs keep events by the million.
  struct Traits {
    std::uint8_t signal_scope = 0;
    std::uint8_t wait_scope = 0;
    bool timestamps : 1 = false;
    bool host_visible : 1 = true;
    /// ze_event_counter_based_flags_t; 0 for an ordinary event.
    std::uint8_t counter_flags = 0;
    std::uint32_t index = 0;  ///< In its pool.
  };

  /// A counter-based event may have no pool.
  Event(Context& owner, EventPool* from, const Traits& created_with);
  ~Event() override;

  [[nodiscard]] bool counter_based() const { return traits.counter_flags != 0; }

  [[nodiscard]] EventPool* pool() const {
    return &parent()->kind() == &EventPool::kKind ? static_cast<EventPool*>(parent()) : nullptr;
  }
  [[nodiscard]] Context& context() const {
    return pool() ? pool()->context : static_cast<Context&>(*parent());
  }
  /// An ordinary event's state, made when it is first needed.
  [[nodiscard]] const Ref<core::Signal>& signal() const;

  ImplicitCounter& implicit_counter() { return implicit_counter_; }

  /// Makes that state the one that its pool shares with other processes.
  void share(Call& call);
  [[nodiscard]] std::optional<api::Progress> progress() const override;

  /// Makes a command wait for it; for a counter-based event, for `point`.
  void add_wait(core::Submission& submission, const SignalPoint* point);
  /// The host's wait. A timeout of 0 polls.
  ze_result_t wait(Call& call, core::Nanoseconds timeout);
  void reset_from_host(Call& call);

  // For the rules of an ordinary event's use. The first three are told of commands as submitted.

  void note_wait(Call& call, const core::CommandRef& waiter);
  void note_signal(const core::CommandRef& setter);
  void note_reset();
  /// `reset` is about to clear it. Reports a waiter that might have come too late to see it set.
  void check_reset(const core::Command& reset);
  /// Of the command that signalled it; for a counter-based event, of `point`.
  [[nodiscard]] ze_synchronized_timestamp_data_ext_t host_times(const SignalPoint* point) const;
  /// The same times in ticks of the device's timer.
  [[nodiscard]] ze_kernel_timestamp_result_t timestamps(const SignalPoint* point,
                                                        std::uint32_t bits) const;

  const Traits traits;
  /// A counter-based event's state. It is complete until a command first signals it.
  Ref<SignalPoint> latest;
  /// The capture in which it has been signalled, until that ends.
  Capture* capture = nullptr;

 private:
  /// Apart, and made only when it is needed.
  struct Uses : core::Pooled {
    core::Commands waiters;  ///< The first few since it was last cleared.
    core::CommandRef signalled_again_by;
  };

  Uses& uses();
  void report_stale_wait(Call& call) const;

  mutable Ref<core::Signal> signal_;
  std::unique_ptr<Uses> uses_;
  /// In the order of submission, there has been a signal since the last reset.
  bool is_spent_ = false;
  ImplicitCounter implicit_counter_;
};

/// Reports an event that records no timestamps.
void check_timestamps(Call& call, const Event& event);

}  // namespace mockdriver::level_zero
