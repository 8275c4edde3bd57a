#include "mockdriver/level_zero/driver.h"

#include <algorithm>

#include "mockdriver/level_zero/extensions.h"
#include "mockdriver/scenario/catalog.h"

namespace mockdriver::level_zero {
namespace {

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

ze_result_t zeDeviceGet(Call& call, ze_driver_handle_t driver, std::uint32_t* count,
                        ze_device_handle_t* handles) {
  return get_devices(call, driver, count, handles);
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
  const auto advertised = advertised_extensions(call.profile());
  const auto wanted = items_to_fill(count, properties, advertised.size());
  std::copy_n(advertised.begin(), wanted.size(), wanted.begin());
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGetExtensionFunctionAddress(Call& call, ze_driver_handle_t driver,
                                                const char* name, void** address) {
  call.get<Driver>(driver);
  require_pointer(name, "name");
  required(address, "ppFunctionAddress") = lacks_extension_of(call.profile(), name)
                                               ? nullptr
                                               : reinterpret_cast<void*>(find_implementation(name));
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

ze_result_t zerGetLastErrorDescription(Call& /*call*/, const char** text) {
  return give(describe_last_error(), text, "ppString");
}

std::uint32_t zerTranslateDeviceHandleToIdentifier(Call& call, ze_device_handle_t handle) {
  const Device& device = call.get<Device>(handle);
  if (device.root) {
    api::decline(ZE_RESULT_ERROR_INVALID_ARGUMENT, "a sub-device has no identifier");
  }
  return device.index;
}

ze_device_handle_t zerTranslateIdentifierToDeviceHandle(Call& call, std::uint32_t identifier) {
  const std::vector<Device*>& devices = Driver::instance(call).devices;
  if (identifier >= devices.size()) api::answer(ZE_RESULT_ERROR_INVALID_ARGUMENT);
  return devices[identifier]->handle<ze_device_handle_t>();
}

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
      MOCKDRIVER_ZE_ENTRY(zeDeviceGet),
      MOCKDRIVER_ZE_ENTRY(zeDriverGetApiVersion),
      MOCKDRIVER_ZE_ENTRY(zeDriverGetProperties),
      MOCKDRIVER_ZE_ENTRY(zeDriverGetIpcProperties),
      MOCKDRIVER_ZE_ENTRY(zeDriverGetExtensionProperties),
      MOCKDRIVER_ZE_ENTRY(zeDriverGetExtensionFunctionAddress),
      MOCKDRIVER_ZE_ENTRY(zeDriverGetLastErrorDescription),
      MOCKDRIVER_ZE_VENDOR_ENTRY(zeIntelGetDriverVersionString),
      MOCKDRIVER_ZE_ENTRY(zerGetLastErrorDescription),
      MOCKDRIVER_ZE_ENTRY(zerTranslateDeviceHandleToIdentifier),
      MOCKDRIVER_ZE_ENTRY(zerTranslateIdentifierToDeviceHandle),
  });
}

}  // namespace mockdriver::level_zero
