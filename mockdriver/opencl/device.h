#pragma once

#include <cstddef>
#include <vector>

#include "mockdriver/opencl/arguments.h"
#include "mockdriver/scenario/topology.h"

namespace mockdriver::opencl {

// The limits that are the same under every profile.
inline constexpr std::size_t kLargestType = sizeof(cl_long16);
inline constexpr std::size_t kBufferAlignment = kLargestType;
inline constexpr std::size_t kImageBaseAlignment = 4;  ///< In pixels.
inline constexpr cl_command_queue_properties kHostQueueProperties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

class Device : public api::Object {
 public:
  static constexpr api::Kind kKind{.name = "cl_device_id",
                                   .label = "device",
                                   .null_error = CL_INVALID_DEVICE,
                                   .bad_error = CL_INVALID_DEVICE,
                                   .permanent = true};

  Device(const scenario::DevicePlace& where, cl_uint units)
      : Device(kKind, nullptr, where,
               where.is_whole_card() || where.tile_count() > 1 ? 0 : where.first_tile() + 1, units,
               {}) {}

  /// The device that it was partitioned from, or null.
  [[nodiscard]] Device* whole() const { return static_cast<Device*>(parent()); }
  [[nodiscard]] bool is_part_of(const Device& other) const {
    return this == &other || (whole() && whole()->is_part_of(other));
  }

  const scenario::DevicePlace place;  ///< Of its root device.
  const cl_uint part;                 ///< 0 for a card; tiles and sub-devices count from 1.
  const cl_uint compute_units;
  const std::vector<cl_device_partition_property> partition;

 protected:
  Device(const api::Kind& kind, Device* of, const scenario::DevicePlace& where, cl_uint nth,
         cl_uint units, std::vector<cl_device_partition_property> how)
      : Object(kind, of),
        place(where),
        part(nth),
        compute_units(units),
        partition(std::move(how)) {}
};

/// A root device or a sub-device.
Device& get_device(Call& call, cl_device_id handle);

/// Throws CL_INVALID_DEVICE unless it is one of `among`, which are `owner`'s, or part of one.
Device& get_device(Call& call, cl_device_id handle, const std::vector<Ref<Device>>& among,
                   const api::Object& owner);

cl_device_type device_type(const scenario::Profile& profile);
cl_uint max_sub_devices(const scenario::Profile& profile, const Device& device);

/// Answers the device queries that extensions add.
cl_int extension_info(const scenario::Profile& profile, const Device& device, cl_device_info name,
                      const Reply& reply);

/// What the device's timer shows at a virtual time, in nanoseconds.
cl_ulong device_time(const scenario::Profile& profile, core::Nanoseconds time);

}  // namespace mockdriver::opencl
