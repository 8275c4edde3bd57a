#include "mockdriver/scenario/catalog.h"

#include <algorithm>
#include <array>

#include "mockdriver/scenario/entry_table.h"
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

/// OpenCL's headers say nothing of errors, so these are from its specification. The likeliest is
/// first.
std::string_view opencl_errors(Failure failure) {
  switch (failure) {
    case Failure::kNever:
      return "";
    case Failure::kHostMemory:
      return "CL_OUT_OF_HOST_MEMORY";
    case Failure::kBuild:
      return "CL_BUILD_PROGRAM_FAILURE CL_OUT_OF_RESOURCES CL_OUT_OF_HOST_MEMORY";
    case Failure::kCompile:
      return "CL_COMPILE_PROGRAM_FAILURE CL_OUT_OF_RESOURCES CL_OUT_OF_HOST_MEMORY";
    case Failure::kLink:
      return "CL_LINK_PROGRAM_FAILURE CL_OUT_OF_RESOURCES CL_OUT_OF_HOST_MEMORY";
    case Failure::kNoDevice:
      return "CL_OUT_OF_HOST_MEMORY CL_OUT_OF_RESOURCES CL_DEVICE_NOT_AVAILABLE";
    case Failure::kPartition:
      return "CL_OUT_OF_RESOURCES CL_OUT_OF_HOST_MEMORY CL_DEVICE_PARTITION_FAILED";
    case Failure::kMap:
      return "CL_MAP_FAILURE CL_MEM_OBJECT_ALLOCATION_FAILURE CL_OUT_OF_RESOURCES "
             "CL_OUT_OF_HOST_MEMORY";
    case Failure::kStorage:
      return "CL_MEM_OBJECT_ALLOCATION_FAILURE CL_OUT_OF_RESOURCES CL_OUT_OF_HOST_MEMORY";
    default:
      return "CL_OUT_OF_RESOURCES CL_OUT_OF_HOST_MEMORY";
  }
}

std::string_view likeliest_level_zero_error(Failure failure) {
  switch (failure) {
    case Failure::kBuild:
      return "ZE_RESULT_ERROR_MODULE_BUILD_FAILURE";
    case Failure::kLink:
      return "ZE_RESULT_ERROR_MODULE_LINK_FAILURE";
    case Failure::kDeviceLost:
      return "ZE_RESULT_ERROR_DEVICE_LOST";
    case Failure::kHostMemory:
      return "ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY";
    default:
      return "ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY";
  }
}

std::vector<std::int32_t> codes_of(std::string_view names) {
  std::vector<std::int32_t> codes;
  for (const std::string& name : split(names, ' ')) codes.push_back(error_code(name).value());
  return codes;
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
  const Failure failure = entry_info(call).failure;
  if (api_of(call) == Api::kOpenCl) return codes_of(opencl_errors(failure));

  std::vector<std::int32_t> codes = codes_of(kCallErrors[found - std::begin(kCallNames)]);
  // The header's order is: device lost, host memory, device memory.
  std::ranges::reverse(codes);
  const std::int32_t likeliest = error_code(likeliest_level_zero_error(failure)).value();
  std::ranges::stable_partition(codes, [&](std::int32_t code) { return code == likeliest; });
  return codes;
}

bool is_failed_build(std::string_view call, std::int32_t code) {
  return entry_info(call).action == Action::kBuild && runtime_errors(call).front() == code;
}

}  // namespace mockdriver::scenario
