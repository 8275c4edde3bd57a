#include "mockdriver/probe/capture.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <sstream>

#include "mockdriver/scenario/spelling.h"

namespace mockdriver::probe {
namespace {

using scenario::Profile;

// From cl_nv_device_attribute_query and cl_intel_device_attribute_query.
constexpr cl_device_info kNvidiaWarpSize = 0x4003;
constexpr cl_device_info kIntelIpVersion = 0x4250;
constexpr cl_device_info kIntelDeviceId = 0x4251;

/// Within the limits of a profile's counts.
std::uint32_t count_from(std::uint64_t value, std::uint64_t most = 1024) {
  return static_cast<std::uint32_t>(std::clamp<std::uint64_t>(value, 1, most));
}

/// Profiles refuse blanks at the ends, which some drivers pad names with.
std::string tidy(const std::string& text) { return std::string(scenario::trimmed(text)); }

class OpenClQueries {
 public:
  OpenClQueries(const cl_icd_dispatch& cl, const RealDevice& device)
      : cl_(cl), device_(static_cast<cl_device_id>(device.handle)) {
    std::istringstream names(text(CL_DEVICE_EXTENSIONS));
    for (std::string name; names >> name;) extensions.push_back(name);
  }

  [[nodiscard]] std::string text(cl_device_info name) const {
    return tidy(info_text(cl_.clGetDeviceInfo, device_, name));
  }
  template <typename Value = cl_uint>
  [[nodiscard]] Value value(cl_device_info name) const {
    return info_value<Value>(cl_.clGetDeviceInfo, device_, name);
  }
  [[nodiscard]] bool has(std::string_view extension) const {
    return std::ranges::find(extensions, extension) != extensions.end();
  }

  [[nodiscard]] std::vector<std::uint32_t> sub_group_sizes() const {
    std::vector<std::uint32_t> sizes;
    if (has("cl_intel_required_subgroup_size")) {
      for (const std::size_t size :
           info_array<std::size_t>(cl_.clGetDeviceInfo, device_, CL_DEVICE_SUB_GROUP_SIZES_INTEL)) {
        // A processor may offer more than a profile can hold.
        if (size <= 128 && std::has_single_bit(size))
          sizes.push_back(static_cast<std::uint32_t>(size));
      }
    }
    if (!sizes.empty()) return sizes;
    const std::size_t width =
        has("cl_nv_device_attribute_query")
            ? value(kNvidiaWarpSize)
            : value<std::size_t>(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE);
    return {std::bit_floor(count_from(width, 128))};
  }

  std::vector<std::string> extensions;

 private:
  const cl_icd_dispatch& cl_;
  cl_device_id device_;
};

void capture_identity(const OpenClQueries& device, Profile& profile) {
  const auto type = device.value<cl_device_type>(CL_DEVICE_TYPE);
  profile.name = device.text(CL_DEVICE_NAME);
  profile.vendor = device.text(CL_DEVICE_VENDOR);
  profile.type = type & CL_DEVICE_TYPE_CPU ? "cpu" : "accelerator";
  if (type & CL_DEVICE_TYPE_GPU) profile.type = "gpu";
  profile.vendor_id = device.value(CL_DEVICE_VENDOR_ID);
  profile.integrated = device.value(CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
  if (device.has("cl_intel_device_attribute_query")) {
    profile.device_id = device.value(kIntelDeviceId);
    profile.ip_version = device.value(kIntelIpVersion);
  }
}

void capture_limits(const OpenClQueries& device, Profile& profile) {
  const cl_uint parts = device.value(CL_DEVICE_PARTITION_MAX_SUB_DEVICES);
  profile.sub_devices = parts < 2 ? 0 : count_from(parts, 64);
  profile.clock_mhz = device.value(CL_DEVICE_MAX_CLOCK_FREQUENCY);
  profile.units_per_sub_slice = count_from(device.value(CL_DEVICE_MAX_COMPUTE_UNITS));
  profile.max_group_size =
      count_from(device.value<std::size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE), 65536);
  profile.sub_group_sizes = device.sub_group_sizes();
  profile.simd_width = profile.sub_group_sizes.front();
  profile.fp16 = device.has("cl_khr_fp16");
  profile.fp64 = device.has("cl_khr_fp64");
  profile.images = device.value(CL_DEVICE_IMAGE_SUPPORT) != 0;
  profile.global_memory = device.value<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE);
  profile.max_allocation =
      std::min(profile.global_memory, device.value<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE));
  profile.fine_grain_svm = (device.value<cl_bitfield>(CL_DEVICE_SVM_CAPABILITIES) &
                            CL_DEVICE_SVM_FINE_GRAIN_BUFFER) != 0;
  profile.cache_line = count_from(device.value(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE));
  profile.local_memory = device.value<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE);
  profile.cache = device.value<cl_ulong>(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE);
  profile.timer_resolution_ns =
      count_from(device.value<std::size_t>(CL_DEVICE_PROFILING_TIMER_RESOLUTION), 1'000'000'000);
  profile.kernel_timestamp_bits = 64;
  profile.queue_groups = {{}};
}

/// What a Level Zero query writes over `blank`, which it leaves alone if it is missing.
template <typename Properties, typename Query, typename Handle>
Properties properties_of(Query query, Handle handle, Properties blank) {
  if (query) query(handle, &blank);
  return blank;
}

void capture_driver(const RealDevice& device, Profile::LevelZero& api) {
  const auto ze = table_of<ze_driver_dditable_t>(device.library, "zeGetDriverProcAddrTable");
  auto* const driver = static_cast<ze_driver_handle_t>(device.driver);
  api = {};
  for (const auto& extension :
       items_of(ze.pfnGetExtensionProperties, ze_driver_extension_properties_t{}, driver)) {
    api.extensions.emplace_back(extension.name);
  }
  const std::uint32_t version =
      properties_of(ze.pfnGetProperties, driver,
                    ze_driver_properties_t{ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES})
          .driverVersion;
  api.driver_version =
      fmt::format("{}.{}.{}", version >> 24U, (version >> 16U) & 0xffU, version & 0xffffU);

  void* describe = nullptr;
  if (!ze.pfnGetExtensionFunctionAddress) return;
  ze.pfnGetExtensionFunctionAddress(driver, "zeIntelGetDriverVersionString", &describe);
  std::array<char, 256> text{};
  std::size_t size = text.size() - 1;
  using Describe = ze_result_t (*)(ze_driver_handle_t, char*, std::size_t*);
  if (describe && reinterpret_cast<Describe>(describe)(driver, text.data(), &size) == 0) {
    api.driver_version = text.data();
  }
}

void capture_identity(const ze_device_dditable_t& ze, ze_device_handle_t device, Profile& profile) {
  ze_device_ip_version_ext_t ip{ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT};
  const auto all = properties_of(ze.pfnGetProperties, device,
                                 ze_device_properties_t{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, &ip});
  profile.name = tidy(all.name);
  profile.vendor_id = all.vendorId;
  if (profile.vendor.empty()) {
    profile.vendor =
        all.vendorId == 0x8086 ? "Intel(R) Corporation" : fmt::format("{:#06x}", all.vendorId);
  }
  profile.type = all.type == ZE_DEVICE_TYPE_CPU ? "cpu" : "accelerator";
  if (all.type == ZE_DEVICE_TYPE_GPU) profile.type = "gpu";
  profile.device_id = all.deviceId;
  profile.ip_version = ip.ipVersion;
  profile.integrated = (all.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED) != 0;
  profile.clock_mhz = all.coreClockRate;
  profile.slices = count_from(all.numSlices);
  profile.sub_slices_per_slice = count_from(all.numSubslicesPerSlice);
  profile.units_per_sub_slice = count_from(all.numEUsPerSubslice);
  profile.threads_per_unit = count_from(all.numThreadsPerEU);
  profile.simd_width = count_from(all.physicalEUSimdWidth);
  profile.max_allocation = all.maxMemAllocSize;
  profile.timer_resolution_ns = count_from(all.timerResolution, 1'000'000'000);
  const std::uint64_t hertz =
      properties_of(ze.pfnGetProperties, device,
                    ze_device_properties_t{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2})
          .timerResolution;
  if (hertz != profile.ticks_per_second() && hertz <= 1'000'000'000) profile.timer_hz = hertz;
  profile.on_demand_paging = (all.flags & ZE_DEVICE_PROPERTY_FLAG_ONDEMANDPAGING) != 0;
  profile.timestamp_bits = std::clamp(all.timestampValidBits, 8U, 64U);
  profile.kernel_timestamp_bits = std::clamp(all.kernelTimestampValidBits, 8U, 64U);
}

void capture_execution(const ze_device_dditable_t& ze, ze_device_handle_t device,
                       Profile& profile) {
  const auto compute =
      properties_of(ze.pfnGetComputeProperties, device,
                    ze_device_compute_properties_t{ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES});
  profile.max_group_size = count_from(compute.maxTotalGroupSize, 65536);
  profile.local_memory = compute.maxSharedLocalMemory;
  profile.sub_group_sizes.assign(
      compute.subGroupSizes,
      compute.subGroupSizes + count_from(compute.numSubGroupSizes, ZE_SUBGROUPSIZE_COUNT));
  for (std::uint32_t& size : profile.sub_group_sizes) size = std::bit_floor(count_from(size, 128));

  const auto modules =
      properties_of(ze.pfnGetModuleProperties, device,
                    ze_device_module_properties_t{ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES});
  profile.level_zero.rounded_divide_sqrt =
      (modules.fp32flags & ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT) != 0;
  profile.fp16 = (modules.flags & ZE_DEVICE_MODULE_FLAG_FP16) != 0;
  profile.fp64 = (modules.flags & ZE_DEVICE_MODULE_FLAG_FP64) != 0;
  profile.images |=
      properties_of(ze.pfnGetImageProperties, device,
                    ze_device_image_properties_t{ZE_STRUCTURE_TYPE_DEVICE_IMAGE_PROPERTIES})
          .maxImageDims2D != 0;

  profile.sub_devices = static_cast<std::uint32_t>(
      items_of(ze.pfnGetSubDevices, ze_device_handle_t{}, device).size());
  profile.queue_groups.clear();
  for (const auto& group : items_of(
           ze.pfnGetCommandQueueGroupProperties,
           ze_command_queue_group_properties_t{ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES},
           device)) {
    profile.queue_groups.push_back(
        {.compute = (group.flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) != 0,
         .queues = count_from(group.numQueues),
         .max_fill_pattern = count_from(group.maxMemoryFillPatternSize)});
  }
}

void capture_memory(const ze_device_dditable_t& ze, ze_device_handle_t device, Profile& profile) {
  const auto access = properties_of(
      ze.pfnGetMemoryAccessProperties, device,
      ze_device_memory_access_properties_t{ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES});
  profile.host_atomics = (access.hostAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC) != 0;
  profile.global_memory = profile.cache = 0;
  for (const auto& memory : items_of(
           ze.pfnGetMemoryProperties,
           ze_device_memory_properties_t{ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES}, device)) {
    profile.global_memory += memory.totalSize;
  }
  profile.max_allocation = std::min(profile.max_allocation, profile.global_memory);
  for (const auto& cache :
       items_of(ze.pfnGetCacheProperties,
                ze_device_cache_properties_t{ZE_STRUCTURE_TYPE_DEVICE_CACHE_PROPERTIES}, device)) {
    profile.cache = std::max<std::uint64_t>(profile.cache, cache.cacheSize);
  }
}

}  // namespace

void capture_opencl(const cl_icd_dispatch& cl, const RealDevice& device, Profile& profile) {
  const OpenClQueries queries(cl, device);
  capture_identity(queries, profile);
  capture_limits(queries, profile);
  const cl_version revision =
      command_buffer_revision_of(cl, static_cast<cl_device_id>(device.handle));
  profile.opencl = {
      .platform_name = tidy(device.driver_name),
      .driver_version = queries.text(CL_DRIVER_VERSION),
      .extensions = queries.extensions,
      .command_buffer_revision = {CL_VERSION_MAJOR(revision), CL_VERSION_MINOR(revision),
                                  CL_VERSION_PATCH(revision)},
      .rounded_divide_sqrt = (queries.value<cl_bitfield>(CL_DEVICE_SINGLE_FP_CONFIG) &
                              CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0};
  if (!profile.images) return;
  profile.opencl.max_3d_image_side =
      count_from(queries.value<std::size_t>(CL_DEVICE_IMAGE3D_MAX_WIDTH), 16384);
  profile.opencl.image_pitch_alignment =
      count_from(queries.value(CL_DEVICE_IMAGE_PITCH_ALIGNMENT), 4096);
}

void capture_level_zero(const RealDevice& device, Profile& profile) {
  const auto ze = table_of<ze_device_dditable_t>(device.library, "zeGetDeviceProcAddrTable");
  auto* const handle = static_cast<ze_device_handle_t>(device.handle);
  capture_driver(device, profile.level_zero);
  capture_identity(ze, handle, profile);
  capture_execution(ze, handle, profile);
  capture_memory(ze, handle, profile);
}

}  // namespace mockdriver::probe
