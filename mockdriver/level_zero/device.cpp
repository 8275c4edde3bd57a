#include "mockdriver/level_zero/device.h"

#include <fmt/core.h>

#include <cstring>
#include <limits>

#include "mockdriver/api/device_limits.h"
#include "mockdriver/level_zero/capabilities.h"
#include "mockdriver/level_zero/extensions.h"

namespace mockdriver::level_zero {
namespace {

ze_device_type_t device_type(const scenario::Profile& profile) {
  if (profile.type == "cpu") return ZE_DEVICE_TYPE_CPU;
  return profile.type == "gpu" ? ZE_DEVICE_TYPE_GPU : ZE_DEVICE_TYPE_MCA;
}

ze_result_t zeDeviceGetSubDevices(Call& call, ze_device_handle_t device, std::uint32_t* count,
                                  ze_device_handle_t* handles) {
  return_devices(call.get<Device>(device).sub_devices, count, handles);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetRootDevice(Call& call, ze_device_handle_t device,
                                  ze_device_handle_t* handle) {
  const Device* root = call.get<Device>(device).root;
  required(handle, "phRootDevice") = root ? root->handle<ze_device_handle_t>() : nullptr;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetProperties(Call& call, ze_device_handle_t device,
                                  ze_device_properties_t* properties) {
  call.get<Device>(device).describe(required(properties, "pDeviceProperties"));
  if (auto* lists = find_in_chain<ze_mutable_command_list_exp_properties_t>(
          properties->pNext, ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_PROPERTIES)) {
    cleared(*lists).mutableCommandFlags =
        advertises(call.profile(), ZE_MUTABLE_COMMAND_LIST_EXP_NAME) ? kMutations : 0;
  }
  if (auto* timestamps = find_in_chain<ze_event_query_kernel_timestamps_ext_properties_t>(
          properties->pNext, ZE_STRUCTURE_TYPE_EVENT_QUERY_KERNEL_TIMESTAMPS_EXT_PROPERTIES)) {
    cleared(*timestamps);
    if (advertises(call.profile(), ZE_EVENT_QUERY_KERNEL_TIMESTAMPS_EXT_NAME)) {
      timestamps->flags = ZE_EVENT_QUERY_KERNEL_TIMESTAMPS_EXT_FLAG_KERNEL |
                          ZE_EVENT_QUERY_KERNEL_TIMESTAMPS_EXT_FLAG_SYNCHRONIZED;
    }
  }
  if (auto* graphs = find_in_chain<ze_record_replay_graph_ext_properties_t>(
          properties->pNext, ZE_STRUCTURE_TYPE_RECORD_REPLAY_GRAPH_EXT_PROPERTIES)) {
    cleared(*graphs);
    if (advertises(call.profile(), "ZE_extension_record_replay_graph")) {
      graphs->graphFlags = ZE_RECORD_REPLAY_GRAPH_EXT_FLAG_IMMUTABLE_GRAPH;
    }
  }
  if (auto* events = find_in_chain<ze_device_event_properties_t>(
          properties->pNext, ZE_STRUCTURE_TYPE_DEVICE_EVENT_PROPERTIES)) {
    cleared(*events);
  }
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetComputeProperties(Call& call, ze_device_handle_t device,
                                         ze_device_compute_properties_t* properties) {
  const scenario::Profile& profile = call.get<Device>(device).profile;
  auto& out = cleared(required(properties, "pComputeProperties"));
  out.maxTotalGroupSize = api::max_group_size(profile);
  out.maxGroupSizeX = out.maxGroupSizeY = out.maxGroupSizeZ = api::max_group_size(profile);
  out.maxGroupCountX = out.maxGroupCountY = out.maxGroupCountZ = UINT32_MAX;
  out.maxSharedLocalMemory = static_cast<std::uint32_t>(profile.local_memory);
  out.numSubGroupSizes = static_cast<std::uint32_t>(
      std::min<std::size_t>(profile.sub_group_sizes.size(), ZE_SUBGROUPSIZE_COUNT));
  std::copy_n(profile.sub_group_sizes.begin(), out.numSubGroupSizes, out.subGroupSizes);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetModuleProperties(Call& call, ze_device_handle_t device,
                                        ze_device_module_properties_t* properties) {
  constexpr ze_device_fp_flags_t kFloats =
      ZE_DEVICE_FP_FLAG_DENORM | ZE_DEVICE_FP_FLAG_INF_NAN | ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST |
      ZE_DEVICE_FP_FLAG_ROUND_TO_ZERO | ZE_DEVICE_FP_FLAG_ROUND_TO_INF | ZE_DEVICE_FP_FLAG_FMA;
  constexpr ze_device_fp_atomic_ext_flags_t kAtomics =
      ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_LOAD_STORE | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_ADD |
      ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_MIN_MAX | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_LOAD_STORE |
      ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_ADD | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_MIN_MAX;
  const scenario::Profile& profile = call.get<Device>(device).profile;
  auto& out = cleared(required(properties, "pModuleProperties"));
  out.spirvVersionSupported = ZE_MAKE_VERSION(1, 5);
  out.flags = ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS | ZE_DEVICE_MODULE_FLAG_DP4A;
  out.fp32flags = kFloats;
  if (profile.level_zero.rounded_divide_sqrt)
    out.fp32flags |= ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT;
  if (profile.fp16) {
    out.flags |= ZE_DEVICE_MODULE_FLAG_FP16;
    out.fp16flags = kFloats;
  }
  if (profile.fp64) {
    out.flags |= ZE_DEVICE_MODULE_FLAG_FP64;
    out.fp64flags = out.fp32flags;
  }
  out.maxArgumentsSize = 2048;
  out.printfBufferSize = 4U << 20U;
  if (auto* atomics = find_in_chain<ze_float_atomic_ext_properties_t>(
          out.pNext, ZE_STRUCTURE_TYPE_FLOAT_ATOMIC_EXT_PROPERTIES)) {
    cleared(*atomics).fp32Flags = kAtomics;
    constexpr ze_device_fp_atomic_ext_flags_t kAdditions =
        ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_ADD | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_ADD;
    atomics->fp16Flags = profile.fp16 ? kAtomics & ~kAdditions : 0;
    // Intel's driver says so even of a device that has no double.
    atomics->fp64Flags = kAtomics;
  }
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetCommandQueueGroupProperties(
    Call& call, ze_device_handle_t device, std::uint32_t* count,
    ze_command_queue_group_properties_t* properties) {
  const auto& groups = call.get<Device>(device).profile.queue_groups;
  auto group = groups.begin();
  for (auto& out : items_to_fill(count, properties, groups.size())) {
    out.flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
    if (group->compute) {
      out.flags |= ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE |
                   ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS;
    }
    out.maxMemoryFillPatternSize = max_fill_pattern(*group);
    out.numQueues = (group++)->queues;
  }
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetMemoryProperties(Call& call, ze_device_handle_t handle, std::uint32_t* count,
                                        ze_device_memory_properties_t* properties) {
  const Device& device = call.get<Device>(handle);
  for (auto& out : items_to_fill(count, properties, 1)) {
    cleared(out).maxBusWidth = kMemoryBusWidth;
    out.totalSize = device.memory_size();
    copy_text("DDR", out.name);
    if (auto* more = find_in_chain<ze_device_memory_ext_properties_t>(
            out.pNext, ZE_STRUCTURE_TYPE_DEVICE_MEMORY_EXT_PROPERTIES)) {
      cleared(*more).type = ZE_DEVICE_MEMORY_EXT_TYPE_DDR;
      more->physicalSize = out.totalSize;
    }
  }
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetMemoryAccessProperties(Call& call, ze_device_handle_t device,
                                              ze_device_memory_access_properties_t* properties) {
  const scenario::Profile& profile = call.get<Device>(device).profile;
  constexpr ze_memory_access_cap_flags_t kAccess =
      ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;
  auto& out = cleared(required(properties, "pMemAccessProperties"));
  out.hostAllocCapabilities =
      profile.host_atomics ? kAccess : std::uint32_t{ZE_MEMORY_ACCESS_CAP_FLAG_RW};
  out.deviceAllocCapabilities = kAccess;
  out.sharedSingleDeviceAllocCapabilities = kAccess;
  if (profile.devices > 1 || profile.sub_devices > 1)
    out.sharedCrossDeviceAllocCapabilities = kAccess;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetCacheProperties(Call& call, ze_device_handle_t handle, std::uint32_t* count,
                                       ze_device_cache_properties_t* properties) {
  const Device& device = call.get<Device>(handle);
  for (auto& out : items_to_fill(count, properties, 1)) {
    cleared(out).cacheSize = device.place.share_of(device.profile.cache);
  }
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetImageProperties(Call& call, ze_device_handle_t handle,
                                       ze_device_image_properties_t* properties) {
  const Device& device = call.get<Device>(handle);
  auto& out = cleared(required(properties, "pImageProperties"));
  if (!device.profile.images) return ZE_RESULT_SUCCESS;
  out.maxImageDims1D = out.maxImageDims2D = api::kMaxImageSide;
  out.maxImageDims3D = api::kMax3dImageSide;
  out.maxImageBufferSize = api::max_image_buffer(device.profile);
  out.maxImageArraySlices = api::kMaxImageLayers;
  out.maxSamplers = api::kMaxSamplers;
  out.maxReadImageArgs = out.maxWriteImageArgs = api::kMaxImageArguments;
  if (auto* pitched = find_in_chain<ze_device_pitched_alloc_exp_properties_t>(
          properties->pNext, ZE_STRUCTURE_TYPE_PITCHED_ALLOC_DEVICE_EXP_PROPERTIES)) {
    pitched->maxImageLinearWidth = pitched->maxImageLinearHeight = api::kMaxImageSide;
  }
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetExternalMemoryProperties(
    Call& call, ze_device_handle_t device, ze_device_external_memory_properties_t* properties) {
  call.get<Device>(device);
  auto& out = cleared(required(properties, "pExternalMemoryProperties"));
  out.memoryAllocationImportTypes = out.memoryAllocationExportTypes =
      ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetP2PProperties(Call& call, ze_device_handle_t device, ze_device_handle_t peer,
                                     ze_device_p2p_properties_t* properties) {
  call.get<Device>(device);
  call.get<Device>(peer);
  required(properties, "pP2PProperties").flags =
      ZE_DEVICE_P2P_PROPERTY_FLAG_ACCESS | ZE_DEVICE_P2P_PROPERTY_FLAG_ATOMICS;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceCanAccessPeer(Call& call, ze_device_handle_t device, ze_device_handle_t peer,
                                  ze_bool_t* value) {
  call.get<Device>(device);
  call.get<Device>(peer);
  required(value, "value") = 1;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetStatus(Call& call, ze_device_handle_t device) {
  call.get<Device>(device);
  return call.engine().device_lost() ? ZE_RESULT_ERROR_DEVICE_LOST : ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetGlobalTimestamps(Call& call, ze_device_handle_t handle,
                                        std::uint64_t* host_time, std::uint64_t* device_time) {
  const Device& device = call.get<Device>(handle);
  require_pointer(host_time, "hostTimestamp");
  require_pointer(device_time, "deviceTimestamp");
  const core::Nanoseconds now = api::read_device_clock(call);
  *host_time = api::on_host_clock(now);
  *device_time = api::device_ticks(now, device.profile.timestamp_bits);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDevicePciGetPropertiesExt(Call& call, ze_device_handle_t handle,
                                        ze_pci_ext_properties_t* properties) {
  const Device& device = call.get<Device>(handle);
  required(properties, "pPciProperties").address = device.pci_address();
  properties->maxSpeed = {-1, -1, -1};  // Unknown.
  return ZE_RESULT_SUCCESS;
}

}  // namespace

ze_device_uuid_t Device::uuid() const {
  const auto words = profile.uuid(
      place.card,
      card || (!place.is_whole_card() && place.tile_count() == 1) ? place.first_tile() + 1 : 0);
  ze_device_uuid_t uuid{};
  static_assert(sizeof words == sizeof uuid.id);
  std::memcpy(uuid.id, words.data(), sizeof words);
  return uuid;
}

ze_pci_address_ext_t Device::pci_address() const {
  return {.bus = scenario::Profile::pci_bus(place.card)};
}

void Device::describe(ze_device_properties_t& properties) const {
  auto& out = cleared(properties);
  out.type = device_type(profile);
  out.vendorId = profile.vendor_id;
  out.deviceId = profile.device_id;
  if (profile.integrated) out.flags |= ZE_DEVICE_PROPERTY_FLAG_INTEGRATED;
  if (profile.on_demand_paging) out.flags |= ZE_DEVICE_PROPERTY_FLAG_ONDEMANDPAGING;
  if (root) out.flags |= ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE;
  if (card) out.subdeviceId = place.first_tile();
  out.coreClockRate = profile.clock_mhz;
  out.maxMemAllocSize = max_allocation();
  out.maxHardwareContexts = 65536;
  out.numThreadsPerEU = profile.threads_per_unit;
  out.physicalEUSimdWidth = profile.simd_width;
  out.numEUsPerSubslice = profile.units_per_sub_slice;
  out.numSubslicesPerSlice = profile.sub_slices_per_slice;
  out.numSlices = place.share_of(profile.slices);
  // The structure's later type asks for ticks a second, the first for nanoseconds a tick.
  out.timerResolution = out.stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2
                            ? profile.ticks_per_second()
                            : profile.timer_resolution_ns;
  out.timestampValidBits = profile.timestamp_bits;
  out.kernelTimestampValidBits = profile.kernel_timestamp_bits;
  out.uuid = uuid();
  copy_text(profile.name, out.name);

  for (Chain chain(out.pNext); !chain.done(); chain.next()) {
    if (chain.type() == ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT) {
      chain.as<ze_device_ip_version_ext_t>().ipVersion = profile.ip_version;
    } else if (chain.type() == ZE_STRUCTURE_TYPE_EU_COUNT_EXT) {
      chain.as<ze_eu_count_ext_t>().numTotalEUs =
          out.numSlices * out.numSubslicesPerSlice * out.numEUsPerSubslice;
    }
  }
}

const scenario::QueueGroup& Device::queue_group(std::uint32_t ordinal) const {
  if (ordinal >= profile.queue_groups.size()) {
    api::invalid(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 fmt::format("the ordinal is {}, but {} has {} queue groups", ordinal, name(),
                             profile.queue_groups.size()));
  }
  return profile.queue_groups[ordinal];
}

std::size_t max_fill_pattern(const scenario::QueueGroup& group) {
  return group.compute ? SIZE_MAX : group.max_fill_pattern;
}

void return_devices(std::span<Device* const> devices, std::uint32_t* count,
                    ze_device_handle_t* handles) {
  auto next = devices.begin();
  for (auto& handle : items_to_fill(count, handles, devices.size())) {
    handle = (*next++)->handle<ze_device_handle_t>();
  }
}

void bind_device(Bindings& bindings) {
  bindings.add({
      MOCKDRIVER_ZE_ENTRY(zeDeviceGetSubDevices),
      MOCKDRIVER_ZE_ENTRY(zeDeviceGetRootDevice),
      MOCKDRIVER_ZE_ENTRY(zeDeviceGetProperties),
      MOCKDRIVER_ZE_ENTRY(zeDeviceGetComputeProperties),
      MOCKDRIVER_ZE_ENTRY(zeDeviceGetModuleProperties),
      MOCKDRIVER_ZE_ENTRY(zeDeviceGetCommandQueueGroupProperties),
      MOCKDRIVER_ZE_ENTRY(zeDeviceGetMemoryProperties),
      MOCKDRIVER_ZE_ENTRY(zeDeviceGetMemoryAccessProperties),
      MOCKDRIVER_ZE_ENTRY(zeDeviceGetCacheProperties),
      MOCKDRIVER_ZE_ENTRY(zeDeviceGetImageProperties),
      MOCKDRIVER_ZE_ENTRY(zeDeviceGetExternalMemoryProperties),
      MOCKDRIVER_ZE_ENTRY(zeDeviceGetP2PProperties),
      MOCKDRIVER_ZE_ENTRY(zeDeviceCanAccessPeer),
      MOCKDRIVER_ZE_ENTRY(zeDeviceGetStatus),
      MOCKDRIVER_ZE_ENTRY(zeDeviceGetGlobalTimestamps),
      MOCKDRIVER_ZE_ENTRY(zeDevicePciGetPropertiesExt),
  });
}

}  // namespace mockdriver::level_zero
