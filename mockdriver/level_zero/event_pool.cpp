#include "mockdriver/level_zero/event_pool.h"

namespace mockdriver::level_zero {
namespace {

std::uint32_t counter_flags_of(const ze_event_pool_desc_t& desc) {
  const auto* counter = find_in_chain<const ze_event_pool_counter_based_exp_desc_t>(
      desc.pNext, ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC);
  if (!counter) return 0;
  require_at_most(counter->flags, 0x3, "the counter-based pool's flags");
  return std::max<std::uint32_t>(counter->flags, ZE_EVENT_POOL_COUNTER_BASED_EXP_FLAG_IMMEDIATE);
}

ze_result_t zeEventPoolCreate(Call& call, ze_context_handle_t context_handle,
                              const ze_event_pool_desc_t* desc, std::uint32_t device_count,
                              ze_device_handle_t* devices, ze_event_pool_handle_t* handle) {
  Context& context = call.get<Context>(context_handle);
  require_pointer(desc, "desc");
  require_pointer(handle, "phEventPool");
  require_at_most(desc->flags, 0xf, "desc->flags");
  api::require(desc->count > 0, ZE_RESULT_ERROR_INVALID_SIZE, "desc->count is 0");
  require_array(devices, device_count, "phDevices");
  for (ze_device_handle_t device : std::span(devices, device_count)) call.get<Device>(device);
  *handle = call.create<EventPool>(context, *desc, counter_flags_of(*desc))
                .handle<ze_event_pool_handle_t>();
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventPoolDestroy(Call& call, ze_event_pool_handle_t handle) {
  EventPool& pool = call.get<EventPool>(handle);
  check_childless(call, pool, pool.events(), "events");
  call.release(pool);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventPoolGetContextHandle(Call& call, ze_event_pool_handle_t handle,
                                        ze_context_handle_t* context) {
  const EventPool& pool = call.get<EventPool>(handle);
  required(context, "phContext") = pool.context.handle<ze_context_handle_t>();
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventPoolGetFlags(Call& call, ze_event_pool_handle_t handle,
                                ze_event_pool_flags_t* flags) {
  const EventPool& pool = call.get<EventPool>(handle);
  required(flags, "pFlags") = pool.flags;
  return ZE_RESULT_SUCCESS;
}

}  // namespace

void bind_event_pool(Bindings& bindings) {
  bindings.add({
      MOCKDRIVER_ZE_ENTRY(zeEventPoolCreate),
      MOCKDRIVER_ZE_ENTRY(zeEventPoolDestroy),
      MOCKDRIVER_ZE_ENTRY(zeEventPoolGetContextHandle),
      MOCKDRIVER_ZE_ENTRY(zeEventPoolGetFlags),
  });
}

}  // namespace mockdriver::level_zero
