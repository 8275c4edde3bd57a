// The device queries that extensions add. Each is unknown unless the device has its extension.

#include <array>

#include "mockdriver/opencl/device.h"
#include "mockdriver/opencl/extension_types.h"
#include "mockdriver/opencl/extensions.h"

namespace mockdriver::opencl {
namespace {

struct ExtensionQuery {
  const scenario::Profile& profile;
  const Device& device;
  cl_device_info name;
  const Reply& reply;
};

cl_int uuid_info(const ExtensionQuery& query) {
  const auto& [profile, device, name, reply] = query;
  switch (name) {
    case CL_DEVICE_UUID_KHR:
      return reply.array(profile.uuid(device.place.card, device.part));
    case CL_DRIVER_UUID_KHR: {
      std::array<char, CL_UUID_SIZE_KHR> uuid{};
      profile.opencl.driver_version.copy(uuid.data(), uuid.size());
      return reply.array(uuid);
    }
    case CL_DEVICE_LUID_KHR:
      return reply.array(std::array<cl_uchar, CL_LUID_SIZE_KHR>{});
    case CL_DEVICE_LUID_VALID_KHR:
    case CL_DEVICE_NODE_MASK_KHR:
      return reply.as<cl_uint>(0);
    default:
      return Reply::kUnknownQuery;
  }
}

cl_int pci_info(const ExtensionQuery& query) {
  if (query.name != CL_DEVICE_PCI_BUS_INFO_KHR) return Reply::kUnknownQuery;
  return query.reply.as<cl_device_pci_bus_info_khr>(
      cl_device_pci_bus_info_khr{0, scenario::Profile::pci_bus(query.device.place.card), 0, 0});
}

cl_int attribute_info(const ExtensionQuery& query) {
  const auto& [profile, device, name, reply] = query;
  switch (name) {
    case CL_DEVICE_IP_VERSION_INTEL:
      return reply.as<cl_version>(profile.ip_version);
    case CL_DEVICE_ID_INTEL:
      return reply.as<cl_uint>(profile.device_id);
    case CL_DEVICE_NUM_SLICES_INTEL:
      return reply.as<cl_uint>(device.place.share_of(profile.slices));
    case CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL:
      return reply.as<cl_uint>(profile.sub_slices_per_slice);
    case CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL:
      return reply.as<cl_uint>(profile.units_per_sub_slice);
    case CL_DEVICE_NUM_THREADS_PER_EU_INTEL:
      return reply.as<cl_uint>(profile.threads_per_unit);
    case CL_DEVICE_FEATURE_CAPABILITIES_INTEL:
      return reply.as<cl_bitfield>(
          (has_extension(profile, "cl_khr_integer_dot_product") ? CL_DEVICE_FEATURE_FLAG_DP4A_INTEL
                                                                : 0) |
          (has_extension(profile, "cl_intel_subgroup_matrix_multiply_accumulate")
               ? CL_DEVICE_FEATURE_FLAG_DPAS_INTEL
               : 0));
    default:
      return Reply::kUnknownQuery;
  }
}

cl_int dot_product_info(const ExtensionQuery& query) {
  switch (query.name) {
    case CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR:
      return query.reply.as<cl_bitfield>(CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR |
                                         CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR);
    case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR:
    case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR:
      return query.reply.array(std::array<cl_bool, 6>{1, 1, 1, 1, 1, 1});
    default:
      return Reply::kUnknownQuery;
  }
}

cl_int sub_group_size_info(const ExtensionQuery& query) {
  if (query.name != CL_DEVICE_SUB_GROUP_SIZES_INTEL) return Reply::kUnknownQuery;
  const std::vector<std::uint32_t>& sizes = query.profile.sub_group_sizes;
  return query.reply.array(std::vector<size_t>(sizes.begin(), sizes.end()));
}

cl_int usm_capability_info(const ExtensionQuery& query) {
  constexpr cl_bitfield kAccess = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL;
  constexpr cl_bitfield kAtomic = kAccess | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL;
  switch (query.name) {
    case CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL:
      return query.reply.as<cl_bitfield>(query.profile.host_atomics ? kAtomic : kAccess);
    case CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL:
    case CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
      return query.reply.as<cl_bitfield>(kAtomic);
    case CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
      return query.reply.as<cl_bitfield>(query.profile.integrated ? 0 : kAtomic);
    case CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL:
      return query.reply.as<cl_bitfield>(0);
    default:
      return Reply::kUnknownQuery;
  }
}

cl_int float_atomic_info(const ExtensionQuery& query) {
  // Each has the same bits for local memory, 16 places up.
  constexpr cl_bitfield kLoadStoreMinMax = 0x5'0005;
  constexpr cl_bitfield kAll = 0x7'0007;
  switch (query.name) {
    case kDeviceSingleFpAtomicCapabilities:
      return query.reply.as<cl_bitfield>(kAll);
    case kDeviceDoubleFpAtomicCapabilities:
      return query.reply.as<cl_bitfield>(query.profile.fp64 ? kAll : 0);
    case kDeviceHalfFpAtomicCapabilities:
      return query.reply.as<cl_bitfield>(query.profile.fp16 ? kLoadStoreMinMax : 0);
    default:
      return Reply::kUnknownQuery;
  }
}

cl_int command_buffer_capability_info(const ExtensionQuery& query) {
  const auto& [profile, device, name, reply] = query;
  const bool has_queue_query = command_buffer_revision(profile) >= kRevisionWithQueueQuery;
  switch (name) {
    case CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR:
      return reply.as<cl_bitfield>(CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR |
                                   CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR |
                                   (has_queue_query ? 0 : kCommandBufferCapabilityOutOfOrder));
    case CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR:
      return reply.as<cl_command_queue_properties>(0);
    case kDeviceCommandBufferSupportedQueueProperties:
      if (!has_queue_query) return Reply::kUnknownQuery;
      return reply.as<cl_command_queue_properties>(kHostQueueProperties);
    default:
      return Reply::kUnknownQuery;
  }
}

cl_int mutable_dispatch_info(const ExtensionQuery& query) {
  if (query.name != CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR) return Reply::kUnknownQuery;
  return query.reply.as<cl_bitfield>(kAllDispatchFields);
}

}  // namespace

cl_int extension_info(const scenario::Profile& profile, const Device& device, cl_device_info name,
                      const Reply& reply) {
  static constexpr std::pair<std::string_view, cl_int (*)(const ExtensionQuery&)> kGroups[] = {
      {"cl_ext_float_atomics", float_atomic_info},
      {"cl_intel_device_attribute_query", attribute_info},
      {"cl_intel_required_subgroup_size", sub_group_size_info},
      {"cl_intel_unified_shared_memory", usm_capability_info},
      {"cl_khr_command_buffer", command_buffer_capability_info},
      {"cl_khr_command_buffer_mutable_dispatch", mutable_dispatch_info},
      {"cl_khr_device_uuid", uuid_info},
      {"cl_khr_integer_dot_product", dot_product_info},
      {"cl_khr_pci_bus_info", pci_info},
  };
  for (const auto& [extension, group] : kGroups) {
    if (has_extension(profile, extension) && group({profile, device, name, reply}) == CL_SUCCESS) {
      return CL_SUCCESS;
    }
  }
  return Reply::kUnknownQuery;
}

}  // namespace mockdriver::opencl
