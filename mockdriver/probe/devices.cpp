#include "mockdriver/probe/devices.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <string_view>

#include "mockdriver/os/files.h"
#include "mockdriver/scenario/real.h"

namespace mockdriver::probe {
namespace {

/// The names under which the Level Zero loader looks for drivers.
constexpr const char* kInstalledDrivers =
    "libze_intel_gpu.so.1,libze_intel_gpu_legacy1.so.1,libze_intel_npu.so.1,libze_intel_vpu.so.1";

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

void add_devices_of(os::Library library, const std::string& path, RealDevices& found) {
  const auto global = table_of<ze_global_dditable_t>(library, "zeGetGlobalProcAddrTable");
  const auto drivers = table_of<ze_driver_dditable_t>(library, "zeGetDriverProcAddrTable");
  const auto devices = table_of<ze_device_dditable_t>(library, "zeGetDeviceProcAddrTable");
  if (!global.pfnInit || !devices.pfnGetProperties) return;
  if (global.pfnInit(0) != ZE_RESULT_SUCCESS) return;
  for (ze_driver_handle_t driver : items_of(drivers.pfnGet, ze_driver_handle_t{})) {
    for (ze_device_handle_t device : items_of(devices.pfnGet, ze_device_handle_t{}, driver)) {
      ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
      devices.pfnGetProperties(device, &properties);
      found.push_back({.id = fmt::format("level_zero:{}", found.size()),
                       .name = properties.name,
                       .driver_name = os::file_name(path),
                       .is_gpu = properties.type == ZE_DEVICE_TYPE_GPU,
                       .library = library,
                       .driver = driver,
                       .handle = device});
    }
  }
}

}  // namespace

RealDevices opencl_devices(const cl_icd_dispatch& cl) {
  cl_uint count = 0;
  if (cl.clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<cl_platform_id> platforms(count);
  cl.clGetPlatformIDs(count, platforms.data(), nullptr);

  RealDevices found;
  for (cl_platform_id platform : platforms) {
    if (cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
    std::vector<cl_device_id> devices(count);
    cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr);
    for (cl_device_id device : devices) {
      const auto type = info_value<cl_device_type>(cl.clGetDeviceInfo, device, CL_DEVICE_TYPE);
      found.push_back({.id = fmt::format("opencl:{}", found.size()),
                       .name = info_text(cl.clGetDeviceInfo, device, CL_DEVICE_NAME),
                       .driver_name = info_text(cl.clGetPlatformInfo, platform, CL_PLATFORM_NAME),
                       .is_gpu = (type & CL_DEVICE_TYPE_GPU) != 0,
                       .driver = platform,
                       .handle = device});
    }
  }
  return found;
}

std::vector<LevelZeroLibrary> level_zero_libraries(std::string* problems) {
  const char* const named = std::getenv(scenario::kRealLevelZeroVariable);
  std::vector<LevelZeroLibrary> found;
  for (const std::string& path :
       scenario::split(named && *named ? named : kInstalledDrivers, ',')) {
    if (const os::Library library{path}) {
      found.push_back({path, library});
    } else if (const std::string why = os::Library::last_error(); problems && named) {
      *problems += fmt::format("  (cannot load {})\n", why);
    }
  }
  return found;
}

RealDevices level_zero_devices(std::string* problems) {
  RealDevices found;
  for (const auto& [path, library] : level_zero_libraries(problems))
    add_devices_of(library, path, found);
  return found;
}

bool is_wanted(const RealDevice& device, const std::string& wanted) {
  const std::string text = lower_case(wanted);
  for (const std::string_view api : {"opencl", "level_zero"}) {
    if (text == api) return device.id.starts_with(api);
  }
  return text == device.id || lower_case(device.name).find(text) != std::string::npos ||
         lower_case(device.driver_name).find(text) != std::string::npos;
}

RealDevices chosen_of(RealDevices devices, const std::string& wanted) {
  std::erase_if(devices, [&](const RealDevice& device) { return !is_wanted(device, wanted); });
  if (devices.empty()) return devices;
  const auto gpu = std::ranges::find_if(devices, &RealDevice::is_gpu);
  const void* const driver = (gpu == devices.end() ? devices.front() : *gpu).driver;
  std::erase_if(devices, [&](const RealDevice& device) { return device.driver != driver; });
  return devices;
}

cl_version command_buffer_revision_of(const cl_icd_dispatch& cl, cl_device_id device) {
  for (const cl_name_version& extension :
       info_array<cl_name_version>(cl.clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS_WITH_VERSION)) {
    if (std::string_view(extension.name) == "cl_khr_command_buffer") return extension.version;
  }
  return 0;
}

ze_result_t get_table(os::Library library, const char* getter, ze_api_version_t version,
                      void* table) {
  using Getter = ze_result_t (*)(ze_api_version_t, void*);
  const auto function = library.find<Getter>(getter);
  // Loaders do without a table whose getter is missing, but not without one whose getter fails.
  return function ? function(version, table) : ZE_RESULT_SUCCESS;
}

}  // namespace mockdriver::probe
