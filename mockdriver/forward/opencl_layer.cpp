// The library as a layer of the OpenCL loader: its table, and the one platform that it shows.

#include <CL/cl_layer.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <string_view>

#include "mockdriver/api/runtime.h"
#include "mockdriver/forward/objects.h"
#include "mockdriver/forward/opencl.h"
#include "mockdriver/forward/unknown.h"
#include "mockdriver/opencl/entry_points.h"
#include "mockdriver/opencl/extension_types.h"
#include "mockdriver/probe/devices.h"
#include "mockdriver/scenario/real.h"

namespace mockdriver::forward {
namespace {

constexpr api::Dialect kOpenClDialect{CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES,
                                      CL_OUT_OF_RESOURCES};

cl_icd_dispatch next_table;
cl_icd_dispatch layer_table;

struct Platform {
  probe::RealDevices devices;
  bool has_early_command_buffers = false;

  [[nodiscard]] cl_platform_id handle() const {
    return devices.empty() ? nullptr : static_cast<cl_platform_id>(devices.front().driver);
  }
};

const Platform& find_platform(Crossing& crossing) {
  const Outside outside(crossing.call.engine());
  static const Platform* const platform = [] {
    auto* const found = new Platform{
        probe::chosen_of(probe::opencl_devices(next_table), scenario::real_device().value_or(""))};
    for (const probe::RealDevice& device : found->devices) {
      const cl_version revision =
          probe::command_buffer_revision_of(next_table, static_cast<cl_device_id>(device.handle));
      found->has_early_command_buffers |= revision && revision < opencl::kRevisionWithProperties;
    }
    return found;
  }();
  return *platform;
}

const Platform& chosen_platform(Crossing& crossing) {
  const Platform& platform = find_platform(crossing);
  // A layer calls only the loader. A handle starts with its driver's table of entry points.
  if (const void* const handle = platform.handle()) {
    const cl_icd_dispatch* const table = *static_cast<const cl_icd_dispatch* const*>(handle);
    crossing.call.runtime().note_real_driver(reinterpret_cast<const void*>(table->clGetDeviceIDs));
  }
  return platform;
}

/// Answers a call whose last arguments are the room for a list, the list, and its length.
template <typename Handle>
void answer_with_list(Crossing& crossing, const std::vector<Handle>& handles, cl_int if_empty) {
  const std::size_t first = crossing.roles.size() - 3;
  const auto room = crossing.argument<cl_uint>(first);
  auto* const list = crossing.argument<Handle*>(first + 1);
  auto* const length = crossing.argument<cl_uint*>(first + 2);
  if (list ? room == 0 : !length) return crossing.answer(CL_INVALID_VALUE);
  for (std::size_t i = 0; list && i < room && i < handles.size(); ++i) list[i] = handles[i];
  if (length) *length = static_cast<cl_uint>(handles.size());
  crossing.answer(handles.empty() ? if_empty : CL_SUCCESS);
}

void get_platforms(Crossing& crossing) {
  cl_platform_id platform = chosen_platform(crossing).handle();
  answer_with_list(crossing, std::vector(platform ? 1 : 0, platform), CL_PLATFORM_NOT_FOUND_KHR);
}

/// The loader's own default for a null platform may be one that is hidden.
void default_to_chosen_platform(Crossing& crossing) {
  if (!crossing.argument<void*>(0)) crossing.replace(0, chosen_platform(crossing).handle());
  if (!crossing.argument<void*>(0)) api::answer(CL_INVALID_PLATFORM);
}

void get_platform_info(Crossing& crossing) {
  default_to_chosen_platform(crossing);
  crossing.forward();
}

/// Throws the real driver's error.
std::vector<cl_device_id> devices_of_type(Crossing& crossing, cl_platform_id platform,
                                          cl_device_type type) {
  const probe::RealDevices& chosen = chosen_platform(crossing).devices;
  const Outside outside(crossing.call.engine());
  cl_uint count = 0;
  if (const cl_int error = next_table.clGetDeviceIDs(platform, type, 0, nullptr, &count)) {
    api::answer(error);
  }
  std::vector<cl_device_id> devices(count);
  next_table.clGetDeviceIDs(platform, type, count, devices.data(), nullptr);
  std::erase_if(devices, [&](void* device) {
    return std::ranges::find(chosen, device, &probe::RealDevice::handle) == chosen.end();
  });
  if (devices.empty() && type == CL_DEVICE_TYPE_DEFAULT && !chosen.empty()) {
    devices.push_back(static_cast<cl_device_id>(chosen.front().handle));
  }
  return devices;
}

void get_device_ids(Crossing& crossing) {
  default_to_chosen_platform(crossing);
  answer_with_list(crossing,
                   devices_of_type(crossing, crossing.argument<cl_platform_id>(0),
                                   crossing.argument<cl_device_type>(1)),
                   CL_DEVICE_NOT_FOUND);
}

void create_context_from_type(Crossing& crossing) {
  cl_platform_id platform = chosen_platform(crossing).handle();
  if (!platform) api::answer(CL_INVALID_PLATFORM);
  const std::vector<cl_device_id> devices =
      devices_of_type(crossing, platform, crossing.argument<cl_device_type>(1));
  if (devices.empty()) api::answer(CL_DEVICE_NOT_FOUND);
  cl_int code = CL_SUCCESS;
  cl_context context = nullptr;
  {
    using Notify = void (*)(const char*, const void*, std::size_t, void*);
    const Outside outside(crossing.call.engine());
    context = next_table.clCreateContext(
        crossing.argument<const cl_context_properties*>(0), static_cast<cl_uint>(devices.size()),
        devices.data(), crossing.argument<Notify>(2), crossing.argument<void*>(3), &code);
  }
  crossing.answer(code, context);
  crossing.adopt(nullptr);
}

void get_extension_function(Crossing& crossing);

Handler layer_handler(const scenario::EntryInfo& info) {
  const Handler own = handler_named(
      info.name, {{"clGetPlatformIDs", get_platforms},
                  {"clGetPlatformInfo", get_platform_info},
                  {"clGetDeviceIDs", get_device_ids},
                  {"clCreateContextFromType", create_context_from_type},
                  {"clGetExtensionFunctionAddress", get_extension_function},
                  {"clGetExtensionFunctionAddressForPlatform", get_extension_function}});
  return own ? own : opencl_handler(info);
}

#define MOCKDRIVER_CL_ROUTE(name, ...) \
  constinit Route to_##name{{#name, kOpenClDialect}, layer_handler};
MOCKDRIVER_CL_IMPLEMENTED(MOCKDRIVER_CL_ROUTE)
MOCKDRIVER_CL_UNSUPPORTED(MOCKDRIVER_CL_ROUTE)
MOCKDRIVER_CL_EXTENSION_FUNCTIONS(MOCKDRIVER_CL_ROUTE)
MOCKDRIVER_CL_REVISED_FUNCTIONS(MOCKDRIVER_CL_ROUTE)
#undef MOCKDRIVER_CL_ROUTE

Forwarder extension_named(std::string_view wanted, bool early) {
  using namespace opencl;  // NOLINT(google-build-using-namespace): the lists name its types.
#define MOCKDRIVER_CL_FIND(name, type, ...) \
  if (wanted == #name) return MOCKDRIVER_FORWARDER(to_##name, type);
#define MOCKDRIVER_CL_FIND_REVISED(name, type, early_type, ...)                     \
  if (wanted == #name && early) return MOCKDRIVER_FORWARDER(to_##name, early_type); \
  MOCKDRIVER_CL_FIND(name, type)
  MOCKDRIVER_CL_EXTENSION_FUNCTIONS(MOCKDRIVER_CL_FIND)
  MOCKDRIVER_CL_REVISED_FUNCTIONS(MOCKDRIVER_CL_FIND_REVISED)
#undef MOCKDRIVER_CL_FIND
#undef MOCKDRIVER_CL_FIND_REVISED
  return {};
}

/// For these the loader gives out its own functions, which lead to our table.
bool is_in_table(std::string_view wanted) {
#define MOCKDRIVER_CL_IS(name, ...) wanted == #name ||
  return MOCKDRIVER_CL_IMPLEMENTED(MOCKDRIVER_CL_IS)
      MOCKDRIVER_CL_UNSUPPORTED(MOCKDRIVER_CL_IS) false;
#undef MOCKDRIVER_CL_IS
}

void get_extension_function(Crossing& crossing) {
  const bool early = chosen_platform(crossing).has_early_command_buffers;
  crossing.forward();
  const auto* const name = crossing.argument<const char*>(crossing.roles.size() - 1);
  const auto real = reinterpret_cast<AnyFunction>(crossing.returned());
  if (!real || !name || is_in_table(name)) return;
  const Forwarder known = extension_named(name, early);
  crossing.answer(CL_SUCCESS, reinterpret_cast<void*>(known.route ? known.standing_for(real)
                                                                  : stand_in_for(name, real)));
}

void fill_layer_table() {
  layer_table = next_table;
#define MOCKDRIVER_CL_FORWARD(name, ...)                           \
  layer_table.name = reinterpret_cast<decltype(layer_table.name)>( \
      MOCKDRIVER_FORWARDER(to_##name, decltype(layer_table.name))  \
          .standing_for(reinterpret_cast<AnyFunction>(next_table.name)));
  MOCKDRIVER_CL_IMPLEMENTED(MOCKDRIVER_CL_FORWARD)
  MOCKDRIVER_CL_UNSUPPORTED(MOCKDRIVER_CL_FORWARD)
#undef MOCKDRIVER_CL_FORWARD
}

}  // namespace

const cl_icd_dispatch& real_opencl() { return next_table; }

}  // namespace mockdriver::forward

extern "C" [[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info param_name,
                                                                size_t param_value_size,
                                                                void* param_value,
                                                                size_t* param_value_size_ret) {
  constexpr cl_layer_api_version kVersion = CL_LAYER_API_VERSION_100;
  constexpr char kName[] = "mockdriver";
  const bool is_name = param_name == CL_LAYER_NAME;
  const size_t size = is_name ? sizeof kName : sizeof kVersion;
  if (!is_name && param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  if (param_value && param_value_size < size) return CL_INVALID_VALUE;
  if (param_value) {
    std::memcpy(param_value, is_name ? static_cast<const void*>(kName) : &kVersion, size);
  }
  if (param_value_size_ret) *param_value_size_ret = size;
  return CL_SUCCESS;
}

extern "C" [[gnu::visibility("default")]] cl_int clInitLayer(
    cl_uint num_entries, const cl_icd_dispatch* target_dispatch, cl_uint* num_entries_ret,
    const cl_icd_dispatch** layer_dispatch_ret) {
  using namespace mockdriver::forward;
  if (!target_dispatch || !num_entries_ret || !layer_dispatch_ret) return CL_INVALID_VALUE;
  // A run on the mock inside a run on a real driver inherits OPENCL_LAYERS.
  if (!mockdriver::scenario::real_device()) return CL_INVALID_OPERATION;
  const size_t size = std::min(num_entries * sizeof(AnyFunction), sizeof next_table);
  std::memcpy(&next_table, target_dispatch, size);
  fill_layer_table();
  *num_entries_ret = static_cast<cl_uint>(size / sizeof(AnyFunction));
  *layer_dispatch_ret = &layer_table;
  return CL_SUCCESS;
}
