#pragma once

// The limits that a device reports and enforces alike in both APIs.

#include <algorithm>
#include <cstdint>

#include "mockdriver/kernel/launch.h"
#include "mockdriver/scenario/profile.h"

namespace mockdriver::api {

inline constexpr std::uint32_t kMaxImageSide = 16384;
inline constexpr std::uint32_t kMax3dImageSide = 2048;
inline constexpr std::uint32_t kMaxImageLayers = 2048;
inline constexpr std::uint32_t kMaxImageArguments = 128;
inline constexpr std::uint32_t kMaxSamplers = 16;

/// The profile's, unless the executor cannot run a group that large.
inline std::uint32_t max_group_size(const scenario::Profile& profile) {
  return std::min<std::uint32_t>(profile.max_group_size, kernel::kMaxGroupSize);
}

/// What the driver picks when the program leaves the choice to it.
inline kernel::Size3 suggested_group_size(const scenario::Profile& profile,
                                          const kernel::KernelInfo& info,
                                          const kernel::Size3& global_size) {
  constexpr std::uint32_t kPreferred = 256;
  return kernel::default_local_size(info, global_size,
                                    std::min(kPreferred, max_group_size(profile)));
}

}  // namespace mockdriver::api
