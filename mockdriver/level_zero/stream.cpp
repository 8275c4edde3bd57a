#include "mockdriver/level_zero/stream.h"

#include <fmt/core.h>

#include "mockdriver/api/runtime.h"
#include "mockdriver/api/work.h"
#include "mockdriver/core/history.h"
#include "mockdriver/level_zero/memory.h"

namespace mockdriver::level_zero {
namespace {

Stream* newest_stream = nullptr;

void add_signal(core::Submission& submission, const EventUse& use) {
  if (!use.point) {
    submission.sets.push_back(use.event->signal());
    submission.needs.emplace_back(use.event);
    return;
  }
  submission.keeps.emplace_back(use.event);
  if (use.point->first_execution && !use.point->command) {
    submission.sets.push_back(use.point->first_execution);
  }
}

}  // namespace

// The core queue is out-of-order even for an in-order list, whose steps are all barriers: the
// regular lists that it runs keep their own order.
Stream::Stream(Call& call, api::Object& owner, Device& device, const ze_command_queue_desc_t& desc)
    : owner_(owner),
      device_(device),
      desc_(desc),
      queue_(call.engine(), owner.queue_name(), false),
      older_(std::exchange(newest_stream, this)) {
  desc_.pNext = nullptr;
  if (older_) older_->newer_ = this;
}

Stream::~Stream() {
  if (older_) older_->newer_ = newer_;
  (newer_ ? newer_->older_ : newest_stream) = older_;
}

void Stream::check(Call& call, const Device& device, const ze_command_queue_desc_t& desc) {
  check_at_most(call, desc.flags, 0x7, "the queue's flags");
  check_at_most(call, desc.mode, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS, "the queue's mode");
  check_at_most(call, desc.priority, ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH,
                "the queue's priority");
  const std::uint32_t queues = device.queue_group(desc.ordinal).queues;
  if (desc.index >= queues) {
    api::invalid(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 fmt::format("the index is {}, but queue group {} has {} queues", desc.index,
                             desc.ordinal, queues));
  }
}

void Stream::check_idle(Call& call, const Context& context) {
  for (const Stream* each = newest_stream; each; each = each->older_) {
    if (each->owner_.parent() == &context) call.check_idle(context, "destroyed", each->owner_);
  }
}

ze_result_t Stream::synchronize_all(Call& call, const Device& device) {
  std::vector<std::pair<Ref<api::Object>, Stream*>> streams;
  for (Stream* each = newest_stream; each; each = each->older_) {
    if (each->device_.is_part_of(device)) streams.emplace_back(&each->owner_, each);
  }
  ze_result_t first_error = ZE_RESULT_SUCCESS;
  for (const auto& [owner, stream] : streams) {
    const ze_result_t result = stream->synchronize(call, core::kForever);
    if (first_error == ZE_RESULT_SUCCESS) first_error = result;
  }
  return first_error;
}

core::CommandRef Stream::submit(Call& call, const Step& step, core::Order order,
                                api::Object* recorded_in, api::Object* fence) {
  if (Memory::any_opened()) [[unlikely]] {
    check_owners_of_memory(call, *step.work);
  }
  // Not a braced list, for which GCC zeroes the whole structure first.
  core::Submission submission;
  submission.work = step.work;
  submission.after.append(step.after);
  submission.needs.emplace_back(&owner_);
  if (recorded_in) submission.needs.emplace_back(recorded_in);
  if (fence) submission.needs.emplace_back(fence);
  for (const EventUse& use : step.waits) use.event->add_wait(submission, use.point.get());
  if (step.host_function) submission = run_on_host(call, std::move(submission), step, order);
  if (step.signal.event) add_signal(submission, step.signal);
  if (step.reset) {
    submission.resets.push_back(step.reset->signal());
    submission.needs.emplace_back(step.reset);
  }
  if (step.semaphores) step.semaphores->add_to(submission);
  core::CommandRef command = enqueue(std::move(submission), order);
  if (step.semaphores) step.semaphores->note_submitted(command);
  for (const EventUse& use : step.waits) use.event->note_wait(call, command);
  if (step.signal.event) step.signal.event->note_signal(command);
  if (step.reset) step.reset->note_reset();
  if (const Ref<SignalPoint>& point = step.signal.point) {
    point->command = command;
    if (point->moves_event) step.signal.event->latest = point;
  }
  return command;
}

/// Submits `start`, which leads to the function's call, and returns what follows its return.
core::Submission Stream::run_on_host(Call& call, core::Submission start, const Step& step,
                                     core::Order order) {
  core::Submission end{.work = start.work, .needs = start.needs};
  const core::CommandRef ready = enqueue(std::move(start), order);
  const core::CommandRef returned =
      call.engine().host_command(step.work->stack, owner_.queue_name());
  call.engine().when(*ready, core::Command::State::kComplete,
                     [function = step.host_function, ready, returned] {
                       if (!ready->failure()) function();
                       const api::Control control;
                       if (returned->complete()) return;
                       control.runtime.engine().complete_host_command(*returned);
                     });
  end.after = {ready, returned};
  return end;
}

core::CommandRef Stream::end_batch(Call& call, core::Order order, core::Signal* fence) {
  // It needs neither the queue, the lists nor the fence: a program that has seen the last command
  // complete may destroy them.
  core::Submission submission{.work = api::no_work(call, core::CommandKind::kBatch)};
  if (fence) submission.sets.emplace_back(fence);
  return enqueue(std::move(submission), order);
}

core::CommandRef Stream::enqueue(core::Submission&& submission, core::Order order) {
  submission.failures = failures_;
  return queue_.submit(std::move(submission), order);
}

ze_result_t Stream::synchronize(Call& call, core::Nanoseconds timeout) {
  // Another thread may destroy the owner, or submit more, during the wait.
  const Ref<api::Object> owner = &owner_;
  const std::uint64_t last = call.engine().history().last_command();
  const core::WaitResult result = queue_.finish(timeout);
  return result_of(call, result,
                   result == core::WaitResult::kDone ? take_failure(last) : core::Failure{});
}

ze_result_t Stream::end_submission(Call& call) {
  if (desc_.mode != ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS) return ZE_RESULT_SUCCESS;
  return synchronize(call, core::kForever);
}

}  // namespace mockdriver::level_zero
