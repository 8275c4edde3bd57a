#include "mockdriver/opencl/platform.h"

#include "mockdriver/api/runtime.h"
#include "mockdriver/opencl/extensions.h"
#include "mockdriver/opencl/handlers.h"

namespace mockdriver::opencl {
namespace {

Platform& make_platform(Call& call) {
  Platform& platform = call.create<Platform>();
  for (const scenario::DevicePlace& place : call.runtime().topology().devices()) {
    platform.devices.emplace_back(
        &call.create<Device>(place, place.share_of(call.profile().compute_units())));
  }
  return platform;
}

}  // namespace

Platform& get_platform(Call& call, cl_platform_id handle) {
  if (handle) return call.get<Platform>(handle);
  static Platform& platform = make_platform(call);
  return platform;
}

std::vector<Ref<Device>> devices_of_type(Call& call, cl_device_type type) {
  constexpr cl_device_type kTypes = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU |
                                    CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR |
                                    CL_DEVICE_TYPE_CUSTOM;
  require(type == CL_DEVICE_TYPE_ALL || (type != 0 && only_bits(type, kTypes)),
          CL_INVALID_DEVICE_TYPE, "device_type is not a device type");
  const std::vector<Ref<Device>>& devices = get_platform(call).devices;
  if (devices.empty()) api::answer(CL_DEVICE_NOT_FOUND);
  if (type & device_type(call.profile())) return devices;
  if (type & CL_DEVICE_TYPE_DEFAULT) return {devices.front()};
  api::answer(CL_DEVICE_NOT_FOUND);
}

cl_int clGetPlatformIDs(Call& call, cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  require(platforms ? capacity != 0 : count != nullptr, CL_INVALID_VALUE,
          "there is no room for an answer");
  const bool enabled = call.profile().opencl.enabled && !call.runtime().topology().cards.empty();
  if (count) *count = enabled ? 1 : 0;
  if (!enabled) return CL_PLATFORM_NOT_FOUND_KHR;
  if (platforms) *platforms = get_platform(call).handle<cl_platform_id>();
  return CL_SUCCESS;
}

cl_int clGetPlatformInfo(Call& call, cl_platform_id platform, cl_platform_info name, size_t size,
                         void* value, size_t* size_ret) {
  get_platform(call, platform);
  const scenario::Profile& profile = call.profile();
  const Reply reply(size, value, size_ret);
  switch (name) {
    case CL_PLATFORM_PROFILE:
      return reply.text("FULL_PROFILE");
    case CL_PLATFORM_VERSION:
      return reply.text("OpenCL 3.0 mockdriver");
    case CL_PLATFORM_NUMERIC_VERSION:
      return reply.as<cl_version>(CL_MAKE_VERSION(3, 0, 0));
    case CL_PLATFORM_NAME:
      return reply.text(profile.opencl.platform_name);
    case CL_PLATFORM_VENDOR:
      return reply.text(profile.vendor);
    case CL_PLATFORM_EXTENSIONS:
      return reply.text(names_of(extensions(profile)));
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION:
      return reply.array(extensions(profile));
    case CL_PLATFORM_HOST_TIMER_RESOLUTION:
      return reply.as<cl_ulong>(1);
    case CL_PLATFORM_ICD_SUFFIX_KHR:
      return reply.text("MOCK");
    default:
      return Reply::kUnknownQuery;
  }
}

cl_int clGetDeviceIDs(Call& call, cl_platform_id platform, cl_device_type type, cl_uint capacity,
                      cl_device_id* devices, cl_uint* count) {
  get_platform(call, platform);
  require(devices ? capacity != 0 : count != nullptr, CL_INVALID_VALUE,
          "there is no room for an answer");
  if (count) *count = 0;
  const std::vector<Ref<Device>> found = devices_of_type(call, type);
  if (count) *count = static_cast<cl_uint>(found.size());
  for (size_t i = 0; devices && i < capacity && i < found.size(); ++i) {
    devices[i] = found[i]->handle<cl_device_id>();
  }
  return CL_SUCCESS;
}

// The compiler is a process of its own, so there is nothing to unload.
cl_int clUnloadCompiler(Call& /*call*/) { return CL_SUCCESS; }

cl_int clUnloadPlatformCompiler(Call& call, cl_platform_id platform) {
  call.get<Platform>(platform);
  return CL_SUCCESS;
}

}  // namespace mockdriver::opencl
