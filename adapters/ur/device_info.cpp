// What a device says of itself.

#include <algorithm>

#include "adapters/ur/answer.h"
#include "adapters/ur/entry_points.h"
#include "adapters/ur/objects.h"

namespace mockdriver::adapters::ur {
namespace {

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

// The least that OpenCL and Level Zero both promise of a type that the device has.
std::uint32_t float_capabilities(bool present) {
  return present
             ? UR_DEVICE_FP_CAPABILITY_FLAG_ROUND_TO_NEAREST | UR_DEVICE_FP_CAPABILITY_FLAG_INF_NAN
             : 0;
}

std::uint32_t memory_orders(const DeviceInfo& info) {
  if (!info.has_ordered_atomics) return UR_MEMORY_ORDER_CAPABILITY_FLAG_RELAXED;
  return UR_MEMORY_ORDER_CAPABILITY_FLAG_RELAXED | UR_MEMORY_ORDER_CAPABILITY_FLAG_ACQUIRE |
         UR_MEMORY_ORDER_CAPABILITY_FLAG_RELEASE | UR_MEMORY_ORDER_CAPABILITY_FLAG_ACQ_REL |
         UR_MEMORY_ORDER_CAPABILITY_FLAG_SEQ_CST;
}

std::uint32_t memory_scopes(const DeviceInfo& info) {
  const std::uint32_t within =
      UR_MEMORY_SCOPE_CAPABILITY_FLAG_WORK_ITEM | UR_MEMORY_SCOPE_CAPABILITY_FLAG_SUB_GROUP |
      UR_MEMORY_SCOPE_CAPABILITY_FLAG_WORK_GROUP | UR_MEMORY_SCOPE_CAPABILITY_FLAG_DEVICE;
  return info.has_system_atomics ? within | UR_MEMORY_SCOPE_CAPABILITY_FLAG_SYSTEM : within;
}

std::uint32_t max_sub_groups(const DeviceInfo& info) {
  if (info.sub_group_sizes.empty()) return 0;
  return static_cast<std::uint32_t>(info.max_group_size / std::ranges::min(info.sub_group_sizes));
}

void answer_limit(const Answer& answer, ur_device_info_t name, const DeviceInfo& info) {
  switch (name) {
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
    case UR_DEVICE_INFO_MAX_NUM_SUB_GROUPS:
      return answer.value<std::uint32_t>(max_sub_groups(info));
    case UR_DEVICE_INFO_ADDRESS_BITS:
      return answer.value<std::uint32_t>(8 * sizeof(void*));
    case UR_DEVICE_INFO_MEM_BASE_ADDR_ALIGN:
      return answer.value<std::uint32_t>(static_cast<std::uint32_t>(8 * info.sub_buffer_alignment));
    case UR_DEVICE_INFO_MAX_PARAMETER_SIZE:
      return answer.value<std::size_t>(info.max_argument_bytes);
    case UR_DEVICE_INFO_PRINTF_BUFFER_SIZE:
      return answer.value<std::size_t>(info.printf_bytes);
    case UR_DEVICE_INFO_GLOBAL_MEM_CACHE_SIZE:
      return answer.value<std::uint64_t>(info.cache_bytes);
    case UR_DEVICE_INFO_PROFILING_TIMER_RESOLUTION:
      return answer.value<std::size_t>(info.timer_resolution_ns);
    case UR_DEVICE_INFO_IMAGE2D_MAX_WIDTH:
    case UR_DEVICE_INFO_IMAGE2D_MAX_HEIGHT:
      return answer.value<std::size_t>(info.images.extent_2d);
    case UR_DEVICE_INFO_IMAGE3D_MAX_WIDTH:
    case UR_DEVICE_INFO_IMAGE3D_MAX_HEIGHT:
    case UR_DEVICE_INFO_IMAGE3D_MAX_DEPTH:
      return answer.value<std::size_t>(info.images.extent_3d);
    case UR_DEVICE_INFO_IMAGE_MAX_BUFFER_SIZE:
    case UR_DEVICE_INFO_IMAGE_MAX_ARRAY_SIZE:
      return answer.value<std::size_t>(0);
    case UR_DEVICE_INFO_MAX_READ_IMAGE_ARGS:
      return answer.value<std::uint32_t>(info.images.read_arguments);
    case UR_DEVICE_INFO_MAX_WRITE_IMAGE_ARGS:
      return answer.value<std::uint32_t>(info.images.write_arguments);
    case UR_DEVICE_INFO_MAX_SAMPLERS:
      return answer.value<std::uint32_t>(info.images.samplers);
    case UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_CHAR:
    case UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_CHAR:
    case UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_SHORT:
    case UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_SHORT:
    case UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_INT:
    case UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_INT:
    case UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_LONG:
    case UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_LONG:
    case UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_FLOAT:
    case UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_FLOAT:
      return answer.value<std::uint32_t>(1);
    case UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_HALF:
    case UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_HALF:
      return answer.value<std::uint32_t>(info.has_fp16 ? 1 : 0);
    case UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_DOUBLE:
    case UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_DOUBLE:
      return answer.value<std::uint32_t>(info.has_fp64 ? 1 : 0);
    default:
      Answer::unknown();
  }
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
    case UR_DEVICE_INFO_ATOMIC_MEMORY_ORDER_CAPABILITIES:
    case UR_DEVICE_INFO_ATOMIC_FENCE_ORDER_CAPABILITIES:
      return answer.value<std::uint32_t>(memory_orders(info));
    case UR_DEVICE_INFO_ATOMIC_MEMORY_SCOPE_CAPABILITIES:
    case UR_DEVICE_INFO_ATOMIC_FENCE_SCOPE_CAPABILITIES:
      return answer.value<std::uint32_t>(memory_scopes(info));
    case UR_DEVICE_INFO_SINGLE_FP_CONFIG:
      return answer.value<std::uint32_t>(float_capabilities(true));
    case UR_DEVICE_INFO_HALF_FP_CONFIG:
      return answer.value<std::uint32_t>(float_capabilities(info.has_fp16));
    case UR_DEVICE_INFO_DOUBLE_FP_CONFIG:
      return answer.value<std::uint32_t>(float_capabilities(info.has_fp64));
    case UR_DEVICE_INFO_IMAGE_SUPPORT:
      return answer.flag(info.images.extent_2d > 0);
    case UR_DEVICE_INFO_GLOBAL_VARIABLE_SUPPORT:
      return answer.flag(info.has_variable_access);
    case UR_DEVICE_INFO_ESIMD_SUPPORT:
      return answer.flag(info.is_intel_gpu());
    case UR_DEVICE_INFO_IP_VERSION:
      return answer.value<std::uint32_t>(info.ip_version);
    case UR_DEVICE_INFO_KERNEL_LAUNCH_CAPABILITIES:
      return answer.value<std::uint32_t>(
          info.has_cooperative_launches ? UR_KERNEL_LAUNCH_PROPERTIES_FLAG_COOPERATIVE : 0);
    case UR_DEVICE_INFO_EXECUTION_CAPABILITIES:
      return answer.value<std::uint32_t>(UR_DEVICE_EXEC_CAPABILITY_FLAG_KERNEL);
    case UR_DEVICE_INFO_LOCAL_MEM_TYPE:
      return answer.value<ur_device_local_mem_type_t>(info.type == DeviceType::kGpu
                                                          ? UR_DEVICE_LOCAL_MEM_TYPE_LOCAL
                                                          : UR_DEVICE_LOCAL_MEM_TYPE_GLOBAL);
    case UR_DEVICE_INFO_PROFILE:
      return answer.text("FULL_PROFILE");
    case UR_DEVICE_INFO_BUILT_IN_KERNELS:
      return answer.text("");
    case UR_DEVICE_INFO_LINKER_AVAILABLE:
    case UR_DEVICE_INFO_PROGRAM_SET_SPECIALIZATION_CONSTANTS:
    case UR_DEVICE_INFO_COMPILER_AVAILABLE:
      return answer.flag(info.takes_spirv);
    case UR_DEVICE_INFO_AVAILABLE:
    case UR_DEVICE_INFO_COMMAND_BUFFER_SUPPORT_EXP:
    case UR_DEVICE_INFO_USE_NATIVE_ASSERT:
    case UR_DEVICE_INFO_TIMESTAMP_RECORDING_SUPPORT_EXP:
    case UR_DEVICE_INFO_ENDIAN_LITTLE:
      return answer.flag(true);

    // Whatever the device can do, these are not exported.
    case UR_DEVICE_INFO_KERNEL_SET_SPECIALIZATION_CONSTANTS:
    case UR_DEVICE_INFO_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS:
    case UR_DEVICE_INFO_HOST_UNIFIED_MEMORY:
    case UR_DEVICE_INFO_BUILD_ON_SUBDEVICE:
    case UR_DEVICE_INFO_VIRTUAL_MEMORY_SUPPORT:
    case UR_DEVICE_INFO_USM_POOL_SUPPORT:
    case UR_DEVICE_INFO_COMMAND_BUFFER_EVENT_SUPPORT_EXP:
    case UR_DEVICE_INFO_COMMAND_BUFFER_SUBGRAPH_SUPPORT_EXP:
    case UR_DEVICE_INFO_ERROR_CORRECTION_SUPPORT:
    case UR_DEVICE_INFO_IMAGE_SRGB:
    case UR_DEVICE_INFO_ASYNC_BARRIER:
    case UR_DEVICE_INFO_MEM_CHANNEL_SUPPORT:
    case UR_DEVICE_INFO_HOST_PIPE_READ_WRITE_SUPPORT:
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
    case UR_DEVICE_INFO_PARTITION_AFFINITY_DOMAIN:
    case UR_DEVICE_INFO_COMMAND_BUFFER_UPDATE_CAPABILITIES_EXP:
      return answer.value<std::uint32_t>(0);
    case UR_DEVICE_INFO_SUPPORTED_PARTITIONS:
    case UR_DEVICE_INFO_PARTITION_TYPE:
    case UR_DEVICE_INFO_COMPONENT_DEVICES:
      return answer.bytes(nullptr, 0);
    default:
      return answer_limit(answer, name, info);
  }
}

}  // namespace

void provide_device_info_entry_points() { PROVIDE(urDeviceGetInfo, get_device_info); }

}  // namespace mockdriver::adapters::ur
