#pragma once

// Types and values of extensions that the Khronos headers lack, or define differently from one
// release to the next. The profile chooses the revision, whichever headers the driver was built on.

#include <CL/cl_icd.h>

#include <cstddef>

namespace mockdriver::opencl {

// cl_khr_command_buffer

inline constexpr cl_version kRevisionWithSvmCommands = CL_MAKE_VERSION(0, 9, 4);
inline constexpr cl_version kRevisionWithProperties = CL_MAKE_VERSION(0, 9, 5);
inline constexpr cl_version kRevisionWithQueueQuery = CL_MAKE_VERSION(0, 9, 6);
inline constexpr cl_version kRevisionWithFreeQueueChoice = CL_MAKE_VERSION(0, 9, 7);
inline constexpr cl_version kRevisionWithoutPendingState = CL_MAKE_VERSION(0, 9, 8);

inline constexpr cl_uint kCommandBufferContext = 0x1299;
inline constexpr cl_uint kDeviceCommandBufferSupportedQueueProperties = 0x129A;
inline constexpr cl_bitfield kCommandBufferCapabilityOutOfOrder = 1U << 3;
inline constexpr cl_uint kCommandBufferStatePending = 2;    ///< Up to revision 0.9.7.
inline constexpr cl_uint kCommandBufferStateFinalized = 2;  ///< From revision 0.9.8.

template <typename... Operands>
using Record = cl_int (*)(cl_command_buffer_khr, cl_command_queue, const cl_properties*,
                          Operands..., cl_uint, const cl_sync_point_khr*, cl_sync_point_khr*,
                          cl_mutable_command_khr*);

using RecordBarrier = Record<>;
using RecordCopyBuffer = Record<cl_mem, cl_mem, size_t, size_t, size_t>;
using RecordCopyBufferRect = Record<cl_mem, cl_mem, const size_t*, const size_t*, const size_t*,
                                    size_t, size_t, size_t, size_t>;
using RecordCopyBufferToImage = Record<cl_mem, cl_mem, size_t, const size_t*, const size_t*>;
using RecordCopyImage = Record<cl_mem, cl_mem, const size_t*, const size_t*, const size_t*>;
using RecordCopyImageToBuffer = Record<cl_mem, cl_mem, const size_t*, const size_t*, size_t>;
using RecordFillBuffer = Record<cl_mem, const void*, size_t, size_t, size_t>;
using RecordFillImage = Record<cl_mem, const void*, const size_t*, const size_t*>;
using RecordSvmCopy = Record<void*, const void*, size_t>;
using RecordSvmFill = Record<void*, const void*, size_t, size_t>;

template <typename... Rest>
auto drop_properties(cl_int (*)(cl_command_buffer_khr, cl_command_queue, const cl_properties*,
                                Rest...))
    -> cl_int (*)(cl_command_buffer_khr, cl_command_queue, Rest...);

/// A recording function as it was before revision 0.9.5.
template <typename Function>
using WithoutProperties = decltype(drop_properties(Function{}));

// cl_khr_command_buffer_mutable_dispatch

inline constexpr cl_uint kMutableCommandPropertiesArray = 0x12A2;
inline constexpr cl_properties kCommandBufferDispatchAsserts = 0x12B7;
inline constexpr cl_properties kCommandDispatchAsserts = 0x12B8;
inline constexpr cl_bitfield kAssertNoAdditionalWorkGroups = 1U << 0;
inline constexpr cl_bitfield kAllDispatchFields =
    CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR |
    CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR | CL_MUTABLE_DISPATCH_ARGUMENTS_KHR |
    CL_MUTABLE_DISPATCH_EXEC_INFO_KHR;

struct DispatchUpdate {
  static constexpr cl_uint kType = 0;

  cl_mutable_command_khr command;
  cl_uint num_args;
  cl_uint num_svm_args;
  cl_uint num_exec_infos;
  cl_uint work_dim;
  const cl_mutable_dispatch_arg_khr* arg_list;
  const cl_mutable_dispatch_arg_khr* arg_svm_list;
  const cl_mutable_dispatch_exec_info_khr* exec_info_list;
  const size_t* global_work_offset;
  const size_t* global_work_size;
  const size_t* local_work_size;
};
using UpdateCommands = cl_int (*)(cl_command_buffer_khr, cl_uint, const cl_uint*, const void**);

/// The first revisions passed the updates as structures with a type and a link.
struct ChainedDispatchUpdate {
  static constexpr cl_uint kType = 1;

  cl_uint type;
  const void* next;
  DispatchUpdate update;
};
struct ChainedUpdates {
  static constexpr cl_uint kType = 0;

  cl_uint type;
  const void* next;
  cl_uint count;
  const ChainedDispatchUpdate* updates;
};
using UpdateChainedCommands = cl_int (*)(cl_command_buffer_khr, const ChainedUpdates*);

// cl_intel_global_variable_access, through which SYCL reaches a device_global

using ReadGlobalVariable = cl_int (*)(cl_command_queue, cl_program, const char*, cl_bool, size_t,
                                      size_t, void*, cl_uint, const cl_event*, cl_event*);
using WriteGlobalVariable = cl_int (*)(cl_command_queue, cl_program, const char*, cl_bool, size_t,
                                       size_t, const void*, cl_uint, const cl_event*, cl_event*);
using GetGlobalVariablePointer = cl_int (*)(cl_device_id, cl_program, const char*, size_t*, void**);

// Sharing with Direct3D

using Direct3dDevices = cl_int (*)(cl_platform_id, cl_uint, void*, cl_uint, cl_uint, cl_device_id*,
                                   cl_uint*);
using Direct3dBuffer = cl_mem (*)(cl_context, cl_mem_flags, void*, cl_int*);
using Direct3dTexture = cl_mem (*)(cl_context, cl_mem_flags, void*, cl_uint, cl_int*);
using Direct3dTransfer = cl_int (*)(cl_command_queue, cl_uint, const cl_mem*, cl_uint,
                                    const cl_event*, cl_event*);
using MediaAdapterDevices = cl_int (*)(cl_platform_id, cl_uint, cl_uint*, void*, cl_uint, cl_uint,
                                       cl_device_id*, cl_uint*);
using MediaSurface = cl_mem (*)(cl_context, cl_mem_flags, cl_uint, void*, cl_uint, cl_int*);

// cl_ext_float_atomics.
inline constexpr cl_device_info kDeviceSingleFpAtomicCapabilities = 0x4231;
inline constexpr cl_device_info kDeviceDoubleFpAtomicCapabilities = 0x4232;
inline constexpr cl_device_info kDeviceHalfFpAtomicCapabilities = 0x4233;

// Intel's flags for memory: a hint, and one that lifts the limit on its size.
inline constexpr cl_mem_flags kForceHostMemory = 1U << 20U;
inline constexpr cl_mem_flags kUnrestrictedSize = 1U << 23U;

}  // namespace mockdriver::opencl
