#include "mockdriver/opencl/extensions.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>
#include "mockdriver/opencl/extension_types.h"

namespace mockdriver::opencl {
namespace {

constexpr auto kImplemented = std::to_array<std::string_view>({
    "cl_ext_float_atomics",
    "cl_intel_device_attribute_query",
    "cl_intel_global_variable_access",
    "cl_intel_mem_force_host_memory",
    "cl_intel_required_subgroup_size",
    "cl_intel_subgroup_local_block_io",
    "cl_intel_subgroup_matrix_multiply_accumulate",
    "cl_intel_subgroups",
    "cl_intel_subgroups_char",
    "cl_intel_subgroups_long",
    "cl_intel_subgroups_short",
    "cl_intel_unified_shared_memory",
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_command_buffer",
    "cl_khr_command_buffer_mutable_dispatch",
    "cl_khr_create_command_queue",
    "cl_khr_depth_images",
    "cl_khr_device_uuid",
    "cl_khr_expect_assume",
    "cl_khr_extended_versioning",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_icd",
    "cl_khr_il_program",
    "cl_khr_image2d_from_buffer",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_integer_dot_product",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_pci_bus_info",
    "cl_khr_priority_hints",
    "cl_khr_spirv_linkonce_odr",
    "cl_khr_spirv_no_integer_wrap_decoration",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_clustered_reduce",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_non_uniform_arithmetic",
    "cl_khr_subgroup_non_uniform_vote",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
    "cl_khr_subgroups",
    "cl_khr_suggested_local_work_size",
    "cl_khr_throttle_hints",
});

cl_version mutable_dispatch_revision(cl_version base) {
  if (base >= kRevisionWithoutPendingState) return CL_MAKE_VERSION(0, 9, 5);
  if (base >= kRevisionWithProperties) return CL_MAKE_VERSION(0, 9, 3);
  return base >= kRevisionWithSvmCommands ? CL_MAKE_VERSION(0, 9, 1) : CL_MAKE_VERSION(0, 9, 0);
}

cl_version version_of(const scenario::Profile& profile, std::string_view name) {
  if (name == "cl_khr_command_buffer") return command_buffer_revision(profile);
  if (name == "cl_khr_command_buffer_mutable_dispatch") {
    return mutable_dispatch_revision(command_buffer_revision(profile));
  }
  if (name == "cl_khr_integer_dot_product") return CL_MAKE_VERSION(2, 0, 0);
  if (name == "cl_intel_unified_shared_memory") return CL_MAKE_VERSION(1, 2, 0);
  return CL_MAKE_VERSION(1, 0, 0);
}

}  // namespace

bool has_extension(const scenario::Profile& profile, std::string_view name) {
  if (name == "cl_khr_icd") return true;
  if (name == "cl_khr_fp16") return profile.fp16;
  if (name == "cl_khr_fp64") return profile.fp64;
  if (!profile.images && name.find("image") != std::string_view::npos) return false;
  const auto holds = [name](const auto& names) {
    return std::find(names.begin(), names.end(), name) != names.end();
  };
  return holds(kImplemented) && holds(profile.opencl.extensions);
}

std::vector<cl_name_version> extensions(const scenario::Profile& profile) {
  std::vector<cl_name_version> found;
  for (const std::string_view name : kImplemented) {
    if (has_extension(profile, name))
      found.push_back(name_version(name, version_of(profile, name)));
  }
  return found;
}

std::vector<cl_name_version> language_features(const scenario::Profile& profile) {
  std::vector<cl_name_version> found;
  const auto add = [&found](std::string_view name, bool present = true) {
    if (present) found.push_back(name_version(name, CL_MAKE_VERSION(3, 0, 0)));
  };
  add("__opencl_c_3d_image_writes", has_extension(profile, "cl_khr_3d_image_writes"));
  add("__opencl_c_atomic_order_acq_rel");
  add("__opencl_c_atomic_order_seq_cst");
  add("__opencl_c_atomic_scope_all_devices");
  add("__opencl_c_atomic_scope_device");
  for (const char* space : {"global", "local"}) {
    const auto add_atomic = [&](const char* type, const char* operation, bool present) {
      add(fmt::format("__opencl_c_ext_{}_{}_atomic_{}", type, space, operation),
          present && has_extension(profile, "cl_ext_float_atomics"));
    };
    for (const char* operation : {"add", "min_max"}) {
      add_atomic("fp32", operation, true);
      add_atomic("fp64", operation, profile.fp64);
    }
    for (const char* operation : {"load_store", "min_max"})
      add_atomic("fp16", operation, profile.fp16);
  }
  add("__opencl_c_fp64", profile.fp64);
  add("__opencl_c_generic_address_space");
  add("__opencl_c_images", profile.images);
  add("__opencl_c_int64");
  for (const char* input : {"4x8bit", "4x8bit_packed"}) {
    add(fmt::format("__opencl_c_integer_dot_product_input_{}", input),
        has_extension(profile, "cl_khr_integer_dot_product"));
  }
  add("__opencl_c_program_scope_global_variables");
  add("__opencl_c_read_write_images", profile.images);
  add("__opencl_c_subgroups");
  add("__opencl_c_work_group_collective_functions");
  return found;
}

cl_version command_buffer_revision(const scenario::Profile& profile) {
  const auto& [major, minor, patch] = profile.opencl.command_buffer_revision;
  return CL_MAKE_VERSION(major, minor, patch);
}

cl_name_version name_version(std::string_view name, cl_version version) {
  cl_name_version item{.version = version, .name = {}};
  name.copy(item.name, sizeof item.name - 1);
  return item;
}

std::string names_of(std::span<const cl_name_version> items) {
  std::string names;
  for (const cl_name_version& item : items) {
    if (!names.empty()) names += ' ';
    names += item.name;
  }
  return names;
}

}  // namespace mockdriver::opencl
