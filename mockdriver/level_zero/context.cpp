#include "mockdriver/level_zero/context.h"

#include <fmt/core.h>

#include "mockdriver/api/features.h"
#include "mockdriver/api/memory.h"
#include "mockdriver/api/pool_hooks.h"
#include "mockdriver/level_zero/driver.h"
#include "mockdriver/level_zero/stream.h"

namespace mockdriver::level_zero {
namespace {

ze_result_t zeContextCreateEx(Call& call, ze_driver_handle_t driver, const ze_context_desc_t* desc,
                              std::uint32_t count, ze_device_handle_t* device_handles,
                              ze_context_handle_t* handle) {
  std::vector<Device*> devices = call.get<Driver>(driver).cards;
  require_pointer(desc, "desc");
  require_pointer(handle, "phContext");
  check_at_most(call, desc->flags, 0x1, "desc->flags");
  require_array(device_handles, count, "phDevices");
  if (count > 0) devices.clear();
  for (ze_device_handle_t device : std::span(device_handles, count)) {
    devices.push_back(&call.get<Device>(device));
  }
  api::watch_pools();
  *handle = call.create<Context>(std::move(devices)).handle<ze_context_handle_t>();
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeContextCreate(Call& call, ze_driver_handle_t driver, const ze_context_desc_t* desc,
                            ze_context_handle_t* handle) {
  return zeContextCreateEx(call, driver, desc, 0, nullptr, handle);
}

ze_result_t zeContextDestroy(Call& call, ze_context_handle_t handle) {
  auto& context = call.get<Context>(handle);
  api::require(!context.permanent(), ZE_RESULT_ERROR_INVALID_ARGUMENT,
               "the default context belongs to the driver");
  Stream::check_idle(call, context);
  call.release(context);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeContextGetStatus(Call& call, ze_context_handle_t context) {
  call.get<Context>(context);
  return call.engine().device_lost() ? ZE_RESULT_ERROR_DEVICE_LOST : ZE_RESULT_SUCCESS;
}

/// All memory is coherent and resident, so this and the next two only check their arguments.
ze_result_t zeContextSystemBarrier(Call& call, ze_context_handle_t context,
                                   ze_device_handle_t device) {
  call.get<Context>(context).device(call, device);
  api::go_beyond_intel(call, "a system barrier", ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeContextMakeMemoryResident(Call& call, ze_context_handle_t context,
                                        ze_device_handle_t device, void* pointer,
                                        std::size_t size) {
  call.get<Context>(context);
  call.get<Device>(device);
  require_pointer(pointer, "ptr");
  if (!api::check_range(call, pointer, size, ZE_RESULT_ERROR_INVALID_ARGUMENT) &&
      !api::is_in_devices_reach(call, pointer)) {
    api::answer(ZE_RESULT_ERROR_INVALID_ARGUMENT);
  }
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeContextEvictMemory(Call& call, ze_context_handle_t context, ze_device_handle_t device,
                                 void* pointer, std::size_t size) {
  return zeContextMakeMemoryResident(call, context, device, pointer, size);
}

/// The driver's own, which the program neither creates nor destroys.
class DefaultContext final : public Context {
 public:
  using Context::Context;

  [[nodiscard]] std::string name() const override { return "the default context"; }
  [[nodiscard]] bool permanent() const override { return true; }
};

ze_context_handle_t zerGetDefaultContext(Call& call) {
  Driver& driver = Driver::instance(call);
  if (!driver.default_context) {
    api::watch_pools();
    driver.default_context = &call.create<DefaultContext>(driver.cards);
  }
  return driver.default_context->handle<ze_context_handle_t>();
}

ze_context_handle_t zeDriverGetDefaultContext(Call& call, ze_driver_handle_t driver) {
  call.get<Driver>(driver);
  return zerGetDefaultContext(call);
}

}  // namespace

Device& Context::device(Call& call, ze_device_handle_t handle) const {
  Device& found = call.get<Device>(handle);
  if (std::ranges::none_of(devices_, [&](const Device* own) { return found.is_part_of(*own); })) {
    api::invalid(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 fmt::format("{} is not a device of {}", found.name(), name()));
  }
  return found;
}

void Context::require_owns(const api::Object& object, const api::Object& owner,
                           ze_result_t error) const {
  if (&owner != this) api::invalid(error, belongs_elsewhere(object, owner, *this));
}

void Context::check_owns(Call& call, const api::Object& object, const api::Object& owner) const {
  if (&owner != this) tolerate(call, belongs_elsewhere(object, owner, *this), object.kind().name);
}

void bind_context(Bindings& bindings) {
  bindings.add({
      MOCKDRIVER_ZE_ENTRY(zeContextCreateEx),
      MOCKDRIVER_ZE_ENTRY(zeContextCreate),
      MOCKDRIVER_ZE_ENTRY(zeContextDestroy),
      MOCKDRIVER_ZE_ENTRY(zeContextGetStatus),
      MOCKDRIVER_ZE_ENTRY(zeContextSystemBarrier),
      MOCKDRIVER_ZE_ENTRY(zeContextMakeMemoryResident),
      MOCKDRIVER_ZE_ENTRY(zeContextEvictMemory),
      MOCKDRIVER_ZE_ENTRY(zeDriverGetDefaultContext),
      MOCKDRIVER_ZE_ENTRY(zerGetDefaultContext),
  });
}

}  // namespace mockdriver::level_zero
