#include "mockdriver/opencl/device.h"

#include <fmt/core.h>

#include <algorithm>

#include "mockdriver/opencl/handlers.h"

namespace mockdriver::opencl {
namespace {

/// Unlike a root device, it is counted and can leak.
class SubDevice : public Device {
 public:
  static constexpr api::Kind kKind{.name = "cl_device_id",
                                   .label = "sub_device",
                                   .null_error = CL_INVALID_DEVICE,
                                   .bad_error = CL_INVALID_DEVICE,
                                   .reference_counted = true};

  SubDevice(Device& of, cl_uint nth, cl_uint units, std::vector<cl_device_partition_property> how)
      : Device(kKind, &of, of.place, nth, units, std::move(how)) {}
};

struct Partition {
  std::vector<cl_uint> units;  ///< Of each sub-device.
  std::vector<cl_device_partition_property> properties;
};

Partition partition_equally(const Device& device, cl_uint limit,
                            cl_device_partition_property each) {
  require(each > 0, CL_INVALID_VALUE, "a sub-device needs at least one compute unit");
  if (each > device.compute_units) api::answer(CL_DEVICE_PARTITION_FAILED);
  const auto units = static_cast<cl_uint>(each);
  return {std::vector<cl_uint>(std::min(limit, device.compute_units / units), units),
          {CL_DEVICE_PARTITION_EQUALLY, each, 0}};
}

Partition partition_by_counts(const Device& device, cl_uint limit,
                              const cl_device_partition_property* counts) {
  Partition partition{{}, {CL_DEVICE_PARTITION_BY_COUNTS}};
  cl_uint left = device.compute_units;
  for (; *counts != CL_DEVICE_PARTITION_BY_COUNTS_LIST_END; ++counts) {
    if (*counts <= 0 || *counts > left || partition.units.size() >= limit) {
      api::decline(CL_INVALID_DEVICE_PARTITION_COUNT,
                   "the device has fewer compute units or sub-devices than the counts ask for");
    }
    partition.units.push_back(static_cast<cl_uint>(*counts));
    partition.properties.push_back(*counts);
    left -= partition.units.back();
  }
  require(!partition.units.empty(), CL_INVALID_DEVICE_PARTITION_COUNT, "there are no counts");
  partition.properties.insert(partition.properties.end(),
                              {CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0});
  return partition;
}

Partition partition_by_affinity(const Device& device, cl_uint limit,
                                cl_device_partition_property domain) {
  if (domain != CL_DEVICE_AFFINITY_DOMAIN_NUMA &&
      domain != CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE) {
    api::answer(CL_INVALID_VALUE);
  }
  return {std::vector<cl_uint>(limit, device.compute_units / limit),
          {CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, CL_DEVICE_AFFINITY_DOMAIN_NUMA, 0}};
}

Partition plan_partition(const Device& device, cl_uint limit,
                         const cl_device_partition_property* properties) {
  require(properties && *properties >= CL_DEVICE_PARTITION_EQUALLY &&
              *properties <= CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN,
          CL_INVALID_VALUE, "properties names no way to partition");
  // Programs learn that a device cannot be partitioned by trying.
  if (limit == 0) api::answer(CL_INVALID_VALUE);
  switch (*properties) {
    case CL_DEVICE_PARTITION_EQUALLY:
      return partition_equally(device, limit, properties[1]);
    case CL_DEVICE_PARTITION_BY_COUNTS:
      return partition_by_counts(device, limit, properties + 1);
    default:
      return partition_by_affinity(device, limit, properties[1]);
  }
}

}  // namespace

Device& get_device(Call& call, cl_device_id handle) {
  if (call.is_handle(handle, SubDevice::kKind)) return call.get<SubDevice>(handle);
  return call.get<Device>(handle);
}

Device& get_device(Call& call, cl_device_id handle, const std::vector<Ref<Device>>& among,
                   const api::Object& owner) {
  Device& device = get_device(call, handle);
  for (const Ref<Device>& member : among) {
    if (device.is_part_of(*member)) return device;
  }
  api::invalid(CL_INVALID_DEVICE,
               fmt::format("{} is not a device of {}", device.name(), owner.name()));
}

cl_device_type device_type(const scenario::Profile& profile) {
  if (profile.type == "cpu") return CL_DEVICE_TYPE_CPU;
  return profile.type == "accelerator" ? CL_DEVICE_TYPE_ACCELERATOR : CL_DEVICE_TYPE_GPU;
}

cl_uint max_sub_devices(const scenario::Profile& profile, const Device& device) {
  const std::uint32_t tiles = device.place.tile_count();
  if (device.whole() || (tiles == 1 && !device.place.is_whole_card())) return 0;
  return std::min({profile.sub_devices, tiles, device.compute_units});
}

cl_ulong device_time(const scenario::Profile& profile, core::Nanoseconds time) {
  return profile.nanoseconds_in(api::device_ticks(time, profile.timestamp_bits));
}

cl_int clCreateSubDevices(Call& call, cl_device_id handle,
                          const cl_device_partition_property* properties, cl_uint capacity,
                          cl_device_id* devices, cl_uint* count) {
  Device& device = get_device(call, handle);
  const Partition partition =
      plan_partition(device, max_sub_devices(call.profile(), device), properties);
  if (devices && capacity < partition.units.size()) {
    api::decline(CL_INVALID_VALUE, "num_devices is less than the number of sub-devices");
  }
  if (count) *count = static_cast<cl_uint>(partition.units.size());
  for (cl_uint i = 0; devices && i < partition.units.size(); ++i) {
    devices[i] = call.create<SubDevice>(device, i + 1, partition.units[i], partition.properties)
                     .handle<cl_device_id>();
  }
  return CL_SUCCESS;
}

cl_int clRetainDevice(Call& call, cl_device_id handle) {
  if (Device& device = get_device(call, handle); device.whole()) call.retain(device);
  return CL_SUCCESS;
}

cl_int clReleaseDevice(Call& call, cl_device_id handle) {
  if (Device& device = get_device(call, handle); device.whole()) call.release(device);
  return CL_SUCCESS;
}

cl_int clGetHostTimer(Call& call, cl_device_id device, cl_ulong* host_timestamp) {
  get_device(call, device);
  require(host_timestamp != nullptr, CL_INVALID_VALUE, "host_timestamp is null");
  *host_timestamp = call.engine().now();
  return CL_SUCCESS;
}

cl_int clGetDeviceAndHostTimer(Call& call, cl_device_id device, cl_ulong* device_timestamp,
                               cl_ulong* host_timestamp) {
  clGetHostTimer(call, device, host_timestamp);
  require(device_timestamp != nullptr, CL_INVALID_VALUE, "device_timestamp is null");
  *device_timestamp = device_time(call.profile(), *host_timestamp);
  return CL_SUCCESS;
}

}  // namespace mockdriver::opencl
