#include "adapters/opencl/device.h"

#include <algorithm>

#include "adapters/opencl/context.h"
#include "adapters/opencl/platforms.h"

namespace mockdriver::adapters::opencl {
namespace {

constexpr std::size_t kLongestFillPattern = 128;

template <typename Value>
Value device_value(cl_device_id device, cl_device_info name) {
  return CL_QUERY(Value, clGetDeviceInfo, device, name);
}

std::string device_text(cl_device_id device, cl_device_info name) {
  return CL_QUERY_TEXT(clGetDeviceInfo, device, name);
}

// The text is "OpenCL MAJOR.MINOR ...", which sorts as the versions do.
bool is_at_least_2_1(cl_device_id device) {
  return device_text(device, CL_DEVICE_VERSION) >= "OpenCL 2.1";
}

DeviceInfo describe_hardware(cl_device_id device) {
  DeviceInfo info;
  info.name = device_text(device, CL_DEVICE_NAME);
  info.driver_version = device_text(device, CL_DRIVER_VERSION);
  const auto type = device_value<cl_device_type>(device, CL_DEVICE_TYPE);
  if (type & CL_DEVICE_TYPE_GPU) info.type = DeviceType::kGpu;
  if (type & CL_DEVICE_TYPE_CPU) info.type = DeviceType::kCpu;
  info.vendor_id = device_value<cl_uint>(device, CL_DEVICE_VENDOR_ID);
  info.compute_units = device_value<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS);
  info.clock_mhz = device_value<cl_uint>(device, CL_DEVICE_MAX_CLOCK_FREQUENCY);
  info.memory_bytes = device_value<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE);
  info.max_allocation_bytes = device_value<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  info.local_memory_bytes = device_value<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE);
  info.max_group_size = device_value<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  auto extent = CL_QUERY_ARRAY(std::size_t, clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  extent.resize(3, 1);
  info.max_group_extent = {extent[0], extent[1], extent[2]};
  info.max_native_pattern = kLongestFillPattern;
  info.sub_buffer_alignment = device_value<cl_uint>(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
  info.max_argument_bytes = device_value<std::size_t>(device, CL_DEVICE_MAX_PARAMETER_SIZE);
  info.printf_bytes = device_value<std::size_t>(device, CL_DEVICE_PRINTF_BUFFER_SIZE);
  info.cache_bytes = device_value<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE);
  info.timer_resolution_ns =
      device_value<std::size_t>(device, CL_DEVICE_PROFILING_TIMER_RESOLUTION);
  return info;
}

ImageLimits describe_images(cl_device_id device) {
  if (device_value<cl_bool>(device, CL_DEVICE_IMAGE_SUPPORT) == CL_FALSE) return {};
  return {.extent_2d = device_value<std::size_t>(device, CL_DEVICE_IMAGE2D_MAX_WIDTH),
          .extent_3d = device_value<std::size_t>(device, CL_DEVICE_IMAGE3D_MAX_DEPTH),
          .read_arguments = device_value<cl_uint>(device, CL_DEVICE_MAX_READ_IMAGE_ARGS),
          .write_arguments = device_value<cl_uint>(device, CL_DEVICE_MAX_WRITE_IMAGE_ARGS),
          .samplers = device_value<cl_uint>(device, CL_DEVICE_MAX_SAMPLERS)};
}

void describe_features(cl_device_id device, const std::string& extensions, DeviceInfo& info) {
  info.takes_opencl_c = device_value<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) != CL_FALSE;
  info.takes_spirv = is_at_least_2_1(device) &&
                     device_text(device, CL_DEVICE_IL_VERSION).find("SPIR-V") != std::string::npos;
  info.has_fp16 = has_extension(extensions, "cl_khr_fp16");
  info.has_fp64 = has_extension(extensions, "cl_khr_fp64");
  info.has_int64_atomics = has_extension(extensions, "cl_khr_int64_base_atomics") &&
                           has_extension(extensions, "cl_khr_int64_extended_atomics");
  if (has_extension(extensions, "cl_intel_device_attribute_query")) {
    info.device_id = device_value<cl_uint>(device, CL_DEVICE_ID_INTEL);
    info.ip_version = device_value<cl_version>(device, CL_DEVICE_IP_VERSION_INTEL);
  }
  if (device_text(device, CL_DEVICE_VERSION) >= "OpenCL 3") {
    const auto atomics = device_value<cl_bitfield>(device, CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES);
    info.has_ordered_atomics = (atomics & CL_DEVICE_ATOMIC_ORDER_SEQ_CST) != 0;
    info.has_system_atomics = (atomics & CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES) != 0;
  }
  if (!has_extension(extensions, "cl_intel_required_subgroup_size")) return;
  for (const std::size_t size :
       CL_QUERY_ARRAY(std::size_t, clGetDeviceInfo, device, CL_DEVICE_SUB_GROUP_SIZES_INTEL)) {
    info.sub_group_sizes.push_back(static_cast<std::uint32_t>(size));
  }
}

void describe_usm(cl_device_id device, DeviceInfo& info) {
  const auto has = [&](cl_device_info name) {
    return device_value<cl_bitfield>(device, name) != 0;
  };
  info.has_host_memory = has(CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL);
  info.has_device_memory = has(CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL);
  info.has_shared_memory = has(CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL);
}

}  // namespace

std::vector<std::shared_ptr<adapters::Platform>> platforms() {
  cl_uint count = 0;
  const cl_int result = clGetPlatformIDs(0, nullptr, &count);
  if (result == CL_PLATFORM_NOT_FOUND_KHR) return {};
  check(result, "clGetPlatformIDs");
  std::vector<cl_platform_id> ids(count);
  if (count > 0) CL_CALL(clGetPlatformIDs, count, ids.data(), nullptr);
  std::vector<std::shared_ptr<adapters::Platform>> found;
  found.reserve(ids.size());
  for (cl_platform_id id : ids) found.push_back(std::make_shared<Platform>(id));
  return found;
}

Platform::Platform(cl_platform_id platform)
    : adapters::Platform(
          {.backend = Backend::kOpenCl,
           .name = CL_QUERY_TEXT(clGetPlatformInfo, platform, CL_PLATFORM_NAME),
           .vendor = CL_QUERY_TEXT(clGetPlatformInfo, platform, CL_PLATFORM_VENDOR),
           .version = CL_QUERY_TEXT(clGetPlatformInfo, platform, CL_PLATFORM_VERSION)}),
      platform_(platform) {}

std::vector<std::shared_ptr<adapters::Device>> Platform::devices() {
  cl_uint count = 0;
  const cl_int result = clGetDeviceIDs(platform_, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
  if (result == CL_DEVICE_NOT_FOUND) return {};
  check(result, "clGetDeviceIDs");
  std::vector<cl_device_id> ids(count);
  CL_CALL(clGetDeviceIDs, platform_, CL_DEVICE_TYPE_ALL, count, ids.data(), nullptr);

  std::vector<std::shared_ptr<adapters::Device>> found;
  for (cl_device_id id : ids) {
    const std::string names = device_text(id, CL_DEVICE_EXTENSIONS);
    const Extensions extensions = load_extensions(platform_, id, names);
    DeviceInfo info = describe_hardware(id);
    describe_features(id, names, info);
    info.images = describe_images(id);
    info.has_variable_access = extensions.clGetDeviceGlobalVariablePointerINTEL != nullptr;
    if (extensions.usm) describe_usm(id, info);
    found.push_back(std::make_shared<Device>(shared_from_this(), id, std::move(info), extensions));
  }
  return found;
}

Device::Device(std::shared_ptr<adapters::Platform> platform, cl_device_id device, DeviceInfo info,
               const Extensions& extensions)
    : adapters::Device(std::move(platform), std::move(info)),
      device_(device),
      extensions_(extensions),
      has_out_of_order_queues_(
          (device_value<cl_command_queue_properties>(device, CL_DEVICE_QUEUE_PROPERTIES) &
           CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {}

ClockReading Device::read_clock() const {
  require(is_at_least_2_1(device_), "reading the device's clock needs OpenCL 2.1",
          ErrorKind::kUnsupported);
  cl_ulong device = 0;
  cl_ulong host = 0;
  const cl_int result = clGetDeviceAndHostTimer(device_, &device, &host);
  require(result != CL_INVALID_OPERATION, "the platform cannot read the device's clock",
          ErrorKind::kUnsupported);
  check(result, "clGetDeviceAndHostTimer");
  return {.device_ns = device, .host_ns = host};
}

bool Device::is_in(const Foreign& context) const {
  const auto devices =
      CL_QUERY_ARRAY(cl_device_id, clGetContextInfo, context.as<cl_context>(), CL_CONTEXT_DEVICES);
  return std::ranges::find(devices, device_) != devices.end();
}

std::shared_ptr<adapters::Context> Device::make_context(const ContextOptions& options,
                                                        const std::optional<Foreign>& foreign) {
  return std::make_shared<Context>(shared_from_this(), options, foreign);
}

}  // namespace mockdriver::adapters::opencl
