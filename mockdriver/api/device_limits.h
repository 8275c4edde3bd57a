#pragma once

// The limits that a device reports and enforces alike in both APIs.

#include <algorithm>
#include <cstdint>

#include "mockdriver/kernel/group_size.h"
#include "mockdriver/kernel/launch.h"
#include "mockdriver/scenario/profile.h"
#include "mockdriver/scenario/topology.h"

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
  if (info.required_group_size) return *info.required_group_size;
  return kernel::default_local_size(info, global_size, max_group_size(profile));
}

/// The size of group that leaves no lane of a hardware thread idle.
inline std::uint32_t group_size_multiple(const scenario::Profile& profile,
                                         std::uint32_t sub_group_size) {
  return sub_group_size * profile.threads_in_step;
}

inline std::uint64_t max_allocation(const scenario::Profile& profile,
                                    const scenario::DevicePlace& device) {
  return std::min(profile.max_allocation, device.share_of(profile.global_memory));
}

/// In pixels of the largest kind.
inline std::uint64_t max_image_buffer(const scenario::Profile& profile) {
  return profile.max_allocation / 16;
}

}  // namespace mockdriver::api
