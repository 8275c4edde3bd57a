// Queues, events and command buffers. What goes into them is in commands.cpp.

#include "adapters/ur/answer.h"
#include "adapters/ur/entry_points.h"
#include "adapters/ur/objects.h"

namespace mockdriver::adapters::ur {
namespace {

void create_queue(ur_context_handle_t context, ur_device_handle_t device,
                  const ur_queue_properties_t* properties, ur_queue_handle_t* out) {
  auto queue = std::make_unique<ur_queue_handle_t_>(context);
  refuse_unless(device == context->device, UR_RESULT_ERROR_INVALID_DEVICE);
  const ur_queue_flags_t flags = properties ? properties->flags : 0;
  refuse_unless(!(flags & UR_QUEUE_FLAG_ON_DEVICE), UR_RESULT_ERROR_INVALID_QUEUE_PROPERTIES);
  queue->flags = flags;
  queue->queue = context->context->create_queue(options_of(flags));
  hand_over(queue, out);
}

// Events may keep the queue for a long time, so its commands are submitted now. A failure to do so
// reaches whoever waits for them.
void release_queue(ur_queue_handle_t queue) {
  const std::shared_ptr<Queue> inner = use(queue).queue;
  release(queue);
  succeeds([&] { inner->flush(); });
}

void flush_queue(ur_queue_handle_t queue) { use(queue).queue->flush(); }

void finish_queue(ur_queue_handle_t queue) { use(queue).finish(); }

void get_queue_info(ur_queue_handle_t queue, ur_queue_info_t name, std::size_t capacity,
                    void* value, std::size_t* size) {
  const Answer answer{capacity, value, size};
  switch (name) {
    case UR_QUEUE_INFO_CONTEXT:
      return answer.value<ur_context_handle_t>(use(queue).context.get());
    case UR_QUEUE_INFO_DEVICE:
      return answer.value<ur_device_handle_t>(use(queue).context->device);
    case UR_QUEUE_INFO_FLAGS:
      return answer.value<ur_queue_flags_t>(use(queue).flags);
    case UR_QUEUE_INFO_REFERENCE_COUNT:
      return answer.references(use(queue));
    case UR_QUEUE_INFO_EMPTY:
      return answer.flag(use(queue).queue->is_empty());
    default:
      Answer::unknown();
  }
}

ur_event_status_t status_of(const std::shared_ptr<Event>& event) {
  try {
    return !event || event->is_complete() ? UR_EVENT_STATUS_COMPLETE : UR_EVENT_STATUS_SUBMITTED;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCommandFailed) throw;
    return UR_EVENT_STATUS_ERROR;
  }
}

void get_event_info(ur_event_handle_t event, ur_event_info_t name, std::size_t capacity,
                    void* value, std::size_t* size) {
  const Answer answer{capacity, value, size};
  switch (name) {
    case UR_EVENT_INFO_COMMAND_QUEUE:
      return answer.value<ur_queue_handle_t>(use(event).queue ? event->queue->get() : nullptr);
    case UR_EVENT_INFO_CONTEXT:
      return answer.value<ur_context_handle_t>(use(event).context.get());
    case UR_EVENT_INFO_COMMAND_TYPE:
      return answer.value<ur_command_t>(use(event).type);
    case UR_EVENT_INFO_COMMAND_EXECUTION_STATUS:
      return answer.value<ur_event_status_t>(status_of(use(event).event()));
    case UR_EVENT_INFO_REFERENCE_COUNT:
      return answer.references(use(event));
    default:
      Answer::unknown();
  }
}

void get_profiling_info(ur_event_handle_t event, ur_profiling_info_t name, std::size_t capacity,
                        void* value, std::size_t* size) {
  const Answer answer{capacity, value, size};
  refuse_unless(use(event).type == UR_COMMAND_TIMESTAMP_RECORDING_EXP ||
                    (event->queue && event->queue->get()->queue->options().profiling),
                UR_RESULT_ERROR_PROFILING_INFO_NOT_AVAILABLE);
  const Profile profile = event->event()->profile();
  switch (name) {
    case UR_PROFILING_INFO_COMMAND_QUEUED:
    case UR_PROFILING_INFO_COMMAND_SUBMIT:
      return answer.value<std::uint64_t>(profile.queued);
    case UR_PROFILING_INFO_COMMAND_START:
      return answer.value<std::uint64_t>(profile.started);
    case UR_PROFILING_INFO_COMMAND_END:
    case UR_PROFILING_INFO_COMMAND_COMPLETE:
      return answer.value<std::uint64_t>(profile.ended);
    default:
      Answer::unknown();
  }
}

void wait_for_events(std::uint32_t count, const ur_event_handle_t* events) {
  FirstError errors;
  for (ur_event_handle_t event : std::span{non_null(events), count}) {
    errors.attempt([&] {
      if (const auto pending = use(event).event()) pending->wait();
    });
  }
  errors.rethrow();
}

void create_command_buffer(ur_context_handle_t context, ur_device_handle_t,
                           const ur_exp_command_buffer_desc_t* description,
                           ur_exp_command_buffer_handle_t* out) {
  refuse_unless(!non_null(description)->isUpdatable, UR_RESULT_ERROR_UNSUPPORTED_FEATURE);
  auto buffer = std::make_unique<ur_exp_command_buffer_handle_t_>(context);
  buffer->description = *description;
  buffer->description.pNext = nullptr;
  buffer->buffer = context->context->create_command_buffer(
      description->isInOrder ? Order::kInOrder : Order::kOutOfOrder);
  hand_over(buffer, out);
}

void finalize_command_buffer(ur_exp_command_buffer_handle_t buffer) {
  use(buffer).buffer->finalize();
}

void get_command_buffer_info(ur_exp_command_buffer_handle_t buffer,
                             ur_exp_command_buffer_info_t name, std::size_t capacity, void* value,
                             std::size_t* size) {
  const Answer answer{capacity, value, size};
  switch (name) {
    case UR_EXP_COMMAND_BUFFER_INFO_REFERENCE_COUNT:
      return answer.references(use(buffer));
    case UR_EXP_COMMAND_BUFFER_INFO_DESCRIPTOR:
      return answer.value<ur_exp_command_buffer_desc_t>(use(buffer).description);
    default:
      Answer::unknown();
  }
}

}  // namespace

QueueOptions options_of(ur_queue_flags_t flags) {
  return {.order = flags & UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE ? Order::kOutOfOrder
                                                                       : Order::kInOrder,
          .profiling = (flags & UR_QUEUE_FLAG_PROFILING_ENABLE) != 0};
}

EventObject::EventObject(ur_queue_handle_t owner, ur_command_t command)
    : context(owner->context.get()), queue(owner), type(command) {}

EventObject::~EventObject() {
  if (queue) queue->get()->events.drop(ticket);
}

std::shared_ptr<Event> EventObject::event() const {
  const std::lock_guard lock{mutex};
  return kept || !queue ? kept : queue->get()->events.find(ticket);
}

void provide_queue_entry_points() {
  PROVIDE(urQueueCreate, create_queue);
  PROVIDE(urQueueRetain, retain<ur_queue_handle_t_>);
  PROVIDE(urQueueRelease, release_queue);
  PROVIDE(urQueueFlush, flush_queue);
  PROVIDE(urQueueFinish, finish_queue);
  PROVIDE(urQueueGetInfo, get_queue_info);
  PROVIDE(urEventRetain, retain<ur_event_handle_t_>);
  PROVIDE(urEventRelease, release<ur_event_handle_t_>);
  PROVIDE(urEventWait, wait_for_events);
  PROVIDE(urEventGetInfo, get_event_info);
  PROVIDE(urEventGetProfilingInfo, get_profiling_info);
  PROVIDE(urCommandBufferCreateExp, create_command_buffer);
  PROVIDE(urCommandBufferRetainExp, retain<ur_exp_command_buffer_handle_t_>);
  PROVIDE(urCommandBufferReleaseExp, release<ur_exp_command_buffer_handle_t_>);
  PROVIDE(urCommandBufferFinalizeExp, finalize_command_buffer);
  PROVIDE(urCommandBufferGetInfoExp, get_command_buffer_info);
}

}  // namespace mockdriver::adapters::ur
