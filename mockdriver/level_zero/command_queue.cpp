#include "mockdriver/level_zero/command_queue.h"

#include "mockdriver/level_zero/command_list.h"
#include "mockdriver/level_zero/fence.h"

namespace mockdriver::level_zero {
namespace {

ze_result_t zeCommandQueueCreate(Call& call, ze_context_handle_t context_handle,
                                 ze_device_handle_t device_handle,
                                 const ze_command_queue_desc_t* desc,
                                 ze_command_queue_handle_t* handle) {
  Context& context = call.get<Context>(context_handle);
  Device& device = context.device(call, device_handle);
  require_pointer(desc, "desc");
  require_pointer(handle, "phCommandQueue");
  Stream::check(call, device, *desc);
  auto& queue = call.create<CommandQueue>(context, device);
  queue.stream.emplace(call, queue, device, *desc);
  *handle = queue.handle<ze_command_queue_handle_t>();
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandQueueDestroy(Call& call, ze_command_queue_handle_t handle) {
  auto& queue = call.get<CommandQueue>(handle);
  check_childless(call, queue, queue.fences, "fences");
  call.release(queue);
  return ZE_RESULT_SUCCESS;
}

std::vector<Ref<Event>> events_signalled_by(const std::vector<CommandList*>& lists) {
  std::vector<Ref<Event>> events;
  for (const CommandList* list : lists) {
    for (const Step& step : list->steps) {
      if (step.signal.event) events.push_back(step.signal.event);
    }
  }
  return events;
}

ze_result_t zeCommandQueueExecuteCommandLists(Call& call, ze_command_queue_handle_t handle,
                                              std::uint32_t count,
                                              ze_command_list_handle_t* list_handles,
                                              ze_fence_handle_t fence_handle) {
  auto& queue = call.get<CommandQueue>(handle);
  Stream& stream = *queue.stream;
  const std::vector<CommandList*> lists = lists_to_execute(
      call, {queue.context, queue.device, stream.desc().ordinal}, count, list_handles);
  auto* fence = call.get_optional<Fence>(fence_handle);
  if (fence) {
    if (&fence->queue != &queue) {
      call.report(
          api::misuse(ledger::Rule::kBadHandle, belongs_elsewhere(*fence, fence->queue, queue)));
    }
    fence->begin_use(call);
    fence->events = events_signalled_by(lists);
  }
  for (std::size_t i = 0; i < lists.size(); ++i) {
    lists[i]->execute(call, stream, fence);
    // Lists start in order, and may then overlap. Only writing a fence stalls the queue.
    if (fence && i + 1 == lists.size()) {
      stream.end_batch(call, core::kFullBarrier, fence->signal.get());
    } else {
      stream.end_batch(call, core::kAfterEarlier);
    }
  }
  return stream.end_submission(call);
}

ze_result_t zeCommandQueueSynchronize(Call& call, ze_command_queue_handle_t queue,
                                      std::uint64_t timeout) {
  return call.get<CommandQueue>(queue).stream->synchronize(call, timeout);
}

const ze_command_queue_desc_t& queue_desc(Call& call, ze_command_queue_handle_t queue) {
  return call.get<CommandQueue>(queue).stream->desc();
}

ze_result_t zeCommandQueueGetOrdinal(Call& call, ze_command_queue_handle_t queue,
                                     std::uint32_t* ordinal) {
  return give(queue_desc(call, queue).ordinal, ordinal, "pOrdinal");
}

ze_result_t zeCommandQueueGetIndex(Call& call, ze_command_queue_handle_t queue,
                                   std::uint32_t* index) {
  return give(queue_desc(call, queue).index, index, "pIndex");
}

ze_result_t zeCommandQueueGetFlags(Call& call, ze_command_queue_handle_t queue,
                                   ze_command_queue_flags_t* flags) {
  return give(queue_desc(call, queue).flags, flags, "pFlags");
}

ze_result_t zeCommandQueueGetMode(Call& call, ze_command_queue_handle_t queue,
                                  ze_command_queue_mode_t* mode) {
  return give(queue_desc(call, queue).mode, mode, "pMode");
}

ze_result_t zeCommandQueueGetPriority(Call& call, ze_command_queue_handle_t queue,
                                      ze_command_queue_priority_t* priority) {
  return give(queue_desc(call, queue).priority, priority, "pPriority");
}

ze_result_t zeDeviceSynchronize(Call& call, ze_device_handle_t device) {
  return Stream::synchronize_all(call, call.get<Device>(device));
}

}  // namespace

void bind_command_queue(Bindings& bindings) {
  bindings.add({
      MOCKDRIVER_ZE_ENTRY(zeCommandQueueCreate),
      MOCKDRIVER_ZE_ENTRY(zeCommandQueueDestroy),
      MOCKDRIVER_ZE_ENTRY(zeCommandQueueExecuteCommandLists),
      MOCKDRIVER_ZE_ENTRY(zeCommandQueueSynchronize),
      MOCKDRIVER_ZE_ENTRY(zeCommandQueueGetOrdinal),
      MOCKDRIVER_ZE_ENTRY(zeCommandQueueGetIndex),
      MOCKDRIVER_ZE_ENTRY(zeCommandQueueGetFlags),
      MOCKDRIVER_ZE_ENTRY(zeCommandQueueGetMode),
      MOCKDRIVER_ZE_ENTRY(zeCommandQueueGetPriority),
      MOCKDRIVER_ZE_ENTRY(zeDeviceSynchronize),
  });
}

}  // namespace mockdriver::level_zero
