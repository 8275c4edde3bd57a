#include "mockdriver/opencl/context.h"

#include <fmt/core.h>

#include <algorithm>

#include "mockdriver/api/device_limits.h"
#include "mockdriver/api/runtime.h"
#include "mockdriver/opencl/extension_types.h"
#include "mockdriver/opencl/handlers.h"
#include "mockdriver/opencl/platform.h"

namespace mockdriver::opencl {
namespace {

struct Listener {
  const Context* context;
  Context::Notify notify;
  void* user_data;
};

std::vector<Listener>& listeners() {
  // Never destroyed, because programs release contexts from static destructors.
  static auto* const all = new std::vector<Listener>;
  return *all;
}

Properties context_properties(Call& call, const cl_context_properties* list) {
  static_assert(sizeof(cl_context_properties) == sizeof(cl_properties));
  Properties properties(reinterpret_cast<const cl_properties*>(list),
                        {CL_CONTEXT_PLATFORM, CL_CONTEXT_INTEROP_USER_SYNC}, CL_INVALID_PROPERTY);
  if (const auto platform = properties.find(CL_CONTEXT_PLATFORM)) {
    call.get<Platform>(reinterpret_cast<const void*>(*platform));
  }
  require(properties.find(CL_CONTEXT_INTEROP_USER_SYNC).value_or(CL_FALSE) <= CL_TRUE,
          CL_INVALID_PROPERTY, "CL_CONTEXT_INTEROP_USER_SYNC is neither true nor false");
  return properties;
}

cl_context make_context(Call& call, Properties properties, std::vector<Ref<Device>> devices,
                        Context::Notify notify, void* user_data) {
  require(notify || !user_data, CL_INVALID_VALUE, "user_data is given without pfn_notify");
  return call.create<Context>(std::move(devices), std::move(properties), notify, user_data)
      .handle<cl_context>();
}

}  // namespace

Context::Context(std::vector<Ref<Device>> members, Properties given, Notify notify, void* user_data)
    : Object(kKind), devices(std::move(members)), properties(std::move(given)) {
  if (notify) listeners().push_back({this, notify, user_data});
}

Context::~Context() {
  std::erase_if(listeners(), [this](const Listener& listener) { return listener.context == this; });
  // A stale copy of user_data would hide its loss from a leak checker.
  listeners().shrink_to_fit();
}

std::vector<scenario::DevicePlace> Context::homes() const {
  std::vector<scenario::DevicePlace> places;
  places.reserve(devices.size());
  for (const Ref<Device>& device : devices) places.push_back(device->place);
  return places;
}

std::uint64_t Context::max_allocation(const scenario::Profile& profile, cl_mem_flags flags) const {
  std::uint64_t largest = 0;
  for (const Ref<Device>& device : devices) {
    largest =
        std::max(largest, flags & kUnrestrictedSize ? device->place.share_of(profile.global_memory)
                                                    : api::max_allocation(profile, device->place));
  }
  return largest;
}

void Context::refuse(const api::Object& stranger, const Context& home) const {
  api::invalid(CL_INVALID_CONTEXT,
               fmt::format("{} belongs to {}, not to {}", stranger.name(), home.name(), name()));
}

void announce_device_loss() {
  core::Engine& engine = api::Runtime::instance().engine();
  if (!engine.device_lost()) return;
  for (const Listener& listener : std::exchange(listeners(), {})) {
    engine.post(
        [listener] { listener.notify("the device was lost", nullptr, 0, listener.user_data); });
  }
}

cl_context clCreateContext(Call& call, const cl_context_properties* list, cl_uint count,
                           const cl_device_id* handles, Context::Notify notify, void* user_data,
                           cl_int* /*errcode_ret*/) {
  Properties properties = context_properties(call, list);
  std::vector<Ref<Device>> devices;
  for (cl_device_id handle : required_list(handles, count, "devices")) {
    Ref<Device> device = &get_device(call, handle);
    // A device that is listed twice counts once.
    if (std::find(devices.begin(), devices.end(), device) == devices.end()) {
      devices.push_back(std::move(device));
    }
  }
  return make_context(call, std::move(properties), std::move(devices), notify, user_data);
}

cl_context clCreateContextFromType(Call& call, const cl_context_properties* list,
                                   cl_device_type type, Context::Notify notify, void* user_data,
                                   cl_int* /*errcode_ret*/) {
  Properties properties = context_properties(call, list);
  return make_context(call, std::move(properties), devices_of_type(call, type), notify, user_data);
}

cl_int clRetainContext(Call& call, cl_context handle) { return retain<Context>(call, handle); }

cl_int clReleaseContext(Call& call, cl_context handle) { return release<Context>(call, handle); }

cl_int clGetContextInfo(Call& call, cl_context handle, cl_context_info name, size_t size,
                        void* value, size_t* size_ret) {
  const Context& context = call.get<Context>(handle);
  const Reply reply(size, value, size_ret);
  switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT:
      return reply.as<cl_uint>(context.references());
    case CL_CONTEXT_NUM_DEVICES:
      return reply.as<cl_uint>(context.devices.size());
    case CL_CONTEXT_DEVICES:
      return reply.handles(context.devices);
    case CL_CONTEXT_PROPERTIES:
      return reply.array(context.properties.words());
    default:
      return Reply::kUnknownQuery;
  }
}

cl_int clSetContextDestructorCallback(Call& call, cl_context handle,
                                      void (*notify)(cl_context, void*), void* user_data) {
  call.get<Context>(handle).destructor_callbacks.add(call, handle, notify, user_data);
  return CL_SUCCESS;
}

}  // namespace mockdriver::opencl
