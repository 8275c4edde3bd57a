// Devices and contexts.

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "adapters/ur/answer.h"
#include "adapters/ur/entry_points.h"
#include "adapters/ur/objects.h"

namespace mockdriver::adapters::ur {
namespace {

ur_device_type_t type_of(const DeviceInfo& device) {
  if (device.type == DeviceType::kGpu) return UR_DEVICE_TYPE_GPU;
  return device.type == DeviceType::kCpu ? UR_DEVICE_TYPE_CPU : UR_DEVICE_TYPE_MCA;
}

void get_devices(ur_platform_handle_t platform, ur_device_type_t type, std::uint32_t capacity,
                 ur_device_handle_t* devices, std::uint32_t* count) {
  ur_device_handle_t_& device = use(platform).device;
  const bool matches = type == UR_DEVICE_TYPE_ALL || type == UR_DEVICE_TYPE_DEFAULT ||
                       type == type_of(device.device->info());
  if (count) *count = matches ? 1 : 0;
  if (matches && devices && capacity > 0) *devices = &device;
}

// A root device lives as long as its platform, whatever its users retain or release.
void keep_device(ur_device_handle_t device) { use(device); }

std::string extensions_of(const DeviceInfo& device) {
  std::string names = "cl_khr_il_program";
  if (device.has_fp16) names += " cl_khr_fp16";
  if (device.has_fp64) names += " cl_khr_fp64";
  return names;
}

void answer_usm(const Answer& answer, bool present) {
  answer.value<ur_device_usm_access_capability_flags_t>(
      present ? UR_DEVICE_USM_ACCESS_CAPABILITY_FLAG_ACCESS : 0);
}

void get_device_info(ur_device_handle_t device, ur_device_info_t name, std::size_t capacity,
                     void* value, std::size_t* size) {
  const Answer answer{capacity, value, size};
  const DeviceInfo& info = use(device).device->info();
  switch (name) {
    case UR_DEVICE_INFO_TYPE:
      return answer.value<ur_device_type_t>(type_of(info));
    case UR_DEVICE_INFO_PLATFORM:
      return answer.value<ur_platform_handle_t>(device->platform);
    case UR_DEVICE_INFO_PARENT_DEVICE:
    case UR_DEVICE_INFO_COMPOSITE_DEVICE:
      return answer.value<ur_device_handle_t>(nullptr);
    case UR_DEVICE_INFO_REFERENCE_COUNT:
      return answer.references(*device);
    case UR_DEVICE_INFO_NAME:
      return answer.text(info.name);
    case UR_DEVICE_INFO_VENDOR:
      return answer.text(device->device->platform()->info().vendor);
    case UR_DEVICE_INFO_VERSION:
    case UR_DEVICE_INFO_BACKEND_RUNTIME_VERSION:
      return answer.text(device->device->platform()->info().version);
    case UR_DEVICE_INFO_DRIVER_VERSION:
      return answer.text(info.driver_version);
    case UR_DEVICE_INFO_EXTENSIONS:
      return answer.text(extensions_of(info));
    case UR_DEVICE_INFO_VENDOR_ID:
      return answer.value<std::uint32_t>(info.vendor_id);
    case UR_DEVICE_INFO_DEVICE_ID:
      return answer.value<std::uint32_t>(info.device_id);
    case UR_DEVICE_INFO_MAX_COMPUTE_UNITS:
    case UR_DEVICE_INFO_NUM_COMPUTE_UNITS:
      return answer.value<std::uint32_t>(info.compute_units);
    case UR_DEVICE_INFO_MAX_CLOCK_FREQUENCY:
      return answer.value<std::uint32_t>(info.clock_mhz);
    case UR_DEVICE_INFO_GLOBAL_MEM_SIZE:
      return answer.value<std::uint64_t>(info.memory_bytes);
    case UR_DEVICE_INFO_MAX_MEM_ALLOC_SIZE:
      return answer.value<std::uint64_t>(info.max_allocation_bytes);
    case UR_DEVICE_INFO_LOCAL_MEM_SIZE:
      return answer.value<std::uint64_t>(info.local_memory_bytes);
    case UR_DEVICE_INFO_MAX_WORK_ITEM_DIMENSIONS:
      return answer.value<std::uint32_t>(3);
    case UR_DEVICE_INFO_MAX_WORK_GROUP_SIZE:
      return answer.value<std::size_t>(info.max_group_size);
    case UR_DEVICE_INFO_MAX_WORK_ITEM_SIZES:
      return answer.array<std::size_t>(info.max_group_extent);
    case UR_DEVICE_INFO_MAX_WORK_GROUPS_3D:  // Level Zero counts groups in 32 bits.
      return answer.value<std::array<std::size_t, 3>>({UINT32_MAX, UINT32_MAX, UINT32_MAX});
    case UR_DEVICE_INFO_SUB_GROUP_SIZES_INTEL:
      return answer.array<std::uint32_t>(info.sub_group_sizes);
    case UR_DEVICE_INFO_QUEUE_PROPERTIES:
    case UR_DEVICE_INFO_QUEUE_ON_HOST_PROPERTIES:
      return answer.value<ur_queue_flags_t>(UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE |
                                            UR_QUEUE_FLAG_PROFILING_ENABLE);
    case UR_DEVICE_INFO_USM_HOST_SUPPORT:
      return answer_usm(answer, info.has_host_memory);
    case UR_DEVICE_INFO_USM_DEVICE_SUPPORT:
      return answer_usm(answer, info.has_device_memory);
    case UR_DEVICE_INFO_USM_SINGLE_SHARED_SUPPORT:
      return answer_usm(answer, info.has_shared_memory);
    case UR_DEVICE_INFO_ATOMIC_64:
      return answer.flag(info.has_int64_atomics);
    case UR_DEVICE_INFO_COMPILER_AVAILABLE:
      return answer.flag(info.takes_spirv);
    case UR_DEVICE_INFO_AVAILABLE:
    case UR_DEVICE_INFO_COMMAND_BUFFER_SUPPORT_EXP:
    case UR_DEVICE_INFO_USE_NATIVE_ASSERT:  // SYCL's own needs linking, which is not exported.
      return answer.flag(true);

    // Whatever the device can do, these are not exported.
    case UR_DEVICE_INFO_LINKER_AVAILABLE:
    case UR_DEVICE_INFO_IMAGE_SUPPORT:
    case UR_DEVICE_INFO_HOST_UNIFIED_MEMORY:
    case UR_DEVICE_INFO_BUILD_ON_SUBDEVICE:
    case UR_DEVICE_INFO_VIRTUAL_MEMORY_SUPPORT:
    case UR_DEVICE_INFO_USM_POOL_SUPPORT:
    case UR_DEVICE_INFO_TIMESTAMP_RECORDING_SUPPORT_EXP:
    case UR_DEVICE_INFO_COMMAND_BUFFER_EVENT_SUPPORT_EXP:
    case UR_DEVICE_INFO_COMMAND_BUFFER_SUBGRAPH_SUPPORT_EXP:
    case UR_DEVICE_INFO_ERROR_CORRECTION_SUPPORT:
    case UR_DEVICE_INFO_IMAGE_SRGB:
    case UR_DEVICE_INFO_ASYNC_BARRIER:
    case UR_DEVICE_INFO_MEM_CHANNEL_SUPPORT:
    case UR_DEVICE_INFO_HOST_PIPE_READ_WRITE_SUPPORT:
    case UR_DEVICE_INFO_ESIMD_SUPPORT:
    case UR_DEVICE_INFO_GLOBAL_VARIABLE_SUPPORT:
    case UR_DEVICE_INFO_BFLOAT16_CONVERSIONS_NATIVE:
    case UR_DEVICE_INFO_EXTERNAL_MEMORY_IMPORT_SUPPORT_EXP:
    case UR_DEVICE_INFO_EXTERNAL_SEMAPHORE_IMPORT_SUPPORT_EXP:
    case UR_DEVICE_INFO_ENQUEUE_NATIVE_COMMAND_SUPPORT_EXP:
    case UR_DEVICE_INFO_LOW_POWER_EVENTS_SUPPORT_EXP:
    case UR_DEVICE_INFO_ASYNC_USM_ALLOCATIONS_SUPPORT_EXP:
    case UR_DEVICE_INFO_USM_P2P_SUPPORT_EXP:
    case UR_DEVICE_INFO_MULTI_DEVICE_COMPILE_SUPPORT_EXP:
    case UR_DEVICE_INFO_USM_CONTEXT_MEMCPY_SUPPORT_EXP:
      return answer.flag(false);
    case UR_DEVICE_INFO_USM_CROSS_SHARED_SUPPORT:
    case UR_DEVICE_INFO_USM_SYSTEM_SHARED_SUPPORT:
    case UR_DEVICE_INFO_PARTITION_MAX_SUB_DEVICES:
    case UR_DEVICE_INFO_KERNEL_LAUNCH_CAPABILITIES:
    case UR_DEVICE_INFO_COMMAND_BUFFER_UPDATE_CAPABILITIES_EXP:
      return answer.value<std::uint32_t>(0);
    case UR_DEVICE_INFO_SUPPORTED_PARTITIONS:
    case UR_DEVICE_INFO_COMPONENT_DEVICES:
      return answer.bytes(nullptr, 0);
    default:
      Answer::unknown();
  }
}

void select_binary(ur_device_handle_t, const ur_device_binary_t* binaries, std::uint32_t count,
                   std::uint32_t* selected) {
  const std::span offered{non_null(binaries), count};
  const auto spirv = std::find_if(offered.begin(), offered.end(), [](const auto& binary) {
    return binary.pDeviceTargetSpec == std::string_view{UR_DEVICE_BINARY_TARGET_SPIRV64};
  });
  refuse_unless(spirv != offered.end(), UR_RESULT_ERROR_INVALID_BINARY);
  *non_null(selected) = static_cast<std::uint32_t>(spirv - offered.begin());
}

void get_timestamps(ur_device_handle_t device, std::uint64_t* on_device, std::uint64_t* on_host) {
  const ClockReading now = use(device).device->read_clock();
  if (on_device) *on_device = now.device_ns;
  if (on_host) *on_host = now.host_ns;
}

std::size_t number_from_environment(const char* variable, std::size_t fallback) {
  const char* set = std::getenv(variable);
  if (!set || *set == '\0') return fallback;
  const std::string_view text{set};
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc{} && end == text.end()) return number;
  // This kind becomes the one result for which callers ask for the message.
  throw Error(ErrorKind::kDriver, std::string{variable} + " must be a whole number, not " + set);
}

ContextOptions options_from_environment() {
  ContextOptions options;
  options.immediate_lists = number_from_environment("MOCKDRIVER_ADAPTER_IMMEDIATE_LISTS", 1) != 0;
  options.event_cache_limit =
      number_from_environment("MOCKDRIVER_ADAPTER_EVENT_CACHE", options.event_cache_limit);
  options.native_command_buffers =
      number_from_environment("MOCKDRIVER_ADAPTER_NATIVE_COMMAND_BUFFERS", 1) != 0;
  return options;
}

void create_context(std::uint32_t count, const ur_device_handle_t* devices,
                    const ur_context_properties_t*, ur_context_handle_t* out) {
  refuse_unless(count == 1, UR_RESULT_ERROR_UNSUPPORTED_FEATURE);
  auto context = std::make_unique<ur_context_handle_t_>();
  context->device = *non_null(devices);
  context->context = use(context->device).device->create_context(options_from_environment());
  hand_over(context, out);
}

void get_context_info(ur_context_handle_t context, ur_context_info_t name, std::size_t capacity,
                      void* value, std::size_t* size) {
  const Answer answer{capacity, value, size};
  switch (name) {
    case UR_CONTEXT_INFO_NUM_DEVICES:
      return answer.value<std::uint32_t>(1);
    case UR_CONTEXT_INFO_DEVICES:
      return answer.value<ur_device_handle_t>(use(context).device);
    case UR_CONTEXT_INFO_REFERENCE_COUNT:
      return answer.references(use(context));
    case UR_CONTEXT_INFO_USM_MEMCPY2D_SUPPORT:
    case UR_CONTEXT_INFO_USM_FILL2D_SUPPORT:
      return answer.flag(false);
    default:
      Answer::unknown();
  }
}

}  // namespace

void provide_device_entry_points() {
  PROVIDE(urDeviceGet, get_devices);
  PROVIDE(urDeviceRetain, keep_device);
  PROVIDE(urDeviceRelease, keep_device);
  PROVIDE(urDeviceGetInfo, get_device_info);
  PROVIDE(urDeviceSelectBinary, select_binary);
  PROVIDE(urDeviceGetGlobalTimestamps, get_timestamps);
  PROVIDE(urContextCreate, create_context);
  PROVIDE(urContextRetain, retain<ur_context_handle_t_>);
  PROVIDE(urContextRelease, release<ur_context_handle_t_>);
  PROVIDE(urContextGetInfo, get_context_info);
}

}  // namespace mockdriver::adapters::ur
