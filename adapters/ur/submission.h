#pragma once

// What the entry points that enqueue or record a command share.

#include <span>

#include "adapters/ur/objects.h"

// The last parameters of every urEnqueue function, and of every urCommandBufferAppend function.
#define ENQUEUE_TAIL \
  std::uint32_t wait_count, const ur_event_handle_t *waits, ur_event_handle_t *event
#define APPEND_TAIL                                                            \
  std::uint32_t point_count, const ur_exp_command_buffer_sync_point_t *points, \
      std::uint32_t wait_count, const ur_event_handle_t *,                     \
      ur_exp_command_buffer_sync_point_t *point, ur_event_handle_t *event,     \
      ur_exp_command_buffer_command_handle_t *handle
#define ENQUEUING Enqueuing(queue, wait_count, waits, event)
#define APPENDING Appending(target, point_count, points, point, wait_count > 0 || event || handle)

namespace mockdriver::adapters::ur {

using std::size_t;
using Target = ur_exp_command_buffer_handle_t;

class Enqueuing {
 public:
  Enqueuing(ur_queue_handle_t queue, ENQUEUE_TAIL) : queue_(&use(queue)), event_(event) {
    refuse_unless(wait_count == 0 || waits, UR_RESULT_ERROR_INVALID_EVENT_WAIT_LIST);
    for (ur_event_handle_t wait : std::span{waits, wait_count}) {
      refuse_unless(wait != nullptr, UR_RESULT_ERROR_INVALID_EVENT_WAIT_LIST);
      if (auto pending = wait->event()) after_.push_back(std::move(pending));
    }
  }

  void command(ur_command_t type, Command command, bool blocking = false) const {
    start(type, blocking, [&](Queue& queue) { return queue.enqueue(std::move(command), after_); });
  }
  void barrier() const {
    start(UR_COMMAND_EVENTS_WAIT_WITH_BARRIER, false,
          [&](Queue& queue) { return queue.barrier(after_); });
  }
  void timestamp(bool blocking) const {
    start(UR_COMMAND_TIMESTAMP_RECORDING_EXP, blocking,
          [&](Queue& queue) { return queue.timestamp(after_); });
  }
  void run(CommandBuffer& buffer) const {
    start(UR_COMMAND_ENQUEUE_COMMAND_BUFFER_EXP, false,
          [&](Queue& queue) { return queue.submit(buffer, after_); });
  }

 private:
  template <typename Enqueue>
  void start(ur_command_t type, bool blocking, const Enqueue& enqueue) const {
    std::shared_ptr<Event> event = enqueue(*queue_->queue);
    if (blocking) wait_or_finish(*event);
    if (!event_) return;
    auto handle = std::make_unique<ur_event_handle_t_>(queue_, type);
    if (type == UR_COMMAND_TIMESTAMP_RECORDING_EXP) handle->kept = event;
    handle->ticket = queue_->events.hold(std::move(event));
    hand_over(handle, event_);
  }

  // After a blocking call, failed or not, the caller may free the memory that the command uses.
  void wait_or_finish(Event& event) const {
    FirstError errors;
    if (!errors.attempt([&] { event.wait(); })) errors.attempt([&] { queue_->finish(); });
    errors.rethrow();
  }

  ur_queue_handle_t queue_;
  ur_event_handle_t* event_;
  Events after_;
};

class Appending {
 public:
  Appending(Target target, std::uint32_t count, const ur_exp_command_buffer_sync_point_t* points,
            ur_exp_command_buffer_sync_point_t* point, bool wants_events_or_updates)
      : buffer_(*use(target).buffer), point_(point) {
    refuse_unless(!wants_events_or_updates, UR_RESULT_ERROR_UNSUPPORTED_FEATURE);
    refuse_unless(count == 0 || points,
                  UR_RESULT_ERROR_INVALID_COMMAND_BUFFER_SYNC_POINT_WAIT_LIST_EXP);
    for (const auto each : std::span{points, count}) after_.push_back(SyncPoint{each});
  }

  void command(Command command) const {
    const SyncPoint point = buffer_.record(std::move(command), after_);
    if (point_) *point_ = static_cast<ur_exp_command_buffer_sync_point_t>(point);
  }

 private:
  CommandBuffer& buffer_;
  ur_exp_command_buffer_sync_point_t* point_;
  std::vector<SyncPoint> after_;
};

inline Location in(ur_mem_handle_t buffer, size_t offset) {
  return {use(buffer).as_buffer(), offset};
}

template <typename Owner>
Location at(Owner* owner, const void* pointer) {
  return use(owner).context->locate(non_null(pointer));
}

}  // namespace mockdriver::adapters::ur
