#pragma once

#include <cstdint>
#include <vector>

#include "mockdriver/level_zero/device.h"

namespace mockdriver::level_zero {

/// The one driver, with the profile's devices.
class Driver : public api::Object {
 public:
  static constexpr api::Kind kKind = as_permanent(handle_kind("ze_driver", "driver"));

  /// Made on first use. Answers ZE_RESULT_ERROR_UNINITIALIZED if the profile turns Level Zero off.
  static Driver& instance(Call& call);

  Driver() : Object(kKind) {}

  std::vector<Device*> devices;
  api::Object* default_context = nullptr;  ///< Made on first use.
};

/// zeDriverGet and zeDeviceGet, which Sysman shares.
ze_result_t get_drivers(Call& call, std::uint32_t* count, ze_driver_handle_t* handles);
ze_result_t get_devices(Call& call, ze_driver_handle_t driver, std::uint32_t* count,
                        ze_device_handle_t* handles);

}  // namespace mockdriver::level_zero
