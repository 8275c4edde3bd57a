#pragma once

// What the device advertises: those of the profile's extensions that the driver implements.

#include <CL/cl.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mockdriver/scenario/profile.h"

namespace mockdriver::opencl {

std::vector<cl_name_version> extensions(const scenario::Profile& profile);
bool has_extension(const scenario::Profile& profile, std::string_view name);

/// The optional features of OpenCL C 3.0, such as __opencl_c_images.
std::vector<cl_name_version> language_features(const scenario::Profile& profile);

cl_version command_buffer_revision(const scenario::Profile& profile);

cl_name_version name_version(std::string_view name, cl_version version);
/// Separated by spaces.
std::string names_of(std::span<const cl_name_version> items);

}  // namespace mockdriver::opencl
