#include "mockdriver/level_zero/driver.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "mockdriver/scenario/catalog.h"

namespace mockdriver::level_zero {
namespace {

struct Extension {
  std::string_view name;
  std::uint32_t version = ZE_MAKE_VERSION(1, 0);
};

/// Those that work. The driver advertises the ones that the profile lists too.
constexpr Extension kExtensions[] = {
    {"ZE_experimental_command_list_clone"},
    {"ZE_experimental_event_pool_counter_based"},
    {"ZE_experimental_event_query_timestamps"},
    {"ZE_experimental_global_offset"},
    {"ZE_experimental_image_memory_properties"},
    {"ZE_experimental_immediate_command_list_append"},
    {"ZE_experimental_module_program"},
    {"ZE_experimental_mutable_command_list", ZE_MAKE_VERSION(1, 1)},
    {"ZE_experimental_relaxed_allocation_limits"},
    {"ZE_extension_device_ip_version"},
    {"ZE_extension_device_memory_properties"},
    {"ZE_extension_eu_count"},
    {"ZE_extension_event_query_kernel_timestamps"},
    {"ZE_extension_float_atomics"},
    {"ZE_extension_image_copy"},
    {"ZE_extension_image_query_alloc_properties"},
    {"ZE_extension_kernel_max_group_size_properties"},
    {"ZE_extension_linkonce_odr"},
    {"ZE_extension_memory_free_policies"},
    {"ZE_extension_pci_properties"},
    {"ZE_extension_subgroups"},
    {"ZE_intel_get_driver_version_string"},
#if MOCKDRIVER_ZE_1_17
    {"ZE_extension_image_format_support"},
    {"ZE_extension_record_replay_graph"},
    {"ZE_extension_relaxed_allocation_limits"},
#endif
};

struct ExtensionFunctions {
  std::string_view part_of_name;
  std::string_view extension;
};

constexpr ExtensionFunctions kExtensionFunctions[] = {
    {"CreateCloneExp", "ZE_experimental_command_list_clone"},
    {"QueryTimestampsExp", "ZE_experimental_event_query_timestamps"},
    {"SetGlobalOffsetExp", "ZE_experimental_global_offset"},
    {"ImageGetMemoryPropertiesExp", "ZE_experimental_image_memory_properties"},
    {"ImmediateAppendCommandListsExp", "ZE_experimental_immediate_command_list_append"},
    {"GetNextCommandId", "ZE_experimental_mutable_command_list"},
    {"Mutable", "ZE_experimental_mutable_command_list"},
    {"ImageCopyFromMemoryExt", "ZE_extension_image_copy"},
    {"ImageCopyToMemoryExt", "ZE_extension_image_copy"},
    {"ImageGetAllocPropertiesExt", "ZE_extension_image_query_alloc_properties"},
    {"MemFreeExt", "ZE_extension_memory_free_policies"},
    {"PciGetPropertiesExt", "ZE_extension_pci_properties"},
    {"Graph", "ZE_extension_record_replay_graph"},
    {"GetDriverVersionString", "ZE_intel_get_driver_version_string"},
};

/// Programs take a function that can be looked up as proof that the device has its extension.
bool lacks_extension_of(const Call& call, std::string_view function) {
  return std::ranges::any_of(kExtensionFunctions, [&](const ExtensionFunctions& each) {
    return function.find(each.part_of_name) != std::string_view::npos &&
           !advertises(call, each.extension);
  });
}

ze_result_t zeInit(Call& call, ze_init_flags_t flags) {
  require_at_most(flags, 0x3, "flags");
  Driver::instance(call);
  if (flags == ZE_INIT_FLAG_VPU_ONLY) api::answer(ZE_RESULT_ERROR_UNINITIALIZED);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeInitDrivers(Call& call, std::uint32_t* count, ze_driver_handle_t* handles,
                          ze_init_driver_type_desc_t* desc) {
  require_pointer(count, "pCount");
  api::require(required(desc, "desc").flags != 0, ZE_RESULT_ERROR_INVALID_ENUMERATION,
               "desc->flags names no type of driver");
  if (desc->flags & ZE_INIT_DRIVER_TYPE_FLAG_GPU) return get_drivers(call, count, handles);
  *count = 0;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGet(Call& call, std::uint32_t* count, ze_driver_handle_t* handles) {
  return get_drivers(call, count, handles);
}

ze_result_t zeDriverGetApiVersion(Call& call, ze_driver_handle_t driver,
                                  ze_api_version_t* version) {
  call.get<Driver>(driver);
  required(version, "version") = ZE_API_VERSION_CURRENT;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGetProperties(Call& call, ze_driver_handle_t driver,
                                  ze_driver_properties_t* properties) {
  call.get<Driver>(driver);
  const auto [major, minor, build] = call.profile().level_zero.driver_numbers;
  cleared(required(properties, "pDriverProperties")).driverVersion =
      major << 24U | (minor & 0xffU) << 16U | (build & 0xffffU);
  constexpr std::string_view kUuid = "mockdriver";
  std::ranges::copy(kUuid, properties->uuid.id);
  if (auto* free = find_in_chain<ze_driver_memory_free_ext_properties_t>(
          properties->pNext, ZE_STRUCTURE_TYPE_DRIVER_MEMORY_FREE_EXT_PROPERTIES)) {
    free->freePolicies = ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE |
                         ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_DEFER_FREE;
  }
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGetIpcProperties(Call& call, ze_driver_handle_t driver,
                                     ze_driver_ipc_properties_t* properties) {
  call.get<Driver>(driver);
  cleared(required(properties, "pIpcProperties"));
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGetExtensionProperties(Call& call, ze_driver_handle_t driver,
                                           std::uint32_t* count,
                                           ze_driver_extension_properties_t* properties) {
  call.get<Driver>(driver);
  std::vector<Extension> advertised;
  for (const Extension& extension : kExtensions) {
    if (advertises(call, extension.name)) advertised.push_back(extension);
  }
  auto next = advertised.begin();
  for (auto& each : items_to_fill(count, properties, advertised.size())) {
    each = {.version = next->version};
    copy_text((next++)->name, each.name);
  }
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGetExtensionFunctionAddress(Call& call, ze_driver_handle_t driver,
                                                const char* name, void** address) {
  call.get<Driver>(driver);
  require_pointer(name, "name");
  required(address, "ppFunctionAddress") =
      lacks_extension_of(call, name) ? nullptr : reinterpret_cast<void*>(find_implementation(name));
  // Programs probe for functions in this way.
  if (!*address) api::answer(ZE_RESULT_ERROR_INVALID_ARGUMENT);
  return ZE_RESULT_SUCCESS;
}

const char* describe_last_error() {
  static thread_local char description[64];
  const std::int32_t error = last_error();
  copy_text(
      error == ZE_RESULT_SUCCESS ? "" : scenario::error_name(scenario::Api::kLevelZero, error),
      description);
  return description;
}

ze_result_t zeDriverGetLastErrorDescription(Call& call, ze_driver_handle_t driver,
                                            const char** text) {
  call.get<Driver>(driver);
  required(text, "ppString") = describe_last_error();
  return ZE_RESULT_SUCCESS;
}

/// Unlike the core API's strings, its size does not count a final null.
ze_result_t zeIntelGetDriverVersionString(Call& call, ze_driver_handle_t driver, char* text,
                                          std::size_t* size) {
  call.get<Driver>(driver);
  const std::string& version = call.profile().level_zero.driver_version;
  if (required(size, "pVersionSize") == 0 || !text) {
    *size = version.size();
  } else if (version.copy(text, *size) < *size) {
    text[version.size()] = '\0';
  }
  return ZE_RESULT_SUCCESS;
}

#if MOCKDRIVER_ZE_1_17
ze_result_t zerGetLastErrorDescription(Call& /*call*/, const char** text) {
  return give(describe_last_error(), text, "ppString");
}

std::uint32_t zerTranslateDeviceHandleToIdentifier(Call& call, ze_device_handle_t handle) {
  const Device& device = call.get<Device>(handle);
  api::require(!device.root, ZE_RESULT_ERROR_INVALID_ARGUMENT, "a sub-device has no identifier");
  return device.index;
}

ze_device_handle_t zerTranslateIdentifierToDeviceHandle(Call& call, std::uint32_t identifier) {
  const std::vector<Device*>& devices = Driver::instance(call).devices;
  if (identifier >= devices.size()) api::answer(ZE_RESULT_ERROR_INVALID_ARGUMENT);
  return devices[identifier]->handle<ze_device_handle_t>();
}
#endif

}  // namespace

Driver& Driver::instance(Call& call) {
  const scenario::Profile& profile = call.profile();
  if (!profile.level_zero.enabled) api::answer(ZE_RESULT_ERROR_UNINITIALIZED);
  static Driver* driver = nullptr;
  if (driver) return *driver;
  driver = &call.create<Driver>();
  for (std::uint32_t index = 0; index < profile.devices; ++index) {
    driver->devices.push_back(&call.create<Device>(profile, index, nullptr));
  }
  for (Device* root : driver->devices) {
    for (std::uint32_t index = 0; index < profile.sub_devices; ++index) {
      root->sub_devices.push_back(&call.create<Device>(profile, index, root));
    }
  }
  return *driver;
}

bool advertises(const Call& call, std::string_view extension) {
  const auto& listed = call.profile().level_zero.extensions;
  return std::ranges::find(listed, extension) != listed.end();
}

ze_result_t get_drivers(Call& call, std::uint32_t* count, ze_driver_handle_t* handles) {
  const Driver& driver = Driver::instance(call);
  for (auto& handle : items_to_fill(count, handles, 1)) {
    handle = driver.handle<ze_driver_handle_t>();
  }
  return ZE_RESULT_SUCCESS;
}

ze_result_t get_devices(Call& call, ze_driver_handle_t driver, std::uint32_t* count,
                        ze_device_handle_t* handles) {
  return_devices(call.get<Driver>(driver).devices, count, handles);
  return ZE_RESULT_SUCCESS;
}

void bind_driver(Bindings& bindings) {
  bindings.add({
      MOCKDRIVER_ZE_ENTRY(zeInit),
      MOCKDRIVER_ZE_ENTRY(zeInitDrivers),
      MOCKDRIVER_ZE_ENTRY(zeDriverGet),
      MOCKDRIVER_ZE_ENTRY(zeDriverGetApiVersion),
      MOCKDRIVER_ZE_ENTRY(zeDriverGetProperties),
      MOCKDRIVER_ZE_ENTRY(zeDriverGetIpcProperties),
      MOCKDRIVER_ZE_ENTRY(zeDriverGetExtensionProperties),
      MOCKDRIVER_ZE_ENTRY(zeDriverGetExtensionFunctionAddress),
      MOCKDRIVER_ZE_ENTRY(zeDriverGetLastErrorDescription),
      MOCKDRIVER_ZE_VENDOR_ENTRY(zeIntelGetDriverVersionString),
  });
#if MOCKDRIVER_ZE_1_17
  bindings.add({
      MOCKDRIVER_ZE_ENTRY(zerGetLastErrorDescription),
      MOCKDRIVER_ZE_ENTRY(zerTranslateDeviceHandleToIdentifier),
      MOCKDRIVER_ZE_ENTRY(zerTranslateIdentifierToDeviceHandle),
  });
#endif
}

}  // namespace mockdriver::level_zero
