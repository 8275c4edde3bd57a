#include "mockdriver/level_zero/extensions.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "mockdriver/level_zero/validation.h"

namespace mockdriver::level_zero {
namespace {

struct Extension {
  std::string_view name;
  /// The name of each of its functions has one of these in it.
  std::array<std::string_view, 2> function_marks{};
  std::uint32_t version = ZE_MAKE_VERSION(1, 0);

  [[nodiscard]] bool has(std::string_view function) const {
    return std::ranges::any_of(function_marks, [&](std::string_view mark) {
      return !mark.empty() && function.find(mark) != std::string_view::npos;
    });
  }
};

constexpr Extension kExtensions[] = {
    {"ZE_experimental_command_list_clone", {"CreateCloneExp"}},
    {"ZE_experimental_event_pool_counter_based"},
    {"ZE_experimental_event_query_timestamps", {"QueryTimestampsExp"}},
    {"ZE_experimental_global_offset", {"SetGlobalOffsetExp"}},
    {"ZE_experimental_image_memory_properties", {"ImageGetMemoryPropertiesExp"}},
    {"ZE_experimental_immediate_command_list_append", {"ImmediateAppendCommandListsExp"}},
    {"ZE_experimental_module_program"},
    {"ZE_experimental_mutable_command_list",
     {"GetNextCommandId", "Mutable"},
     ZE_MAKE_VERSION(1, 1)},
    {"ZE_experimental_relaxed_allocation_limits"},
    {"ZE_extension_device_ip_version"},
    {"ZE_extension_device_memory_properties"},
    {"ZE_extension_eu_count"},
    {"ZE_extension_event_query_kernel_timestamps", {"QueryKernelTimestampsExt"}},
    {"ZE_extension_float_atomics"},
    {"ZE_extension_image_copy", {"ImageCopyFromMemoryExt", "ImageCopyToMemoryExt"}},
    {"ZE_extension_image_query_alloc_properties", {"ImageGetAllocPropertiesExt"}},
    {"ZE_extension_kernel_max_group_size_properties"},
    {"ZE_extension_linkonce_odr"},
    {"ZE_extension_memory_free_policies", {"MemFreeExt"}},
    {"ZE_extension_pci_properties", {"PciGetPropertiesExt"}},
    {"ZE_extension_subgroups"},
    {"ZE_intel_get_driver_version_string", {"GetDriverVersionString"}},
    {"ZE_extension_image_format_support"},
    {"ZE_extension_record_replay_graph", {"Graph"}},
    {"ZE_extension_relaxed_allocation_limits"},
};

}  // namespace

bool advertises(const scenario::Profile& profile, std::string_view extension) {
  const auto& listed = profile.level_zero.extensions;
  return std::ranges::find(listed, extension) != listed.end();
}

std::vector<ze_driver_extension_properties_t> advertised_extensions(
    const scenario::Profile& profile) {
  std::vector<ze_driver_extension_properties_t> advertised;
  for (const Extension& extension : kExtensions) {
    if (!advertises(profile, extension.name)) continue;
    advertised.push_back({.version = extension.version});
    copy_text(extension.name, advertised.back().name);
  }
  return advertised;
}

bool lacks_extension_of(const scenario::Profile& profile, std::string_view function) {
  return std::ranges::any_of(kExtensions, [&](const Extension& extension) {
    return extension.has(function) && !advertises(profile, extension.name);
  });
}

}  // namespace mockdriver::level_zero
