#pragma once

#include <cstdint>
#include <vector>

#include "mockdriver/level_zero/device.h"

namespace mockdriver::level_zero {

/// The one driver, with the profile's devices.
class Driver : public api::Object {
 public:
  static constexpr api::Kind kKind = as_permanent(handle_kind("ze_driver", "driver"));

  /// Made on first use. Answers ZE_RESULT_ERROR_UNINITIALIZED if the profile turns Level Zero off,
  /// or the affinity mask leaves no device.
  static Driver& instance(Call& call);

  Driver() : Object(kKind) {}

  std::vector<Device*> devices;  ///< As zeDeviceGet lists them.
  std::vector<Device*> cards;    ///< As Sysman does. Each of those is one of these, or its tile.
  api::Object* default_context = nullptr;  ///< Made on first use.
};

/// zeDriverGet, which Sysman shares.
ze_result_t get_drivers(Call& call, std::uint32_t* count, ze_driver_handle_t* handles);

}  // namespace mockdriver::level_zero
