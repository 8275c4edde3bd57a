// Devices and contexts.

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "adapters/ur/answer.h"
#include "adapters/ur/entry_points.h"
#include "adapters/ur/objects.h"

namespace mockdriver::adapters::ur {
namespace {

void get_devices(ur_platform_handle_t platform, ur_device_type_t type, std::uint32_t capacity,
                 ur_device_handle_t* devices, std::uint32_t* count) {
  ur_device_handle_t_& device = use(platform).device;
  const bool matches = type == UR_DEVICE_TYPE_ALL || type == UR_DEVICE_TYPE_DEFAULT ||
                       type == type_of(device.device->info());
  if (count) *count = matches ? 1 : 0;
  if (matches && devices && capacity > 0) *devices = &device;
}

// A root device lives as long as its platform, whatever its users retain or release.
void keep_device(ur_device_handle_t device) { use(device); }

void select_binary(ur_device_handle_t device, const ur_device_binary_t* binaries,
                   std::uint32_t count, std::uint32_t* selected) {
  const std::span offered{non_null(binaries), count};
  const auto find = [&](std::string_view target) {
    return std::ranges::find(offered, target, &ur_device_binary_t::pDeviceTargetSpec);
  };
  auto chosen = find(UR_DEVICE_BINARY_TARGET_SPIRV64);
  if (chosen == offered.end() && use(device).device->info().is_intel_gpu()) {
    chosen = find(UR_DEVICE_BINARY_TARGET_SPIRV64_GEN);
  }
  refuse_unless(chosen != offered.end(), UR_RESULT_ERROR_INVALID_BINARY);
  *non_null(selected) = static_cast<std::uint32_t>(chosen - offered.begin());
}

void get_timestamps(ur_device_handle_t device, std::uint64_t* on_device, std::uint64_t* on_host) {
  const ClockReading now = use(device).device->read_clock();
  if (on_device) *on_device = now.device_ns;
  if (on_host) *on_host = now.host_ns;
}

std::size_t number_from_environment(const char* variable, std::size_t fallback) {
  const char* set = std::getenv(variable);
  if (!set || *set == '\0') return fallback;
  const std::string_view text{set};
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc{} && end == text.end()) return number;
  // This kind becomes the one result for which callers ask for the message.
  throw Error(ErrorKind::kDriver, std::string{variable} + " must be a whole number, not " + set);
}

void create_context(std::uint32_t count, const ur_device_handle_t* devices,
                    const ur_context_properties_t*, ur_context_handle_t* out) {
  refuse_unless(count == 1, UR_RESULT_ERROR_UNSUPPORTED_FEATURE);
  auto context = std::make_unique<ur_context_handle_t_>();
  context->device = *non_null(devices);
  context->context = use(context->device).device->create_context(options_from_environment());
  hand_over(context, out);
}

void get_context_info(ur_context_handle_t context, ur_context_info_t name, std::size_t capacity,
                      void* value, std::size_t* size) {
  const Answer answer{capacity, value, size};
  switch (name) {
    case UR_CONTEXT_INFO_NUM_DEVICES:
      return answer.value<std::uint32_t>(1);
    case UR_CONTEXT_INFO_DEVICES:
      return answer.value<ur_device_handle_t>(use(context).device);
    case UR_CONTEXT_INFO_REFERENCE_COUNT:
      return answer.references(use(context));
    case UR_CONTEXT_INFO_USM_MEMCPY2D_SUPPORT:  // Without these two, SYCL launches a kernel.
      return answer.flag(backend() == Backend::kLevelZero);
    case UR_CONTEXT_INFO_USM_FILL2D_SUPPORT:
      return answer.flag(false);
    default:
      Answer::unknown();
  }
}

}  // namespace

ur_device_type_t type_of(const DeviceInfo& device) {
  if (device.type == DeviceType::kGpu) return UR_DEVICE_TYPE_GPU;
  return device.type == DeviceType::kCpu ? UR_DEVICE_TYPE_CPU : UR_DEVICE_TYPE_MCA;
}

ContextOptions options_from_environment() {
  ContextOptions options;
  options.immediate_lists = number_from_environment("MOCKDRIVER_ADAPTER_IMMEDIATE_LISTS", 1) != 0;
  options.event_cache_limit =
      number_from_environment("MOCKDRIVER_ADAPTER_EVENT_CACHE", options.event_cache_limit);
  options.native_command_buffers =
      number_from_environment("MOCKDRIVER_ADAPTER_NATIVE_COMMAND_BUFFERS", 1) != 0;
  return options;
}

void provide_device_entry_points() {
  PROVIDE(urDeviceGet, get_devices);
  PROVIDE(urDeviceRetain, keep_device);
  PROVIDE(urDeviceRelease, keep_device);
  PROVIDE(urDeviceSelectBinary, select_binary);
  PROVIDE(urDeviceGetGlobalTimestamps, get_timestamps);
  PROVIDE(urContextCreate, create_context);
  PROVIDE(urContextRetain, retain<ur_context_handle_t_>);
  PROVIDE(urContextRelease, release<ur_context_handle_t_>);
  PROVIDE(urContextGetInfo, get_context_info);
}

}  // namespace mockdriver::adapters::ur
