#include "mockdriver/level_zero/extensions.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "mockdriver/level_zero/validation.h"

namespace mockdriver::level_zero {
namespace {

struct Extension {
  std::string_view name;
  std::uint32_t version = ZE_MAKE_VERSION(1, 0);
};

constexpr Extension kExtensions[] = {
    {"ZE_experimental_bindless_image"},
    {"ZE_experimental_command_list_clone"},
    {"ZE_experimental_event_pool_counter_based"},
    {"ZE_experimental_event_query_timestamps"},
    {"ZE_experimental_global_offset"},
    {"ZE_experimental_image_memory_properties"},
    {"ZE_experimental_immediate_command_list_append"},
    {"ZE_experimental_module_program"},
    {"ZE_experimental_mutable_command_list", ZE_MAKE_VERSION(1, 1)},
    {"ZE_experimental_relaxed_allocation_limits"},
    {"ZE_extension_device_ip_version"},
    {"ZE_extension_device_memory_properties"},
    {"ZE_extension_eu_count"},
    {"ZE_extension_event_query_kernel_timestamps"},
    {"ZE_extension_external_semaphores"},
    {"ZE_extension_float_atomics"},
    {"ZE_extension_image_copy"},
    {"ZE_extension_image_query_alloc_properties"},
    {"ZE_extension_image_view"},
    {"ZE_extension_kernel_max_group_size_properties"},
    {"ZE_extension_linkonce_odr"},
    {"ZE_extension_memory_free_policies"},
    {"ZE_extension_pci_properties"},
    {"ZE_extension_subgroups"},
    {"ZE_intel_get_driver_version_string"},
    {"ZE_extension_image_format_support"},
    {"ZE_extension_record_replay_graph"},
    {"ZE_extension_relaxed_allocation_limits"},
    {"ZEX_counter_based_event"},
    {"ZEX_driver_import_host_pointer"},
    {"ZEX_intel_experimental_queue_copy_operations_offload_hint"},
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

}  // namespace mockdriver::level_zero
