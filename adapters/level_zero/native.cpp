#include "adapters/level_zero/native.h"

#include <array>
#include <charconv>
#include <string>

namespace mockdriver::adapters::level_zero {
namespace {

ErrorKind kind_of(ze_result_t result) {
  switch (result) {
    case ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY:
      return ErrorKind::kOutOfHostMemory;
    case ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY:
      return ErrorKind::kOutOfDeviceMemory;
    case ZE_RESULT_ERROR_DEVICE_LOST:
      return ErrorKind::kDeviceLost;
    case ZE_RESULT_ERROR_UNSUPPORTED_FEATURE:
    case ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT:
      return ErrorKind::kUnsupported;
    case ZE_RESULT_ERROR_MODULE_BUILD_FAILURE:
    case ZE_RESULT_ERROR_MODULE_LINK_FAILURE:
    case ZE_RESULT_ERROR_INVALID_NATIVE_BINARY:
      return ErrorKind::kBuildFailed;
    case ZE_RESULT_ERROR_INVALID_KERNEL_NAME:
      return ErrorKind::kUnknownKernel;
    default:
      return ErrorKind::kDriver;
  }
}

}  // namespace

Error error_from(ze_result_t result, const char* call) {
  const auto code = static_cast<std::int32_t>(result);
  std::array<char, 16> hex{};
  std::to_chars(hex.data(), hex.data() + hex.size() - 1, code, 16);
  return {kind_of(result), std::string{call} + " failed with 0x" + hex.data(), code};
}

}  // namespace mockdriver::adapters::level_zero
