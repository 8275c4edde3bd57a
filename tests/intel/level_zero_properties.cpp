// What Level Zero says of its driver and devices.

#include <algorithm>

#include "tests/intel/level_zero_rig.h"

namespace mockdriver::intel_test {
namespace {

/// A question for each field that `query` fills.
#define FIELD(query, field) \
  questions.legal("ze " #query " " #field, [] { return Answer{std::uint64_t{(query)().field}}; })

template <typename Properties, typename Query>
Properties of_device(Query query, ze_structure_type_t type, void* next = nullptr) {
  Properties properties{type, next};
  query(ze::device(), &properties);
  return properties;
}

ze_device_properties_t device() {
  return of_device<ze_device_properties_t>(zeDeviceGetProperties,
                                           ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES);
}

/// A structure that is chained to the device's properties.
template <typename Extension>
Extension chained(ze_structure_type_t type) {
  Extension extension{type};
  of_device<ze_device_properties_t>(zeDeviceGetProperties, ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES,
                                    &extension);
  return extension;
}

void add_identity(Questions& questions) {
  FIELD(device, type);
  FIELD(device, vendorId);
  FIELD(device, deviceId);
  FIELD(device, flags);
  FIELD(device, subdeviceId);
  FIELD(device, coreClockRate);
  FIELD(device, maxMemAllocSize);
  FIELD(device, maxHardwareContexts);
  FIELD(device, maxCommandQueuePriority);
  FIELD(device, numThreadsPerEU);
  FIELD(device, physicalEUSimdWidth);
  FIELD(device, numEUsPerSubslice);
  FIELD(device, numSubslicesPerSlice);
  FIELD(device, numSlices);
  FIELD(device, timerResolution);
  FIELD(device, timestampValidBits);
  FIELD(device, kernelTimestampValidBits);
  questions.legal("ze device name", [] { return Answer{std::string(device().name)}; });
  questions.legal("ze device timer frequency", [] {
    return of_device<ze_device_properties_t>(zeDeviceGetProperties,
                                             ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2)
        .timerResolution;
  });
  questions.legal("ze device IP version", [] {
    return chained<ze_device_ip_version_ext_t>(ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT).ipVersion;
  });
  questions.legal("ze device units", [] {
    return chained<ze_eu_count_ext_t>(ZE_STRUCTURE_TYPE_EU_COUNT_EXT).numTotalEUs;
  });
  questions.legal("ze device mutations", [] {
    return chained<ze_mutable_command_list_exp_properties_t>(
               ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_PROPERTIES)
        .mutableCommandFlags;
  });
  questions.legal("ze device graphs", [] {
    return chained<ze_record_replay_graph_ext_properties_t>(
               ZE_STRUCTURE_TYPE_RECORD_REPLAY_GRAPH_EXT_PROPERTIES)
        .graphFlags;
  });
}

auto compute() {
  return of_device<ze_device_compute_properties_t>(zeDeviceGetComputeProperties,
                                                   ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES);
}

auto modules() {
  return of_device<ze_device_module_properties_t>(zeDeviceGetModuleProperties,
                                                  ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES);
}

auto atomics() {
  ze_float_atomic_ext_properties_t properties{ZE_STRUCTURE_TYPE_FLOAT_ATOMIC_EXT_PROPERTIES};
  of_device<ze_device_module_properties_t>(zeDeviceGetModuleProperties,
                                           ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES, &properties);
  return properties;
}

void add_execution(Questions& questions) {
  FIELD(compute, maxTotalGroupSize);
  FIELD(compute, maxGroupSizeX);
  FIELD(compute, maxGroupSizeY);
  FIELD(compute, maxGroupSizeZ);
  FIELD(compute, maxGroupCountX);
  FIELD(compute, maxGroupCountY);
  FIELD(compute, maxGroupCountZ);
  FIELD(compute, maxSharedLocalMemory);
  FIELD(compute, numSubGroupSizes);
  FIELD(compute, subGroupSizes[0]);
  FIELD(compute, subGroupSizes[1]);
  FIELD(modules, spirvVersionSupported);
  for (const auto& [name, flag] : {std::pair("half", ZE_DEVICE_MODULE_FLAG_FP16),
                                   std::pair("double", ZE_DEVICE_MODULE_FLAG_FP64),
                                   std::pair("64-bit atomics", ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS),
                                   std::pair("dot products", ZE_DEVICE_MODULE_FLAG_DP4A)}) {
    questions.legal(fmt::format("ze modules with {}", name),
                    [flag = flag] { return (modules().flags & flag) != 0; });
  }
  FIELD(modules, fp16flags);
  FIELD(modules, fp32flags);
  FIELD(modules, fp64flags);
  FIELD(modules, maxArgumentsSize);
  FIELD(modules, printfBufferSize);
  FIELD(atomics, fp16Flags);
  FIELD(atomics, fp32Flags);
  FIELD(atomics, fp64Flags);
  for (const std::uint32_t ordinal : {ze::kCompute, ze::kCopy}) {
    const auto group = [ordinal] {
      std::vector<ze_command_queue_group_properties_t> groups(
          8, {ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES});
      std::uint32_t count = 8;
      zeDeviceGetCommandQueueGroupProperties(ze::device(), &count, groups.data());
      return groups[ordinal];
    };
    const std::string name = fmt::format("ze queue group {} ", ordinal);
    questions.legal(name + "flags", [=] {
      return group().flags & ~unsigned{ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_METRICS};
    });
    questions.legal(name + "fill pattern", [=] { return group().maxMemoryFillPatternSize; });
    questions.legal(name + "queues", [=] { return group().numQueues; });
  }
}

auto memory_access() {
  return of_device<ze_device_memory_access_properties_t>(
      zeDeviceGetMemoryAccessProperties, ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES);
}

auto images() {
  return of_device<ze_device_image_properties_t>(zeDeviceGetImageProperties,
                                                 ZE_STRUCTURE_TYPE_DEVICE_IMAGE_PROPERTIES);
}

auto external() {
  return of_device<ze_device_external_memory_properties_t>(
      zeDeviceGetExternalMemoryProperties, ZE_STRUCTURE_TYPE_DEVICE_EXTERNAL_MEMORY_PROPERTIES);
}

auto memory() {
  ze_device_memory_properties_t properties{ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES};
  std::uint32_t one = 1;
  zeDeviceGetMemoryProperties(ze::device(), &one, &properties);
  return properties;
}

void add_memory(Questions& questions) {
  FIELD(memory_access, hostAllocCapabilities);
  FIELD(memory_access, deviceAllocCapabilities);
  FIELD(memory_access, sharedSingleDeviceAllocCapabilities);
  FIELD(memory_access, sharedCrossDeviceAllocCapabilities);
  FIELD(memory_access, sharedSystemAllocCapabilities);
  FIELD(images, maxImageDims1D);
  FIELD(images, maxImageDims2D);
  FIELD(images, maxImageDims3D);
  FIELD(images, maxImageBufferSize);
  FIELD(images, maxImageArraySlices);
  FIELD(images, maxSamplers);
  FIELD(images, maxReadImageArgs);
  FIELD(images, maxWriteImageArgs);
  FIELD(external, memoryAllocationImportTypes);
  FIELD(external, memoryAllocationExportTypes);
  FIELD(external, imageImportTypes);
  FIELD(memory, flags);
  FIELD(memory, maxBusWidth);
  FIELD(memory, totalSize);
  questions.legal("ze peer of itself", [] {
    ze_device_p2p_properties_t peer{ZE_STRUCTURE_TYPE_DEVICE_P2P_PROPERTIES};
    ze_bool_t reaches = 0;
    return Answer{zeDeviceGetP2PProperties(ze::device(), ze::device(), &peer), peer.flags,
                  zeDeviceCanAccessPeer(ze::device(), ze::device(), &reaches), reaches};
  });
}

std::vector<std::string> extension_names() {
  std::vector<ze_driver_extension_properties_t> found(256);
  auto count = static_cast<std::uint32_t>(found.size());
  zeDriverGetExtensionProperties(ze::driver(), &count, found.data());
  std::vector<std::string> names;
  names.reserve(count);
  for (std::uint32_t i = 0; i < count; ++i) names.emplace_back(found[i].name);
  return names;
}

void add_driver(Questions& questions) {
  questions.legal("ze API version", [] {
    ze_api_version_t version{};
    return Answer{zeDriverGetApiVersion(ze::driver(), &version), ZE_MINOR_VERSION(version) + 0U};
  });
  questions.legal("ze driver version", [] {
    ze_driver_properties_t properties{ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
    return Answer{zeDriverGetProperties(ze::driver(), &properties), properties.driverVersion};
  });
  questions.legal("ze driver IPC", [] {
    ze_driver_ipc_properties_t properties{ZE_STRUCTURE_TYPE_DRIVER_IPC_PROPERTIES};
    return Answer{zeDriverGetIpcProperties(ze::driver(), &properties), properties.flags};
  });
  questions.legal("ze set of extensions",
                  [] { return fmt::format("{}", fmt::join(extension_names(), " ")); });
  for (const char* name :
       {"zeNoSuchFunction", "zeMemFree", "zexCounterBasedEventCreate2",
        "zeIntelGetDriverVersionString", "zexDriverImportExternalPointer",
        "zexDriverReleaseImportedPointer", "zexDriverGetHostPointerBaseAddress",
        "zeCommandListAppendHostFunction", "zeCommandListIsImmediate",
        "zeEventGetCounterBasedFlags", "zeCommandListImmediateAppendCommandListsExp",
        "zexKernelGetBaseAddress", "zexCommandListAppendWaitOnMemory"}) {
    questions.legal(fmt::format("ze address of {}", name),
                    [name] { return ze::extension<void()>(name) != nullptr; });
  }
}

void add_conventions(Questions& questions) {
  const auto devices = [](std::uint32_t count, bool with_array) {
    std::vector<ze_device_handle_t> handles(8);
    const ze_result_t result =
        zeDeviceGet(ze::driver(), &count, with_array ? handles.data() : nullptr);
    return result == ZE_RESULT_SUCCESS ? Answer{count, handles[0] != nullptr} : Answer{result};
  };
  questions.legal("ze devices, with room for more", [=] { return devices(8, true); });
  questions.legal("ze devices, with a count of 0", [=] { return devices(0, true); });
  questions.mistake("ze devices, with a count and no array", [=] { return devices(8, false); });
  questions.legal("ze root of a root device", [] {
    ze_device_handle_t root = ze::device();
    return Answer{zeDeviceGetRootDevice(ze::device(), &root), root == nullptr};
  });
  questions.legal("ze query with an unknown structure", [] {
    ze_base_desc_t unknown = ze::kUnknownStructure;
    ze_device_properties_t properties{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, &unknown};
    return zeDeviceGetProperties(ze::device(), &properties);
  });
  questions.legal("ze statuses", [] {
    return Answer{zeDeviceGetStatus(ze::device()), zeContextGetStatus(ze::context())};
  });
  questions.legal("ze default context",
                  [] { return zeDriverGetDefaultContext(ze::driver()) != nullptr; });
}

#undef FIELD

std::vector<ze_device_handle_t> parts_of(ze_device_handle_t device) {
  std::vector<ze_device_handle_t> parts(8);
  std::uint32_t count = 0;
  zeDeviceGetSubDevices(device, &count, nullptr);
  if (count != 0) zeDeviceGetSubDevices(device, &count, parts.data());
  parts.resize(count);
  return parts;
}

Answer place_of(ze_device_handle_t device) {
  ze_device_properties_t properties{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
  zeDeviceGetProperties(device, &properties);
  ze_device_handle_t root = nullptr;
  zeDeviceGetRootDevice(device, &root);
  const bool is_part = (properties.flags & ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE) != 0;
  Answer answer{"[ slices", properties.numSlices};
  if (is_part) answer.add(fmt::format("part {}", properties.subdeviceId));
  if (root) answer.add("with a root");
  for (ze_device_handle_t part : parts_of(device)) answer.add(place_of(part));
  return {answer, "]"};
}

}  // namespace

void add_level_zero_properties(Questions& questions) {
  for (const auto add : {add_driver, add_identity, add_execution, add_memory, add_conventions}) {
    add(questions);
  }
}

void add_level_zero_topology(Questions& questions) {
  questions.legal("ze topology", []() -> Answer {
    if (zeInit(0) != ZE_RESULT_SUCCESS) return "no device";
    std::vector<ze_device_handle_t> devices(8);
    std::uint32_t count = 8;
    zeDeviceGet(ze::driver(), &count, devices.data());
    Answer answer;
    for (std::uint32_t i = 0; i < count; ++i) answer.add(place_of(devices[i]));
    return answer;
  });
}

}  // namespace mockdriver::intel_test
