#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "adapters/opencl/native.h"

namespace mockdriver::adapters::opencl {

bool has_extension(const std::string& extensions, std::string_view name);

// cl_intel_unified_shared_memory.
struct UsmExtension {
  clHostMemAllocINTEL_fn clHostMemAllocINTEL;
  clDeviceMemAllocINTEL_fn clDeviceMemAllocINTEL;
  clSharedMemAllocINTEL_fn clSharedMemAllocINTEL;
  clMemFreeINTEL_fn clMemFreeINTEL;
  clSetKernelArgMemPointerINTEL_fn clSetKernelArgMemPointerINTEL;
  clEnqueueMemcpyINTEL_fn clEnqueueMemcpyINTEL;
  clEnqueueMemFillINTEL_fn clEnqueueMemFillINTEL;
};

// cl_khr_command_buffer. The extension is provisional: its recording functions differ between
// revisions, so they are kept untyped and called as the device's revision, not the header, says.
struct CommandBufferExtension {
  cl_command_buffer_khr (*clCreateCommandBufferKHR)(cl_uint, const cl_command_queue*,
                                                    const cl_properties*, cl_int*);
  cl_int (*clFinalizeCommandBufferKHR)(cl_command_buffer_khr);
  cl_int (*clReleaseCommandBufferKHR)(cl_command_buffer_khr);
  cl_int (*clEnqueueCommandBufferKHR)(cl_uint, cl_command_queue*, cl_command_buffer_khr, cl_uint,
                                      const cl_event*, cl_event*);
  void* clCommandBarrierWithWaitListKHR;
  void* clCommandCopyBufferKHR;
  void* clCommandFillBufferKHR;
  void* clCommandNDRangeKernelKHR;

  // From 0.9.5 every recording function takes properties. Before, only the kernel's did.
  bool all_take_properties = false;
  // Recording should copy a kernel's arguments, but PoCL 3.1 (0.9.0) reads them when the buffer
  // runs.
  bool launches_need_own_kernels = false;
  // Those of the queue that a buffer is recorded for.
  cl_command_queue_properties queue_properties = 0;
  cl_bitfield buffer_flags = 0;
};

using GetVariablePointer = cl_int (*)(cl_device_id, cl_program, const char*, std::size_t*, void**);

struct Extensions {
  GetVariablePointer clGetDeviceGlobalVariablePointerINTEL = nullptr;
  std::optional<UsmExtension> usm;
  std::optional<CommandBufferExtension> command_buffers;
};

// An extension is left out when the device lacks it or has a revision that is not known here.
Extensions load_extensions(cl_platform_id platform, cl_device_id device, const std::string& names);

}  // namespace mockdriver::adapters::opencl
