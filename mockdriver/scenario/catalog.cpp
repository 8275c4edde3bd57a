#include "mockdriver/scenario/catalog.h"

#include <algorithm>
#include <array>

#include "mockdriver/os/glob.h"
#include "mockdriver/scenario/spelling.h"

namespace mockdriver::scenario {
namespace {

struct NamedResult {
  std::string_view name;
  std::int32_t code;
};

// Defines kCallNames, kCallErrors (for each call, the errors that its header lists) and kResults.
#include "mockdriver/scenario/catalog.inc"

constexpr auto kResultNames = [] {
  std::array<std::string_view, std::size(kResults)> names;
  std::ranges::transform(kResults, names.begin(), &NamedResult::name);
  return names;
}();

struct CallErrors {
  std::string_view calls;   ///< Globs.
  std::string_view errors;  ///< The likeliest first.
};

/// OpenCL's headers say nothing of errors, so these are from its specification. The first row that
/// matches counts.
constexpr std::array<CallErrors, 10> kOpenClErrors = {{
    {"clSVMFree* clUnload* clGetExtensionFunctionAddress* clGetKernelArgInfo clIcd*", ""},
    {"clGetPlatform*", "CL_OUT_OF_HOST_MEMORY"},
    {"clBuildProgram", "CL_BUILD_PROGRAM_FAILURE CL_OUT_OF_RESOURCES CL_OUT_OF_HOST_MEMORY"},
    {"clCompileProgram", "CL_COMPILE_PROGRAM_FAILURE CL_OUT_OF_RESOURCES CL_OUT_OF_HOST_MEMORY"},
    {"clLinkProgram", "CL_LINK_PROGRAM_FAILURE CL_OUT_OF_RESOURCES CL_OUT_OF_HOST_MEMORY"},
    {"clCreateContext*", "CL_OUT_OF_HOST_MEMORY CL_OUT_OF_RESOURCES CL_DEVICE_NOT_AVAILABLE"},
    {"clCreateSubDevices", "CL_OUT_OF_RESOURCES CL_OUT_OF_HOST_MEMORY CL_DEVICE_PARTITION_FAILED"},
    {"clEnqueueMap*",
     "CL_MAP_FAILURE CL_MEM_OBJECT_ALLOCATION_FAILURE CL_OUT_OF_RESOURCES CL_OUT_OF_HOST_MEMORY"},
    {"clCreateBuffer* clCreateSubBuffer clCreateImage* clCreatePipe clEnqueue*Buffer "
     "clEnqueue*BufferRect clEnqueue*Image clEnqueueMigrateMemObjects clEnqueue*Kernel "
     "clEnqueueTask",
     "CL_MEM_OBJECT_ALLOCATION_FAILURE CL_OUT_OF_RESOURCES CL_OUT_OF_HOST_MEMORY"},
    {"*", "CL_OUT_OF_RESOURCES CL_OUT_OF_HOST_MEMORY"},
}};

/// Level Zero's headers list errors in one fixed order. These are the likeliest where listed.
constexpr std::array<CallErrors, 5> kLikeliestLevelZeroErrors = {{
    {"zeModuleCreate", "ZE_RESULT_ERROR_MODULE_BUILD_FAILURE"},
    {"zeModuleDynamicLink", "ZE_RESULT_ERROR_MODULE_LINK_FAILURE"},
    {"*Synchronize *QueryStatus zeDeviceGetStatus zeContextGetStatus",
     "ZE_RESULT_ERROR_DEVICE_LOST"},
    {"zeMemAllocHost ze*Init* *Get* *Set*", "ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY"},
    {"*", "ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY"},
}};

std::vector<std::int32_t> codes_of(std::string_view names) {
  std::vector<std::int32_t> codes;
  for (const std::string& name : split(names, ' ')) codes.push_back(error_code(name).value());
  return codes;
}

std::vector<std::int32_t> first_match(std::span<const CallErrors> rows, const std::string& call) {
  for (const CallErrors& row : rows) {
    for (const std::string& glob : split(row.calls, ' ')) {
      if (os::glob_matches(glob, call)) return codes_of(row.errors);
    }
  }
  return {};
}

}  // namespace

std::span<const std::string_view> known_calls() { return kCallNames; }

std::span<const std::string_view> known_errors() { return kResultNames; }

std::optional<std::int32_t> error_code(std::string_view name) {
  for (const NamedResult& result : kResults) {
    if (same_name(result.name, name)) return result.code;
  }
  return std::nullopt;
}

std::string error_name(Api api, std::int32_t code) {
  if (code == 0) return api == Api::kOpenCl ? "CL_SUCCESS" : "ZE_RESULT_SUCCESS";
  for (const NamedResult& result : kResults) {
    if (result.code == code && result.name.starts_with("CL_") == (api == Api::kOpenCl)) {
      return std::string(result.name);
    }
  }
  return std::to_string(code);
}

std::vector<std::int32_t> runtime_errors(std::string_view call) {
  const auto* found = std::ranges::lower_bound(kCallNames, call);
  if (found == std::end(kCallNames) || *found != call) return {};
  if (api_of(call) == Api::kOpenCl) return first_match(kOpenClErrors, std::string(call));

  std::vector<std::int32_t> codes = codes_of(kCallErrors[found - std::begin(kCallNames)]);
  // The header's order is: device lost, host memory, device memory.
  std::ranges::reverse(codes);
  const std::int32_t likeliest = first_match(kLikeliestLevelZeroErrors, std::string(call)).front();
  std::ranges::stable_partition(codes, [&](std::int32_t code) { return code == likeliest; });
  return codes;
}

bool is_failed_build(std::string_view call, std::int32_t code) {
  constexpr std::array<std::string_view, 5> kBuilds = {"clBuildProgram", "clCompileProgram",
                                                       "clLinkProgram", "zeModuleCreate",
                                                       "zeModuleDynamicLink"};
  return std::ranges::count(kBuilds, call) != 0 && runtime_errors(call).front() == code;
}

}  // namespace mockdriver::scenario
