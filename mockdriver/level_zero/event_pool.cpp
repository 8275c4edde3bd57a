#include "mockdriver/level_zero/event_pool.h"
#include <fmt/core.h>
#include "mockdriver/os/pages.h"

namespace mockdriver::level_zero {
namespace {

std::uint32_t counter_flags_of(Call& call, const ze_event_pool_desc_t& desc) {
  const auto* counter = find_in_chain<const ze_event_pool_counter_based_exp_desc_t>(
      desc.pNext, ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC);
  if (!counter) return 0;
  check_at_most(call, counter->flags, 0x3, "the counter-based pool's flags");
  return std::max<std::uint32_t>(counter->flags & 0x3U,
                                 ZE_EVENT_POOL_COUNTER_BASED_EXP_FLAG_IMMEDIATE);
}

class PoolSignals final : public core::SharedSignals {
 public:
  explicit PoolSignals(os::Pages pages) : SharedSignals(pages.data()), pages_(std::move(pages)) {}

 private:
  os::Pages pages_;
};

Ref<core::SharedSignals> signals_in(const SharedFile& file) {
  os::Pages pages(file.mapped_size());
  file.pages().map(0, pages.size(), pages.data());
  return core::make<PoolSignals>(std::move(pages));
}

ze_event_pool_handle_t make_pool(Call& call, Context& context, const ze_event_pool_desc_t& desc,
                                 std::uint32_t counter_flags, std::unique_ptr<SharedFile> file) {
  Ref<core::SharedSignals> signals = file ? signals_in(*file) : nullptr;
  auto& pool = call.create<EventPool>(context, desc, counter_flags);
  pool.file = std::move(file);
  pool.shared_signals = std::move(signals);
  return pool.handle<ze_event_pool_handle_t>();
}

ze_result_t zeEventPoolCreate(Call& call, ze_context_handle_t context_handle,
                              const ze_event_pool_desc_t* desc, std::uint32_t device_count,
                              ze_device_handle_t* devices, ze_event_pool_handle_t* handle) {
  Context& context = call.get<Context>(context_handle);
  require_pointer(desc, "desc");
  require_pointer(handle, "phEventPool");
  check_at_most(call, desc->flags, 0xf, "desc->flags");
  if (desc->count == 0) tolerate(call, "desc->count is 0");
  require_array(devices, device_count, "phDevices");
  for (ze_device_handle_t device : std::span(devices, device_count)) call.get<Device>(device);
  const std::uint32_t counter_flags = counter_flags_of(call, *desc);
  std::unique_ptr<SharedFile> file;
  if (desc->flags & ZE_EVENT_POOL_FLAG_IPC) {
    api::require(counter_flags == 0, ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 "a counter-based pool cannot be shared between processes");
    file = std::make_unique<SharedFile>(SharedFile::Contents{
        SharedFile::Kind::kEventPool, core::SharedSignals::bytes_for(desc->count), desc->flags,
        desc->count});
  }
  *handle = make_pool(call, context, *desc, counter_flags, std::move(file));
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventPoolDestroy(Call& call, ze_event_pool_handle_t handle) {
  EventPool& pool = call.get<EventPool>(handle);
  check_childless(call, pool, pool.events(), "events");
  pool.file.reset();
  call.release(pool);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventPoolGetIpcHandle(Call& call, ze_event_pool_handle_t handle,
                                    ze_ipc_event_pool_handle_t* ipc) {
  const EventPool& pool = call.get<EventPool>(handle);
  require_pointer(ipc, "phIpc");
  if (!pool.file) {
    api::invalid(ledger::Rule::kBadHandle, ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                 fmt::format("{} was not created with ZE_EVENT_POOL_FLAG_IPC", pool.name()));
  }
  pool.file->write_handle(ipc->data);
  return ZE_RESULT_SUCCESS;
}

/// The handle's descriptor lasts as long as its pool.
ze_result_t zeEventPoolPutIpcHandle(Call& call, ze_context_handle_t context,
                                    ze_ipc_event_pool_handle_t /*ipc*/) {
  call.get<Context>(context);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventPoolOpenIpcHandle(Call& call, ze_context_handle_t context_handle,
                                     ze_ipc_event_pool_handle_t ipc,
                                     ze_event_pool_handle_t* handle) {
  Context& context = call.get<Context>(context_handle);
  require_pointer(handle, "phEventPool");
  std::unique_ptr<SharedFile> file = SharedFile::open(call, ipc.data, true);
  const ze_event_pool_desc_t desc{.flags = file->contents().pool_flags,
                                  .count = file->contents().events};
  *handle = make_pool(call, context, desc, 0, std::move(file));
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventPoolCloseIpcHandle(Call& call, ze_event_pool_handle_t handle) {
  const EventPool& pool = call.get<EventPool>(handle);
  if (!pool.file || pool.file->is_owner()) {
    tolerate(call, fmt::format("{} was not opened from an IPC handle", pool.name()),
             EventPool::kKind.name);
  }
  return zeEventPoolDestroy(call, handle);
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
      MOCKDRIVER_ZE_ENTRY(zeEventPoolGetIpcHandle),
      MOCKDRIVER_ZE_ENTRY(zeEventPoolPutIpcHandle),
      MOCKDRIVER_ZE_ENTRY(zeEventPoolOpenIpcHandle),
      MOCKDRIVER_ZE_ENTRY(zeEventPoolCloseIpcHandle),
      MOCKDRIVER_ZE_ENTRY(zeEventPoolGetContextHandle),
      MOCKDRIVER_ZE_ENTRY(zeEventPoolGetFlags),
  });
}

}  // namespace mockdriver::level_zero
