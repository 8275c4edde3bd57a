// clGetDeviceInfo. Each function here answers one group of queries, or none.

#include <algorithm>
#include <array>
#include <optional>

#include "mockdriver/api/device_limits.h"
#include "mockdriver/kernel/program.h"
#include "mockdriver/opencl/extensions.h"
#include "mockdriver/opencl/handlers.h"
#include "mockdriver/opencl/platform.h"

namespace mockdriver::opencl {
namespace {

struct DeviceQuery {
  Call& call;
  const scenario::Profile& profile;
  const Device& device;
  cl_device_info name;
  Reply reply;

  [[nodiscard]] bool has(std::string_view extension) const {
    return has_extension(profile, extension);
  }
};

using Answered = std::optional<cl_int>;

std::vector<cl_name_version> versions_of(std::string_view name,
                                         std::initializer_list<std::array<cl_uint, 2>> versions) {
  std::vector<cl_name_version> items;
  for (const auto& [major, minor] : versions) {
    items.push_back(name_version(name, CL_MAKE_VERSION(major, minor, 0)));
  }
  return items;
}

Answered identity_info(const DeviceQuery& query) {
  const auto& [call, profile, device, name, reply] = query;
  switch (name) {
    case CL_DEVICE_TYPE:
      return reply.as<cl_device_type>(device_type(profile));
    case CL_DEVICE_NAME:
      return reply.text(profile.name);
    case CL_DEVICE_VENDOR:
      return reply.text(profile.vendor);
    case CL_DEVICE_VENDOR_ID:
      return reply.as<cl_uint>(profile.vendor_id);
    case CL_DRIVER_VERSION:
      return reply.text(profile.opencl.driver_version);
    case CL_DEVICE_PROFILE:
      return reply.text("FULL_PROFILE");
    case CL_DEVICE_VERSION:
      return reply.text("OpenCL 3.0 mockdriver");
    case CL_DEVICE_NUMERIC_VERSION:
      return reply.as<cl_version>(CL_MAKE_VERSION(3, 0, 0));
    case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED:
      return reply.text("v0000-01-01-00");
    case CL_DEVICE_PLATFORM:
      return reply.handle(&get_platform(call));
    case CL_DEVICE_AVAILABLE:
      return reply.as<cl_bool>(!call.engine().device_lost());
    case CL_DEVICE_EXTENSIONS:
      return reply.text(names_of(extensions(profile)));
    case CL_DEVICE_EXTENSIONS_WITH_VERSION:
      return reply.array(extensions(profile));
    case CL_DEVICE_REFERENCE_COUNT:
      return reply.as<cl_uint>(device.whole() ? device.references() : 1);
    default:
      return std::nullopt;
  }
}

Answered partition_info(const DeviceQuery& query) {
  const auto& [call, profile, device, name, reply] = query;
  const cl_uint parts = max_sub_devices(profile, device);
  switch (name) {
    case CL_DEVICE_PARENT_DEVICE:
      return reply.handle(device.whole());
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
      return reply.as<cl_uint>(parts);
    case CL_DEVICE_PARTITION_PROPERTIES:
      if (parts == 0) return reply.as<cl_device_partition_property>(0);
      return reply.array(std::array<cl_device_partition_property, 3>{
          CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS,
          CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN});
    case CL_DEVICE_PARTITION_AFFINITY_DOMAIN:
      return reply.as<cl_device_affinity_domain>(
          parts ? CL_DEVICE_AFFINITY_DOMAIN_NUMA | CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE
                : 0);
    case CL_DEVICE_PARTITION_TYPE:
      if (!device.whole()) return reply.as<cl_device_partition_property>(0);
      return reply.array(device.partition);
    default:
      return std::nullopt;
  }
}

Answered execution_info(const DeviceQuery& query) {
  const auto& [call, profile, device, name, reply] = query;
  const std::size_t group = api::max_group_size(profile);
  switch (name) {
    case CL_DEVICE_MAX_COMPUTE_UNITS:
      return reply.as<cl_uint>(device.compute_units);
    case CL_DEVICE_MAX_CLOCK_FREQUENCY:
      return reply.as<cl_uint>(profile.clock_mhz);
    case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS:
      return reply.as<cl_uint>(3);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
      return reply.array(std::array{group, group, group});
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
      return reply.as<size_t>(group);
    case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
      return reply.as<size_t>(
          api::group_size_multiple(profile, std::ranges::max(profile.sub_group_sizes)));
    case CL_DEVICE_MAX_NUM_SUB_GROUPS: {
      std::uint32_t smallest = kernel::kDefaultSubGroupSize;
      for (const std::uint32_t size : profile.sub_group_sizes) smallest = std::min(smallest, size);
      return reply.as<cl_uint>((group + smallest - 1) / smallest);
    }
    case CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS:
      return reply.as<cl_bool>(query.has("cl_khr_subgroups"));
    case CL_DEVICE_MAX_PARAMETER_SIZE:
      return reply.as<size_t>(2048);
    case CL_DEVICE_PRINTF_BUFFER_SIZE:
      return reply.as<size_t>(4 << 20);
    case CL_DEVICE_PROFILING_TIMER_RESOLUTION:
      return reply.as<size_t>(profile.timer_resolution_ns);
    case CL_DEVICE_EXECUTION_CAPABILITIES:
      return reply.as<cl_device_exec_capabilities>(CL_EXEC_KERNEL);
    case CL_DEVICE_QUEUE_ON_HOST_PROPERTIES:
      return reply.as<cl_command_queue_properties>(kHostQueueProperties);
    case CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT:
    case CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT:
    case CL_DEVICE_PREFERRED_INTEROP_USER_SYNC:
      return reply.as<cl_bool>(CL_TRUE);
    default:
      return std::nullopt;
  }
}

Answered absent_feature_info(const DeviceQuery& query) {
  switch (query.name) {
    case CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES:
    case CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES:
      return query.reply.as<cl_bitfield>(0);
    case CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE:
    case CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE:
    case CL_DEVICE_MAX_ON_DEVICE_QUEUES:
    case CL_DEVICE_MAX_ON_DEVICE_EVENTS:
    case CL_DEVICE_PIPE_SUPPORT:
    case CL_DEVICE_MAX_PIPE_ARGS:
    case CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS:
    case CL_DEVICE_PIPE_MAX_PACKET_SIZE:
    case CL_DEVICE_ERROR_CORRECTION_SUPPORT:
      return query.reply.as<cl_uint>(0);
    case CL_DEVICE_BUILT_IN_KERNELS:
      return query.reply.text("");
    case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION:
      return query.reply.empty();
    default:
      return std::nullopt;
  }
}

Answered language_info(const DeviceQuery& query) {
  const auto& [call, profile, device, name, reply] = query;
  constexpr cl_device_atomic_capabilities kAtomics =
      CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |
      CL_DEVICE_ATOMIC_ORDER_SEQ_CST | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP |
      CL_DEVICE_ATOMIC_SCOPE_DEVICE | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
  switch (name) {
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_LINKER_AVAILABLE:
    case CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT:
      return reply.as<cl_bool>(CL_TRUE);
    case CL_DEVICE_OPENCL_C_VERSION:
      return reply.text("OpenCL C 1.2 ");
    case CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR:
      return reply.as<cl_version>(CL_MAKE_VERSION(1, 2, 0));
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
      return reply.array(versions_of("OpenCL C", {{1, 0}, {1, 1}, {1, 2}, {3, 0}}));
    case CL_DEVICE_OPENCL_C_FEATURES:
      return reply.array(language_features(profile));
    case CL_DEVICE_IL_VERSION:
      return reply.text("SPIR-V_1.5 SPIR-V_1.4 SPIR-V_1.3 SPIR-V_1.2 SPIR-V_1.1 SPIR-V_1.0");
    case CL_DEVICE_ILS_WITH_VERSION:
      return reply.array(versions_of("SPIR-V", {{1, 5}, {1, 4}, {1, 3}, {1, 2}, {1, 1}, {1, 0}}));
    case CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES:
      return reply.as<cl_bitfield>(kAtomics);
    case CL_DEVICE_ATOMIC_FENCE_CAPABILITIES:
      return reply.as<cl_bitfield>(kAtomics | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM);
    default:
      return std::nullopt;
  }
}

Answered arithmetic_info(const DeviceQuery& query) {
  const auto& [call, profile, device, name, reply] = query;
  constexpr cl_device_fp_config kIeee = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST |
                                        CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA;
  switch (name) {
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR:
      return reply.as<cl_uint>(16);
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT:
      return reply.as<cl_uint>(8);
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_INT:
      return reply.as<cl_uint>(4);
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT:
      return reply.as<cl_uint>(1);
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE:
      return reply.as<cl_uint>(profile.fp64 ? 1 : 0);
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF:
      return reply.as<cl_uint>(profile.fp16 ? 8 : 0);
    case CL_DEVICE_SINGLE_FP_CONFIG:
      return reply.as<cl_device_fp_config>(
          kIeee | (profile.opencl.rounded_divide_sqrt ? CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT : 0));
    case CL_DEVICE_DOUBLE_FP_CONFIG:
      return reply.as<cl_device_fp_config>(profile.fp64 ? kIeee : 0);
    case CL_DEVICE_HALF_FP_CONFIG:
      return reply.as<cl_device_fp_config>(profile.fp16 ? kIeee : 0);
    default:
      return std::nullopt;
  }
}

Answered memory_info(const DeviceQuery& query) {
  const auto& [call, profile, device, name, reply] = query;
  switch (name) {
    case CL_DEVICE_ADDRESS_BITS:
    case CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT:
      return reply.as<cl_uint>(64);
    case CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE:
      return reply.as<cl_uint>(profile.cache_line);
    case CL_DEVICE_ENDIAN_LITTLE:
      return reply.as<cl_bool>(CL_TRUE);
    case CL_DEVICE_GLOBAL_MEM_SIZE:
      return reply.as<cl_ulong>(device.place.share_of(profile.global_memory));
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
    case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE:
    case CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE:
      return reply.as<cl_ulong>(api::max_allocation(profile, device.place));
    case CL_DEVICE_MAX_CONSTANT_ARGS:
      return reply.as<cl_uint>(8);
    case CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE:
      return reply.as<size_t>(64 << 10);
    case CL_DEVICE_GLOBAL_MEM_CACHE_TYPE:
      return reply.as<cl_device_mem_cache_type>(profile.cache ? CL_READ_WRITE_CACHE : CL_NONE);
    case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE:
      return reply.as<cl_ulong>(device.place.share_of(profile.cache));
    case CL_DEVICE_LOCAL_MEM_TYPE:
      return reply.as<cl_device_local_mem_type>(CL_LOCAL);
    case CL_DEVICE_LOCAL_MEM_SIZE:
      return reply.as<cl_ulong>(profile.local_memory);
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN:
      return reply.as<cl_uint>(kBufferAlignment * 8);
    case CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE:
      return reply.as<cl_uint>(kLargestType);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
      return reply.as<cl_bool>(profile.integrated);
    case CL_DEVICE_SVM_CAPABILITIES:
      return reply.as<cl_device_svm_capabilities>(
          CL_DEVICE_SVM_COARSE_GRAIN_BUFFER |
          (profile.fine_grain_svm ? CL_DEVICE_SVM_FINE_GRAIN_BUFFER : 0));
    default:
      return std::nullopt;
  }
}

Answered image_limit_info(const DeviceQuery& query) {
  const auto& [call, profile, device, name, reply] = query;
  const auto limit = [images = profile.images](std::size_t value) { return images ? value : 0; };
  switch (name) {
    case CL_DEVICE_IMAGE_SUPPORT:
      return reply.as<cl_bool>(profile.images);
    case CL_DEVICE_MAX_READ_IMAGE_ARGS:
    case CL_DEVICE_MAX_WRITE_IMAGE_ARGS:
    case CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS:
      return reply.as<cl_uint>(limit(api::kMaxImageArguments));
    case CL_DEVICE_MAX_SAMPLERS:
      return reply.as<cl_uint>(limit(api::kMaxSamplers));
    case CL_DEVICE_IMAGE2D_MAX_WIDTH:
    case CL_DEVICE_IMAGE2D_MAX_HEIGHT:
      return reply.as<size_t>(limit(api::kMaxImageSide));
    case CL_DEVICE_IMAGE3D_MAX_WIDTH:
    case CL_DEVICE_IMAGE3D_MAX_HEIGHT:
      return reply.as<size_t>(limit(profile.opencl.max_3d_image_side));
    case CL_DEVICE_IMAGE3D_MAX_DEPTH:
      return reply.as<size_t>(limit(api::kMax3dImageSide));
    case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE:
      return reply.as<size_t>(limit(api::max_image_buffer(profile)));
    case CL_DEVICE_IMAGE_MAX_ARRAY_SIZE:
      return reply.as<size_t>(limit(api::kMaxImageLayers));
    case CL_DEVICE_IMAGE_PITCH_ALIGNMENT:
      return reply.as<cl_uint>(
          query.has("cl_khr_image2d_from_buffer") ? profile.opencl.image_pitch_alignment : 0);
    case CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT:
      return reply.as<cl_uint>(query.has("cl_khr_image2d_from_buffer") ? kImageBaseAlignment : 0);
    default:
      return std::nullopt;
  }
}

}  // namespace

cl_int clGetDeviceInfo(Call& call, cl_device_id handle, cl_device_info name, size_t size,
                       void* value, size_t* size_ret) {
  const DeviceQuery query{call, call.profile(), get_device(call, handle), name,
                          Reply(size, value, size_ret)};
  for (const auto group : {identity_info, partition_info, execution_info, absent_feature_info,
                           language_info, arithmetic_info, memory_info, image_limit_info}) {
    if (const Answered result = group(query)) return *result;
  }
  return extension_info(query.profile, query.device, name, query.reply);
}

}  // namespace mockdriver::opencl
