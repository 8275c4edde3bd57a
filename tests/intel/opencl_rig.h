#pragma once

// The first OpenCL device, and objects on it. Questions leave these to the end of the process.

#include <CL/cl.h>
#include <CL/cl_ext.h>

#include "tests/intel/question.h"

/// An extension's function.
#define CL_EXTENSION(name)     \
  reinterpret_cast<name##_fn>( \
      clGetExtensionFunctionAddressForPlatform(mockdriver::intel_test::cl::platform(), #name))

namespace mockdriver::intel_test::cl {

inline constexpr std::size_t kBytes = 4096;

inline cl_platform_id platform() {
  static cl_platform_id handle = nullptr;
  if (!handle) clGetPlatformIDs(1, &handle, nullptr);
  return handle;
}

inline cl_device_id device() {
  static cl_device_id handle = nullptr;
  if (!handle) clGetDeviceIDs(platform(), CL_DEVICE_TYPE_GPU, 1, &handle, nullptr);
  return handle;
}

inline cl_context new_context() {
  cl_device_id only = device();
  return clCreateContext(nullptr, 1, &only, nullptr, nullptr, nullptr);
}

inline cl_context context() {
  static cl_context handle = new_context();
  return handle;
}

inline cl_command_queue queue() {
  static cl_command_queue handle =
      clCreateCommandQueueWithProperties(context(), device(), nullptr, nullptr);
  return handle;
}

inline cl_mem buffer(cl_mem_flags flags = 0, cl_context in = context()) {
  return clCreateBuffer(in, flags, kBytes, nullptr, nullptr);
}

inline char* device_memory() {
  return static_cast<char*>(
      CL_EXTENSION(clDeviceMemAllocINTEL)(context(), device(), nullptr, kBytes, 0, nullptr));
}

inline char* own_memory() {
  alignas(kBytes) static char bytes[2 * kBytes];
  return bytes;
}

inline cl_program from_spirv(const char* file) {
  const std::vector<std::uint8_t> code = built_file(file);
  return clCreateProgramWithIL(context(), code.data(), code.size(), nullptr);
}

inline cl_int build(cl_program program, const char* options = "") {
  return clBuildProgram(program, 0, nullptr, options, nullptr, nullptr);
}

/// Of kernels.cl.
inline cl_program program() {
  static cl_program handle = nullptr;
  if (!handle) build(handle = from_spirv("kernels.spv"));
  return handle;
}

inline cl_kernel kernel(const char* name = "scale") {
  return clCreateKernel(program(), name, nullptr);
}

/// The code that `create` leaves in its last parameter.
template <typename Create, typename... Args>
cl_int code_of(Create create, Args... args) {
  cl_int code = CL_SUCCESS;
  create(args..., &code);
  return code;
}

/// An enqueue with no events.
template <typename Enqueue, typename... Args>
cl_int enqueue(Enqueue function, Args... args) {
  return function(queue(), args..., 0, nullptr, nullptr);
}

}  // namespace mockdriver::intel_test::cl
