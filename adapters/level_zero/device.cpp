#include "adapters/level_zero/device.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "adapters/level_zero/context.h"
#include "adapters/level_zero/platforms.h"

namespace mockdriver::adapters::level_zero {
namespace {

using QueueGroups = std::vector<ze_command_queue_group_properties_t>;

PlatformInfo describe_driver(ze_driver_handle_t driver) {
  ze_api_version_t version = ZE_API_VERSION_1_0;
  ZE_CALL(zeDriverGetApiVersion, driver, &version);
  const auto packed = static_cast<std::uint32_t>(version);
  return {.backend = Backend::kLevelZero,
          .name = "Level Zero",
          .version = std::to_string(packed >> 16) + "." + std::to_string(packed & 0xffff)};
}

bool driver_has(ze_driver_handle_t driver, std::string_view extension) {
  const auto extensions =
      ZE_ENUMERATE(ze_driver_extension_properties_t{}, zeDriverGetExtensionProperties, driver);
  return std::any_of(extensions.begin(), extensions.end(),
                     [&](const auto& each) { return each.name == extension; });
}

std::string driver_version(ze_driver_handle_t driver) {
  ze_driver_properties_t properties{ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
  ZE_CALL(zeDriverGetProperties, driver, &properties);
  const std::uint32_t packed = properties.driverVersion;
  return std::to_string(packed >> 24) + "." + std::to_string((packed >> 16) & 0xff) + "." +
         std::to_string(packed & 0xffff);
}

std::optional<Engines> choose_engines(const QueueGroups& groups) {
  std::optional<std::uint32_t> compute;
  std::optional<std::uint32_t> copy;
  for (std::uint32_t ordinal = 0; ordinal < groups.size(); ++ordinal) {
    if (groups[ordinal].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) {
      compute = compute.value_or(ordinal);
    } else if (groups[ordinal].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY) {
      copy = copy.value_or(ordinal);
    }
  }
  if (!compute) return std::nullopt;
  return Engines{*compute, copy};
}

Clock clock_of(const ze_device_properties_t& properties) {
  const std::uint32_t bits =
      std::min(properties.timestampValidBits, properties.kernelTimestampValidBits);
  return {.ticks_per_second = std::max<std::uint64_t>(properties.timerResolution, 1),
          .shared_bits = bits >= 64 ? UINT64_MAX : (std::uint64_t{1} << bits) - 1};
}

DeviceInfo describe_identity(const ze_device_properties_t& properties) {
  DeviceInfo info;
  info.name = properties.name;
  if (properties.type == ZE_DEVICE_TYPE_GPU) info.type = DeviceType::kGpu;
  if (properties.type == ZE_DEVICE_TYPE_CPU) info.type = DeviceType::kCpu;
  info.vendor_id = properties.vendorId;
  info.device_id = properties.deviceId;
  info.compute_units =
      properties.numSlices * properties.numSubslicesPerSlice * properties.numEUsPerSubslice;
  info.clock_mhz = properties.coreClockRate;
  info.max_allocation_bytes = properties.maxMemAllocSize;
  return info;
}

void describe_compute(ze_device_handle_t device, DeviceInfo& info) {
  ze_device_compute_properties_t compute{ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
  ZE_CALL(zeDeviceGetComputeProperties, device, &compute);
  info.max_group_size = compute.maxTotalGroupSize;
  info.max_group_extent = {compute.maxGroupSizeX, compute.maxGroupSizeY, compute.maxGroupSizeZ};
  info.local_memory_bytes = compute.maxSharedLocalMemory;
  info.sub_group_sizes.assign(compute.subGroupSizes,
                              compute.subGroupSizes + compute.numSubGroupSizes);

  ze_device_module_properties_t modules{ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
  ZE_CALL(zeDeviceGetModuleProperties, device, &modules);
  info.takes_spirv = modules.spirvVersionSupported != 0;
  info.has_fp16 = (modules.flags & ZE_DEVICE_MODULE_FLAG_FP16) != 0;
  info.has_fp64 = (modules.flags & ZE_DEVICE_MODULE_FLAG_FP64) != 0;
  info.has_int64_atomics = (modules.flags & ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS) != 0;
  info.max_argument_bytes = modules.maxArgumentsSize;
  info.printf_bytes = modules.printfBufferSize;
  // The specification asks these of every device.
  info.has_ordered_atomics = info.has_system_atomics = info.has_variable_access = true;
}

ImageLimits describe_images(ze_device_handle_t device) {
  ze_device_image_properties_t images{ZE_STRUCTURE_TYPE_DEVICE_IMAGE_PROPERTIES};
  ZE_CALL(zeDeviceGetImageProperties, device, &images);
  return {.extent_2d = images.maxImageDims2D,
          .extent_3d = images.maxImageDims3D,
          .read_arguments = images.maxReadImageArgs,
          .write_arguments = images.maxWriteImageArgs,
          .samplers = images.maxSamplers};
}

void describe_memory(ze_device_handle_t device, DeviceInfo& info) {
  const ze_device_memory_properties_t blank{ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES};
  for (const auto& memory : ZE_ENUMERATE(blank, zeDeviceGetMemoryProperties, device)) {
    info.memory_bytes += memory.totalSize;
  }
  const ze_device_cache_properties_t no_cache{ZE_STRUCTURE_TYPE_DEVICE_CACHE_PROPERTIES};
  for (const auto& cache : ZE_ENUMERATE(no_cache, zeDeviceGetCacheProperties, device)) {
    info.cache_bytes = std::max<std::uint64_t>(info.cache_bytes, cache.cacheSize);
  }
  ze_device_memory_access_properties_t access{ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES};
  ZE_CALL(zeDeviceGetMemoryAccessProperties, device, &access);
  info.has_host_memory = access.hostAllocCapabilities != 0;
  info.has_device_memory = access.deviceAllocCapabilities != 0;
  info.has_shared_memory = access.sharedSingleDeviceAllocCapabilities != 0;
}

}  // namespace

std::vector<std::shared_ptr<adapters::Platform>> platforms() {
  const ze_result_t result = zeInit(0);
  if (result == ZE_RESULT_ERROR_UNINITIALIZED) return {};  // The loader found no driver.
  check(result, "zeInit");
  std::vector<std::shared_ptr<adapters::Platform>> found;
  for (ze_driver_handle_t driver : ZE_ENUMERATE(ze_driver_handle_t{}, zeDriverGet)) {
    found.push_back(std::make_shared<Platform>(driver));
  }
  return found;
}

Platform::Platform(ze_driver_handle_t driver)
    : adapters::Platform(describe_driver(driver)),
      driver_(driver),
      has_global_offset_(driver_has(driver, ZE_GLOBAL_OFFSET_EXP_NAME)) {}

std::vector<std::shared_ptr<adapters::Device>> Platform::devices() {
  std::vector<std::shared_ptr<adapters::Device>> found;
  for (ze_device_handle_t device : ZE_ENUMERATE(ze_device_handle_t{}, zeDeviceGet, driver_)) {
    const QueueGroups groups = ZE_ENUMERATE(
        ze_command_queue_group_properties_t{ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES},
        zeDeviceGetCommandQueueGroupProperties, device);
    const auto engines = choose_engines(groups);
    if (!engines) continue;

    ze_device_ip_version_ext_t generation{ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT};
    // This structure type makes the timer's resolution a frequency, which is not rounded.
    ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2,
                                      .type = ZE_DEVICE_TYPE_GPU};
    if (driver_has(driver_, ZE_DEVICE_IP_VERSION_EXT_NAME)) properties.pNext = &generation;
    ZE_CALL(zeDeviceGetProperties, device, &properties);
    DeviceInfo info = describe_identity(properties);
    info.driver_version = driver_version(driver_);
    info.max_native_pattern = groups[engines->compute].maxMemoryFillPatternSize;
    info.has_cooperative_launches = (groups[engines->compute].flags &
                                     ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS) != 0;
    info.ip_version = generation.ipVersion;
    info.timer_resolution_ns = clock_of(properties).nanoseconds(1);
    info.images = describe_images(device);
    describe_compute(device, info);
    describe_memory(device, info);
    found.push_back(std::make_shared<Device>(shared_from_this(), device, std::move(info), *engines,
                                             clock_of(properties)));
  }
  return found;
}

std::uint64_t Clock::nanoseconds(std::uint64_t ticks) const {
  constexpr std::uint64_t kPerSecond = 1'000'000'000;
  return ticks / ticks_per_second * kPerSecond +
         ticks % ticks_per_second * kPerSecond / ticks_per_second;
}

Device::Device(std::shared_ptr<adapters::Platform> platform, ze_device_handle_t device,
               DeviceInfo info, Engines engines, Clock clock)
    : adapters::Device(std::move(platform), std::move(info)),
      device_(device),
      engines_(engines),
      clock_(clock) {}

std::uint64_t Device::read_ticks() const {
  std::uint64_t host = 0;
  std::uint64_t ticks = 0;
  ZE_CALL(zeDeviceGetGlobalTimestamps, device_, &host, &ticks);
  return ticks;
}

ClockReading Device::read_clock() const {
  std::uint64_t host = 0;
  std::uint64_t ticks = 0;
  ZE_CALL(zeDeviceGetGlobalTimestamps, device_, &host, &ticks);
  return {.device_ns = clock_.nanoseconds(ticks), .host_ns = host};
}

bool Device::is_in(const Foreign&) const {
  throw Error(ErrorKind::kUnsupported, "Level Zero does not tell the devices of a context");
}

std::shared_ptr<adapters::Context> Device::make_context(const ContextOptions& options,
                                                        const std::optional<Foreign>& foreign) {
  return std::make_shared<Context>(shared_from_this(), options, foreign);
}

}  // namespace mockdriver::adapters::level_zero
