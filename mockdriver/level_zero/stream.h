#pragma once

#include <cstdint>
#include <vector>

#include "mockdriver/core/queue.h"
#include "mockdriver/level_zero/event.h"
#include "mockdriver/level_zero/semaphore.h"

namespace mockdriver::level_zero {

/// An event as a command uses it.
struct EventUse {
  Ref<Event> event;
  Ref<SignalPoint> point;  ///< For a counter-based event.
};

/// An appended command. A regular list keeps its steps, and submits them at each execution.
struct Step {
  Ref<core::Work> work;
  core::Order order;
  std::vector<EventUse> waits;
  EventUse signal;
  Ref<Event> reset;
  core::Commands after;
  bool crosses_contexts = false;  ///< Its source may be memory of another context.
  /// Runs on the host in place of `work`.
  core::Callback host_function;
  Ref<SemaphoreUses> semaphores;
};

/// Where commands run: the device's side of a command queue or an immediate list.
class Stream {
 public:
  /// `owner` holds the stream, and already has its name.
  Stream(Call& call, api::Object& owner, Device& device, const ze_command_queue_desc_t& desc);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  /// Throws unless `desc` is valid for the device.
  static void check(Call& call, const Device& device, const ze_command_queue_desc_t& desc);
  /// Reports the work that is pending as `context` is destroyed.
  static void check_idle(Call& call, const Context& context);
  /// Waits for every stream of the device and its sub-devices.
  static ze_result_t synchronize_all(Call& call, const Device& device);

  /// `recorded_in` is what holds the step, if it was recorded, and `fence` that of its execution.
  core::CommandRef submit(Call& call, const Step& step, core::Order order,
                          api::Object* recorded_in = nullptr, api::Object* fence = nullptr);
  core::CommandRef submit(Call& call, const Step& step) { return submit(call, step, step.order); }
  /// Ends a list, after all earlier commands. It sets `fence`.
  core::CommandRef end_batch(Call& call, core::Order order, core::Signal* fence = nullptr);

  ze_result_t synchronize(Call& call, core::Nanoseconds timeout);
  /// Ends a call that submitted work: a synchronous stream waits for it.
  ze_result_t end_submission(Call& call);
  /// The first failure among the commands up to `last`, which have completed. It is given once.
  core::Failure take_failure(std::uint64_t last) { return failures_->take(last); }

  [[nodiscard]] const ze_command_queue_desc_t& desc() const { return desc_; }

 private:
  core::CommandRef enqueue(core::Submission&& submission, core::Order order);
  core::Submission run_on_host(Call& call, core::Submission start, const Step& step,
                               core::Order order);

  api::Object& owner_;
  Device& device_;
  ze_command_queue_desc_t desc_;
  core::Queue queue_;
  const Ref<core::FailureLog> failures_ = core::make<core::FailureLog>();
  Stream* older_ = nullptr;
  Stream* newer_ = nullptr;
};

}  // namespace mockdriver::level_zero
