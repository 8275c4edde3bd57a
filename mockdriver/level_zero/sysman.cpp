// The Sysman queries that discovery tools make. Its driver and devices are the core API's own.

#include <level_zero/zes_api.h>

#include "mockdriver/api/device_memory.h"
#include "mockdriver/api/runtime.h"
#include "mockdriver/level_zero/capabilities.h"
#include "mockdriver/level_zero/driver.h"

namespace mockdriver::level_zero {
namespace {

class MemoryModule : public api::Object {
 public:
  static constexpr api::Kind kKind = as_permanent(handle_kind("zes_mem", "memory_module"));

  explicit MemoryModule(const Device& of) : Object(kKind), device(of) {}

  const Device& device;
};

zes_uuid_t sysman_uuid(const Device& device) {
  zes_uuid_t uuid{};
  std::ranges::copy(device.uuid().id, uuid.id);
  return uuid;
}

ze_result_t zesInit(Call& call, zes_init_flags_t flags) {
  require_at_most(flags, 0x1, "flags");
  Driver::instance(call);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zesDriverGet(Call& call, std::uint32_t* count, zes_driver_handle_t* handles) {
  return get_drivers(call, count, handles);
}

ze_result_t zesDeviceGet(Call& call, zes_driver_handle_t driver, std::uint32_t* count,
                         zes_device_handle_t* handles) {
  return_devices(call.get<Driver>(driver).cards, count, handles);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zesDriverGetExtensionProperties(Call& call, zes_driver_handle_t driver,
                                            std::uint32_t* count,
                                            zes_driver_extension_properties_t* properties) {
  call.get<Driver>(driver);
  for (auto& out : items_to_fill(count, properties, 1)) {
    out = {.version = ZES_SYSMAN_DEVICE_MAPPING_EXP_VERSION_1_0};
    copy_text(ZES_SYSMAN_DEVICE_MAPPING_EXP_NAME, out.name);
  }
  return ZE_RESULT_SUCCESS;
}

ze_result_t zesDriverGetDeviceByUuidExp(Call& call, zes_driver_handle_t handle, zes_uuid_t uuid,
                                        zes_device_handle_t* device, ze_bool_t* on_sub_device,
                                        std::uint32_t* sub_device_id) {
  const Driver& driver = call.get<Driver>(handle);
  require_pointer(device, "phDevice");
  require_pointer(on_sub_device, "onSubdevice");
  require_pointer(sub_device_id, "subdeviceId");
  const auto matches = [&](const Device* each) {
    return std::ranges::equal(each->uuid().id, uuid.id);
  };
  for (const Device* root : driver.cards) {
    const auto sub_device = std::ranges::find_if(root->sub_devices, matches);
    const bool is_sub_device = sub_device != root->sub_devices.end();
    if (!is_sub_device && !matches(root)) continue;
    *device = root->handle<zes_device_handle_t>();
    *on_sub_device = is_sub_device;
    *sub_device_id = is_sub_device ? (*sub_device)->place.first_tile() : 0;
    return ZE_RESULT_SUCCESS;
  }
  api::answer(ZE_RESULT_ERROR_INVALID_ARGUMENT);
}

ze_result_t zesDeviceGetProperties(Call& call, zes_device_handle_t handle,
                                   zes_device_properties_t* properties) {
  const Device& device = call.get<Device>(handle);
  auto& out = required(properties, "pProperties");
  // Programs seldom initialise the inner structure, so its type and chain are not read.
  out.core = {ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
  device.describe(out.core);
  out.numSubdevices = static_cast<std::uint32_t>(device.sub_devices.size());
  copy_text("unknown", out.serialNumber);
  copy_text("unknown", out.boardNumber);
  copy_text(device.profile.vendor, out.brandName);
  copy_text(device.profile.name, out.modelName);
  copy_text(device.profile.vendor, out.vendorName);
  copy_text(device.profile.level_zero.driver_version, out.driverVersion);
  if (auto* more = find_in_chain<zes_device_ext_properties_t>(
          out.pNext, static_cast<ze_structure_type_t>(ZES_STRUCTURE_TYPE_DEVICE_EXT_PROPERTIES))) {
    more->uuid = sysman_uuid(device);
    more->type = static_cast<zes_device_type_t>(out.core.type);
    more->flags = out.core.flags;
  }
  return ZE_RESULT_SUCCESS;
}

ze_result_t zesDeviceGetSubDevicePropertiesExp(Call& call, zes_device_handle_t device,
                                               std::uint32_t* count,
                                               zes_subdevice_exp_properties_t* properties) {
  const auto& sub_devices = call.get<Device>(device).sub_devices;
  auto next = sub_devices.begin();
  for (auto& out : items_to_fill(count, properties, sub_devices.size())) {
    out.subdeviceId = (*next)->place.first_tile();
    out.uuid = sysman_uuid(**next++);
  }
  return ZE_RESULT_SUCCESS;
}

ze_result_t zesDeviceGetState(Call& call, zes_device_handle_t device, zes_device_state_t* state) {
  call.get<Device>(device);
  cleared(required(state, "pState")).repaired = ZES_REPAIR_STATUS_UNSUPPORTED;
  if (call.engine().device_lost()) state->reset = ZES_RESET_REASON_FLAG_WEDGED;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zesDevicePciGetProperties(Call& call, zes_device_handle_t device,
                                      zes_pci_properties_t* properties) {
  const ze_pci_address_ext_t address = call.get<Device>(device).pci_address();
  auto& out = cleared(required(properties, "pProperties"));
  out.address = {address.domain, address.bus, address.device, address.function};
  out.maxSpeed = {-1, -1, -1};  // Unknown.
  return ZE_RESULT_SUCCESS;
}

/// One for each sub-device, or else one for the device.
ze_result_t zesDeviceEnumMemoryModules(Call& call, zes_device_handle_t handle, std::uint32_t* count,
                                       zes_mem_handle_t* modules) {
  Device& device = call.get<Device>(handle);
  const std::vector<Device*> owners =
      device.sub_devices.empty() ? std::vector{&device} : device.sub_devices;
  auto next = owners.begin();
  for (auto& module : items_to_fill(count, modules, owners.size())) {
    Device& owner = **next++;
    if (!owner.memory_module) owner.memory_module = &call.create<MemoryModule>(owner);
    module = owner.memory_module->handle<zes_mem_handle_t>();
  }
  return ZE_RESULT_SUCCESS;
}

ze_result_t zesMemoryGetProperties(Call& call, zes_mem_handle_t module,
                                   zes_mem_properties_t* properties) {
  const Device& device = call.get<MemoryModule>(module).device;
  auto& out = cleared(required(properties, "pProperties"));
  out.type = ZES_MEM_TYPE_DDR;
  out.onSubdevice = device.card != nullptr;
  out.subdeviceId = device.card ? device.place.first_tile() : 0;
  out.location = device.profile.integrated ? ZES_MEM_LOC_SYSTEM : ZES_MEM_LOC_DEVICE;
  out.physicalSize = device.memory_size();
  out.busWidth = kMemoryBusWidth;
  out.numChannels = -1;  // Unknown.
  return ZE_RESULT_SUCCESS;
}

ze_result_t zesMemoryGetState(Call& call, zes_mem_handle_t module, zes_mem_state_t* state) {
  const Device& device = call.get<MemoryModule>(module).device;
  const std::uint64_t used = call.runtime().device_memory().used(device.place);
  auto& out = cleared(required(state, "pState"));
  out.health = ZES_MEM_HEALTH_OK;
  out.size = device.memory_size();
  out.free = out.size - std::min(used, out.size);
  return ZE_RESULT_SUCCESS;
}

/// The specified answer of a device with no such controls.
ze_result_t zesDeviceGetCardPowerDomain(Call& call, zes_device_handle_t device,
                                        zes_pwr_handle_t* domain) {
  call.get<Device>(device);
  require_pointer(domain, "phPower");
  api::answer(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
}

/// The device has no fans, sensors, engines and the like.
template <typename Handle>
ze_result_t no_components(Call& call, zes_device_handle_t device, std::uint32_t* count,
                          Handle* /*handles*/) {
  call.get<Device>(device);
  return give(0, count, "pCount");
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): `handle` is a type.
#define MOCKDRIVER_ZES_NONE(name, handle) \
  Binding::of<decltype(&::name)>(#name, &api::EntryPoint<Api, #name, &no_components<handle>>::call)
// NOLINTEND(bugprone-macro-parentheses)

void bind_sysman(Bindings& bindings) {
  bindings.add({
      MOCKDRIVER_ZE_ENTRY(zesInit),
      MOCKDRIVER_ZE_ENTRY(zesDriverGet),
      MOCKDRIVER_ZE_ENTRY(zesDeviceGet),
      MOCKDRIVER_ZE_ENTRY(zesDriverGetExtensionProperties),
      MOCKDRIVER_ZE_ENTRY(zesDriverGetDeviceByUuidExp),
      MOCKDRIVER_ZE_ENTRY(zesDeviceGetProperties),
      MOCKDRIVER_ZE_ENTRY(zesDeviceGetSubDevicePropertiesExp),
      MOCKDRIVER_ZE_ENTRY(zesDeviceGetState),
      MOCKDRIVER_ZE_ENTRY(zesDevicePciGetProperties),
      MOCKDRIVER_ZE_ENTRY(zesDeviceEnumMemoryModules),
      MOCKDRIVER_ZE_ENTRY(zesMemoryGetProperties),
      MOCKDRIVER_ZE_ENTRY(zesMemoryGetState),
      MOCKDRIVER_ZE_ENTRY(zesDeviceGetCardPowerDomain),
      MOCKDRIVER_ZES_NONE(zesDeviceEnumDiagnosticTestSuites, zes_diag_handle_t),
      MOCKDRIVER_ZES_NONE(zesDeviceEnumEngineGroups, zes_engine_handle_t),
      MOCKDRIVER_ZES_NONE(zesDeviceEnumFabricPorts, zes_fabric_port_handle_t),
      MOCKDRIVER_ZES_NONE(zesDeviceEnumFans, zes_fan_handle_t),
      MOCKDRIVER_ZES_NONE(zesDeviceEnumFirmwares, zes_firmware_handle_t),
      MOCKDRIVER_ZES_NONE(zesDeviceEnumFrequencyDomains, zes_freq_handle_t),
      MOCKDRIVER_ZES_NONE(zesDeviceEnumLeds, zes_led_handle_t),
      MOCKDRIVER_ZES_NONE(zesDeviceEnumPerformanceFactorDomains, zes_perf_handle_t),
      MOCKDRIVER_ZES_NONE(zesDeviceEnumPowerDomains, zes_pwr_handle_t),
      MOCKDRIVER_ZES_NONE(zesDeviceEnumPsus, zes_psu_handle_t),
      MOCKDRIVER_ZES_NONE(zesDeviceEnumRasErrorSets, zes_ras_handle_t),
      MOCKDRIVER_ZES_NONE(zesDeviceEnumSchedulers, zes_sched_handle_t),
      MOCKDRIVER_ZES_NONE(zesDeviceEnumStandbyDomains, zes_standby_handle_t),
      MOCKDRIVER_ZES_NONE(zesDeviceEnumTemperatureSensors, zes_temp_handle_t),
  });
}

}  // namespace mockdriver::level_zero
