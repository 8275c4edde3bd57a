#pragma once

#include <vector>

#include "mockdriver/opencl/device.h"

namespace mockdriver::opencl {

class Platform : public api::Object {
 public:
  static constexpr api::Kind kKind{.name = "cl_platform_id",
                                   .label = "platform",
                                   .null_error = CL_INVALID_PLATFORM,
                                   .bad_error = CL_INVALID_PLATFORM,
                                   .permanent = true};

  Platform() : Object(kKind) {}

  std::vector<Ref<Device>> devices;
};

/// A null handle means the one platform.
Platform& get_platform(Call& call, cl_platform_id handle = nullptr);

/// Answers CL_DEVICE_NOT_FOUND when there is none of this type.
std::vector<Ref<Device>> devices_of_type(Call& call, cl_device_type type);

}  // namespace mockdriver::opencl
