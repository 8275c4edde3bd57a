#include "mockdriver/level_zero/fence.h"

#include <fmt/core.h>
#include <utility>

namespace mockdriver::level_zero {
namespace {

ze_result_t zeFenceCreate(Call& call, ze_command_queue_handle_t queue_handle,
                          const ze_fence_desc_t* desc, ze_fence_handle_t* handle) {
  CommandQueue& queue = call.get<CommandQueue>(queue_handle);
  require_pointer(desc, "desc");
  require_pointer(handle, "phFence");
  check_at_most(call, desc->flags, 0x1, "desc->flags");
  const Fence& fence = call.create<Fence>(queue);
  ++queue.fences;
  if (desc->flags & ZE_FENCE_FLAG_SIGNALED) call.engine().set(*fence.signal);
  *handle = fence.handle<ze_fence_handle_t>();
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeFenceDestroy(Call& call, ze_fence_handle_t handle) {
  Fence& fence = call.get<Fence>(handle);
  --fence.queue.fences;
  call.release(fence);
  return ZE_RESULT_SUCCESS;
}

/// Takes a Ref, because another thread may destroy the fence during the wait.
ze_result_t wait_for_fence(Call& call, const Ref<Fence>& fence, std::uint64_t timeout) {
  const Ref<core::Signal> signal = fence->signal;
  const core::WaitResult result = call.engine().wait(*signal, timeout);
  const core::CommandRef& end = signal->setter();
  const bool ended = result == core::WaitResult::kDone && end;
  return result_of(call, result,
                   ended ? fence->queue.stream->take_failure(end->id()) : core::Failure{});
}

ze_result_t zeFenceHostSynchronize(Call& call, ze_fence_handle_t handle, std::uint64_t timeout) {
  return wait_for_fence(call, &call.get<Fence>(handle), timeout);
}

ze_result_t zeFenceQueryStatus(Call& call, ze_fence_handle_t handle) {
  const Ref<Fence> fence = &call.get<Fence>(handle);
  const ze_result_t result = wait_for_fence(call, fence, 0);
  if (result != ZE_RESULT_SUCCESS) return result;
  // A runtime learns as much from this as from polling each event.
  for (const Ref<Event>& event : std::exchange(fence->events, {})) event->mark_polled();
  return result;
}

ze_result_t zeFenceReset(Call& call, ze_fence_handle_t handle) {
  Fence& fence = call.get<Fence>(handle);
  call.check_idle(fence, "reset");
  call.engine().reset(*fence.signal);
  return ZE_RESULT_SUCCESS;
}

}  // namespace

void Fence::begin_use(Call& call) {
  if (!signal->is_set() && !signal->has_pending_setter()) return;
  relies_on_intel(call,
                  fmt::format("{} is used again with no reset. Only on Intel's driver does it then "
                              "stop reading as signalled",
                              name()),
                  kKind.name);
  signal->disown();
  signal = core::make<core::Signal>(*this, false);
}

void bind_fence(Bindings& bindings) {
  bindings.add({
      MOCKDRIVER_ZE_ENTRY(zeFenceCreate),
      MOCKDRIVER_ZE_ENTRY(zeFenceDestroy),
      MOCKDRIVER_ZE_ENTRY(zeFenceHostSynchronize),
      MOCKDRIVER_ZE_ENTRY(zeFenceQueryStatus),
      MOCKDRIVER_ZE_ENTRY(zeFenceReset),
  });
}

}  // namespace mockdriver::level_zero
