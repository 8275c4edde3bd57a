// The adapter and its platforms.

#include <algorithm>

#include "adapters/ur/answer.h"
#include "adapters/ur/entry_points.h"
#include "adapters/ur/objects.h"

struct ur_adapter_handle_t_ : mockdriver::adapters::ur::Handle {
  std::optional<std::list<ur_platform_handle_t_>> platforms;  // Found on first use.
};

namespace mockdriver::adapters::ur {
namespace {

// A plain pointer, because SYCL releases the adapter after this library's static destructors.
std::mutex adapter_mutex;
ur_adapter_handle_t the_adapter = nullptr;

ur_backend_t ur_backend() {
  return backend() == Backend::kLevelZero ? UR_BACKEND_LEVEL_ZERO : UR_BACKEND_OPENCL;
}

void get_adapter(std::uint32_t capacity, ur_adapter_handle_t* adapters, std::uint32_t* count) {
  if (count) *count = 1;
  if (!adapters || capacity == 0) return;
  const std::lock_guard lock{adapter_mutex};
  if (the_adapter) {
    retain(the_adapter);
  } else {
    the_adapter = new ur_adapter_handle_t_;
  }
  *adapters = the_adapter;
}

void release_adapter(ur_adapter_handle_t adapter) {
  const std::lock_guard lock{adapter_mutex};
  if (--use(adapter).references == 0) delete std::exchange(the_adapter, nullptr);
}

void get_last_error(ur_adapter_handle_t, const char** message, std::int32_t* native_code) {
  *non_null(message) = last_error().message.data();
  *non_null(native_code) = last_error().native_code;
}

void get_adapter_info(ur_adapter_handle_t adapter, ur_adapter_info_t name, std::size_t capacity,
                      void* value, std::size_t* size) {
  const Answer answer{capacity, value, size};
  switch (name) {
    case UR_ADAPTER_INFO_BACKEND:
      return answer.value<ur_backend_t>(ur_backend());
    case UR_ADAPTER_INFO_REFERENCE_COUNT:
      return answer.references(use(adapter));
    case UR_ADAPTER_INFO_VERSION:
      return answer.value<std::uint32_t>(1);
    default:
      Answer::unknown();
  }
}

// The adapter logs nothing, so a logger has nothing to receive.
void set_logger(ur_adapter_handle_t adapter, ur_logger_callback_t, void*, ur_logger_level_t) {
  use(adapter);
}

void set_logger_level(ur_adapter_handle_t adapter, ur_logger_level_t) { use(adapter); }

std::list<ur_platform_handle_t_> one_platform_for_each_device() {
  std::list<ur_platform_handle_t_> platforms;
  for (const auto& found : find_platforms()) {
    for (auto& device : found->devices()) {
      ur_platform_handle_t_& platform = platforms.emplace_back();
      platform.device.platform = &platform;
      platform.device.device = std::move(device);
    }
  }
  return platforms;
}

void get_platforms(ur_adapter_handle_t adapter, std::uint32_t capacity, ur_platform_handle_t* out,
                   std::uint32_t* count) {
  auto& platforms = platforms_of(adapter);
  if (count) *count = static_cast<std::uint32_t>(platforms.size());
  for (ur_platform_handle_t_& platform : platforms) {
    if (!out || capacity-- == 0) break;
    *out++ = &platform;
  }
}

void get_platform_info(ur_platform_handle_t platform, ur_platform_info_t name, std::size_t capacity,
                       void* value, std::size_t* size) {
  const Answer answer{capacity, value, size};
  const PlatformInfo& info = use(platform).device.device->platform()->info();
  switch (name) {
    case UR_PLATFORM_INFO_NAME:
      return answer.text("mockdriver adapter over " + info.name);
    case UR_PLATFORM_INFO_VENDOR_NAME:
      return answer.text(info.vendor);
    case UR_PLATFORM_INFO_VERSION:
      return answer.text(info.version);
    case UR_PLATFORM_INFO_EXTENSIONS:
      return answer.text("");
    case UR_PLATFORM_INFO_PROFILE:
      return answer.text("FULL_PROFILE");
    case UR_PLATFORM_INFO_BACKEND:
      return answer.value<ur_backend_t>(ur_backend());
    case UR_PLATFORM_INFO_ADAPTER:
      return answer.value<ur_adapter_handle_t>(the_adapter);
    default:
      Answer::unknown();
  }
}

void get_api_version(ur_platform_handle_t, ur_api_version_t* version) {
  *non_null(version) = UR_API_VERSION_CURRENT;
}

void get_backend_option(ur_platform_handle_t, const char* frontend, const char** option) {
  const bool unoptimised = std::string_view{non_null(frontend)} == "-O0";
  const char* disable = backend() == Backend::kLevelZero ? "-ze-opt-disable" : "-cl-opt-disable";
  *non_null(option) = unoptimised ? disable : "";
}

}  // namespace

std::list<ur_platform_handle_t_>& platforms_of(ur_adapter_handle_t adapter) {
  const std::lock_guard lock{adapter_mutex};
  auto& platforms = use(adapter).platforms;
  if (!platforms) platforms = one_platform_for_each_device();
  return *platforms;
}

void provide_platform_entry_points() {
  PROVIDE(urAdapterGet, get_adapter);
  PROVIDE(urAdapterRetain, retain<ur_adapter_handle_t_>);
  PROVIDE(urAdapterRelease, release_adapter);
  PROVIDE(urAdapterGetLastError, get_last_error);
  PROVIDE(urAdapterGetInfo, get_adapter_info);
  PROVIDE(urAdapterSetLoggerCallback, set_logger);
  PROVIDE(urAdapterSetLoggerCallbackLevel, set_logger_level);
  PROVIDE(urPlatformGet, get_platforms);
  PROVIDE(urPlatformGetInfo, get_platform_info);
  PROVIDE(urPlatformGetApiVersion, get_api_version);
  PROVIDE(urPlatformGetBackendOption, get_backend_option);
}

}  // namespace mockdriver::adapters::ur
