#include "mockdriver/level_zero/driver.h"

#include <algorithm>

#include "mockdriver/api/features.h"
#include "mockdriver/api/runtime.h"
#include "mockdriver/level_zero/capabilities.h"
#include "mockdriver/level_zero/extensions.h"
#include "mockdriver/scenario/catalog.h"
#include "mockdriver/scenario/entry_table.h"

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
  const std::vector<Device*>& devices = call.get<Driver>(driver).devices;
  if (required(count, "pCount") != 0 && !handles) {
    api::invalid(ledger::Rule::kBadArgument, ZE_RESULT_ERROR_INVALID_NULL_HANDLE,
                 "phDevices is null, and *pCount is not 0");
  }
  return_devices(devices, count, handles);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGetApiVersion(Call& call, ze_driver_handle_t driver,
                                  ze_api_version_t* version) {
  call.get<Driver>(driver);
  required(version, "version") = kApiVersion;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGetProperties(Call& call, ze_driver_handle_t driver,
                                  ze_driver_properties_t* properties) {
  call.get<Driver>(driver);
  auto [major, minor, build] = call.profile().level_zero.driver_numbers;
  // Intel's driver has left this at 1.3 since it gives its version as a string.
  if (advertises(call.profile(), "ZE_intel_get_driver_version_string")) minor = std::min(minor, 3U);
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
  cleared(required(properties, "pIpcProperties")).flags =
      ZE_IPC_PROPERTY_FLAG_MEMORY | ZE_IPC_PROPERTY_FLAG_EVENT_POOL;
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
  required(address, "ppFunctionAddress") = nullptr;
  const scenario::EntryInfo& entry = scenario::entry_info(name);
  const AnyFunction function = find_implementation(name);
  // Programs probe in this way, and take a function as proof that the device has its extension.
  if (!function || (!entry.extension.empty() && !advertises(call.profile(), entry.extension))) {
    api::answer(ZE_RESULT_ERROR_INVALID_ARGUMENT);
  }
  if (!entry.has(scenario::EntryInfo::kFoundByName)) {
    if (call.profile().strict) api::answer(ZE_RESULT_ERROR_INVALID_ARGUMENT);
    api::note_beyond_device(call, "the lookup of a core function by its name");
  }
  *address = reinterpret_cast<void*>(function);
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
  const std::vector<Device*>& devices = Driver::instance(call).devices;
  const auto found = std::ranges::find(devices, &device);
  if (found == devices.end()) {
    api::decline(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 "only the devices that the driver lists have identifiers");
  }
  return static_cast<std::uint32_t>(found - devices.begin());
}

ze_device_handle_t zerTranslateIdentifierToDeviceHandle(Call& call, std::uint32_t identifier) {
  const std::vector<Device*>& devices = Driver::instance(call).devices;
  if (identifier >= devices.size()) api::answer(ZE_RESULT_ERROR_INVALID_ARGUMENT);
  return devices[identifier]->handle<ze_device_handle_t>();
}

void add_tiles(Call& call, Driver& driver, Device& card, scenario::Hierarchy hierarchy) {
  using scenario::Hierarchy;
  const bool is_one_tile = card.place.tile_count() == 1;
  // A mask that leaves one tile of a card makes a card of that.
  const bool has_tiles =
      card.profile.sub_devices != 0 &&
      (!is_one_tile || card.place.is_whole_card() || hierarchy == Hierarchy::kCombined);
  if (!has_tiles || hierarchy == Hierarchy::kComposite) driver.devices.push_back(&card);
  if (!has_tiles) return;
  for (const scenario::DevicePlace& place : card.place.each_tile()) {
    auto& tile = call.create<Device>(card.profile, place, &card,
                                     hierarchy == Hierarchy::kFlat ? nullptr : &card);
    card.sub_devices.push_back(&tile);
    if (hierarchy != Hierarchy::kComposite) driver.devices.push_back(&tile);
  }
}

}  // namespace

Driver& Driver::instance(Call& call) {
  const scenario::Profile& profile = call.profile();
  const scenario::Topology& topology = call.runtime().topology();
  if (!profile.level_zero.enabled || topology.cards.empty())
    api::answer(ZE_RESULT_ERROR_UNINITIALIZED);
  static Driver* driver = nullptr;
  if (driver) return *driver;

  driver = &call.create<Driver>();
  for (const scenario::DevicePlace& place : topology.cards) {
    driver->cards.push_back(&call.create<Device>(profile, place, nullptr, nullptr));
  }
  for (Device* card : driver->cards) add_tiles(call, *driver, *card, topology.hierarchy);
  return *driver;
}

ze_result_t get_drivers(Call& call, std::uint32_t* count, ze_driver_handle_t* handles) {
  const Driver& driver = Driver::instance(call);
  for (auto& handle : items_to_fill(count, handles, 1)) {
    handle = driver.handle<ze_driver_handle_t>();
  }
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
