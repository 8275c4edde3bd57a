#include "adapters/opencl/native.h"

namespace mockdriver::adapters::opencl {
namespace {

ErrorKind kind_of(cl_int result) {
  switch (result) {
    case CL_OUT_OF_HOST_MEMORY:
      return ErrorKind::kOutOfHostMemory;
    case CL_OUT_OF_RESOURCES:
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
      return ErrorKind::kOutOfDeviceMemory;
    case CL_DEVICE_NOT_AVAILABLE:
      return ErrorKind::kDeviceLost;
    case CL_IMAGE_FORMAT_NOT_SUPPORTED:
      return ErrorKind::kUnsupported;
    case CL_BUILD_PROGRAM_FAILURE:
    case CL_COMPILE_PROGRAM_FAILURE:
    case CL_LINK_PROGRAM_FAILURE:
    case CL_INVALID_BINARY:
      return ErrorKind::kBuildFailed;
    case CL_INVALID_KERNEL_NAME:
      return ErrorKind::kUnknownKernel;
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
      return ErrorKind::kCommandFailed;
    default:
      return ErrorKind::kDriver;
  }
}

}  // namespace

Error error_from(cl_int result, const char* call) {
  return {kind_of(result), std::string{call} + " failed with " + std::to_string(result), result};
}

cl_int status_of(cl_event event) {
  return CL_QUERY(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

Error command_failure(cl_int status) {
  return {ErrorKind::kCommandFailed, "a command failed with " + std::to_string(status), status};
}

}  // namespace mockdriver::adapters::opencl
