#pragma once

// Every OpenCL entry point, listed once. The handlers' declarations, the dispatch table, the
// look-up of extension functions and the coverage table in the manual are all derived from these
// lists. Types other than the Khronos headers' are in extension_types.h.

// clang-format off

/// X(name): the slots of cl_icd_dispatch that are implemented.
#define MOCKDRIVER_CL_IMPLEMENTED(X) \
  X(clGetPlatformIDs) \
  X(clGetPlatformInfo) \
  X(clGetExtensionFunctionAddress) \
  X(clGetExtensionFunctionAddressForPlatform) \
  X(clUnloadCompiler) \
  X(clUnloadPlatformCompiler) \
  X(clGetDeviceIDs) \
  X(clGetDeviceInfo) \
  X(clCreateSubDevices) \
  X(clRetainDevice) \
  X(clReleaseDevice) \
  X(clGetDeviceAndHostTimer) \
  X(clGetHostTimer) \
  X(clCreateContext) \
  X(clCreateContextFromType) \
  X(clRetainContext) \
  X(clReleaseContext) \
  X(clGetContextInfo) \
  X(clSetContextDestructorCallback) \
  X(clCreateCommandQueue) \
  X(clCreateCommandQueueWithProperties) \
  X(clRetainCommandQueue) \
  X(clReleaseCommandQueue) \
  X(clGetCommandQueueInfo) \
  X(clSetCommandQueueProperty) \
  X(clFlush) \
  X(clFinish) \
  X(clEnqueueMarker) \
  X(clEnqueueMarkerWithWaitList) \
  X(clEnqueueBarrier) \
  X(clEnqueueBarrierWithWaitList) \
  X(clEnqueueWaitForEvents) \
  X(clCreateUserEvent) \
  X(clSetUserEventStatus) \
  X(clWaitForEvents) \
  X(clGetEventInfo) \
  X(clGetEventProfilingInfo) \
  X(clSetEventCallback) \
  X(clRetainEvent) \
  X(clReleaseEvent) \
  X(clCreateBuffer) \
  X(clCreateBufferWithProperties) \
  X(clCreateSubBuffer) \
  X(clRetainMemObject) \
  X(clReleaseMemObject) \
  X(clGetMemObjectInfo) \
  X(clSetMemObjectDestructorCallback) \
  X(clEnqueueReadBuffer) \
  X(clEnqueueWriteBuffer) \
  X(clEnqueueCopyBuffer) \
  X(clEnqueueReadBufferRect) \
  X(clEnqueueWriteBufferRect) \
  X(clEnqueueCopyBufferRect) \
  X(clEnqueueFillBuffer) \
  X(clEnqueueMigrateMemObjects) \
  X(clEnqueueMapBuffer) \
  X(clEnqueueMapImage) \
  X(clEnqueueUnmapMemObject) \
  X(clCreateImage) \
  X(clCreateImageWithProperties) \
  X(clCreateImage2D) \
  X(clCreateImage3D) \
  X(clGetSupportedImageFormats) \
  X(clGetImageInfo) \
  X(clEnqueueReadImage) \
  X(clEnqueueWriteImage) \
  X(clEnqueueCopyImage) \
  X(clEnqueueCopyImageToBuffer) \
  X(clEnqueueCopyBufferToImage) \
  X(clEnqueueFillImage) \
  X(clCreateSampler) \
  X(clCreateSamplerWithProperties) \
  X(clRetainSampler) \
  X(clReleaseSampler) \
  X(clGetSamplerInfo) \
  X(clSVMAlloc) \
  X(clSVMFree) \
  X(clEnqueueSVMFree) \
  X(clEnqueueSVMMemcpy) \
  X(clEnqueueSVMMemFill) \
  X(clEnqueueSVMMap) \
  X(clEnqueueSVMUnmap) \
  X(clEnqueueSVMMigrateMem) \
  X(clCreateProgramWithSource) \
  X(clCreateProgramWithIL) \
  X(clCreateProgramWithBinary) \
  X(clCreateProgramWithBuiltInKernels) \
  X(clRetainProgram) \
  X(clReleaseProgram) \
  X(clSetProgramSpecializationConstant) \
  X(clBuildProgram) \
  X(clCompileProgram) \
  X(clLinkProgram) \
  X(clGetProgramInfo) \
  X(clGetProgramBuildInfo) \
  X(clCreateKernel) \
  X(clCreateKernelsInProgram) \
  X(clCloneKernel) \
  X(clRetainKernel) \
  X(clReleaseKernel) \
  X(clSetKernelArg) \
  X(clSetKernelArgSVMPointer) \
  X(clSetKernelExecInfo) \
  X(clGetKernelInfo) \
  X(clGetKernelArgInfo) \
  X(clGetKernelWorkGroupInfo) \
  X(clGetKernelSubGroupInfo) \
  X(clGetKernelSubGroupInfoKHR) \
  X(clEnqueueNDRangeKernel) \
  X(clEnqueueTask)

/// X(name, error): the slots of optional features and extensions that the device does not have.
#define MOCKDRIVER_CL_UNSUPPORTED(X) \
  X(clEnqueueNativeKernel, CL_INVALID_OPERATION) \
  X(clCreatePipe, CL_INVALID_OPERATION) \
  X(clGetPipeInfo, CL_INVALID_MEM_OBJECT) \
  X(clSetDefaultDeviceCommandQueue, CL_INVALID_OPERATION) \
  X(clSetProgramReleaseCallback, CL_INVALID_OPERATION) \
  X(clCreateSubDevicesEXT, CL_INVALID_OPERATION) \
  X(clRetainDeviceEXT, CL_INVALID_OPERATION) \
  X(clReleaseDeviceEXT, CL_INVALID_OPERATION) \
  X(clCreateFromGLBuffer, CL_INVALID_OPERATION) \
  X(clCreateFromGLTexture, CL_INVALID_OPERATION) \
  X(clCreateFromGLTexture2D, CL_INVALID_OPERATION) \
  X(clCreateFromGLTexture3D, CL_INVALID_OPERATION) \
  X(clCreateFromGLRenderbuffer, CL_INVALID_OPERATION) \
  X(clGetGLObjectInfo, CL_INVALID_OPERATION) \
  X(clGetGLTextureInfo, CL_INVALID_OPERATION) \
  X(clEnqueueAcquireGLObjects, CL_INVALID_OPERATION) \
  X(clEnqueueReleaseGLObjects, CL_INVALID_OPERATION) \
  X(clGetGLContextInfoKHR, CL_INVALID_OPERATION) \
  X(clCreateEventFromGLsyncKHR, CL_INVALID_OPERATION) \
  X(clCreateFromEGLImageKHR, CL_INVALID_OPERATION) \
  X(clEnqueueAcquireEGLObjectsKHR, CL_INVALID_OPERATION) \
  X(clEnqueueReleaseEGLObjectsKHR, CL_INVALID_OPERATION) \
  X(clCreateEventFromEGLSyncKHR, CL_INVALID_OPERATION)

/// X(name, type): the slots that the headers leave untyped everywhere but on Windows.
#define MOCKDRIVER_CL_WINDOWS_ONLY(X) \
  X(clGetDeviceIDsFromD3D10KHR, Direct3dDevices) \
  X(clCreateFromD3D10BufferKHR, Direct3dBuffer) \
  X(clCreateFromD3D10Texture2DKHR, Direct3dTexture) \
  X(clCreateFromD3D10Texture3DKHR, Direct3dTexture) \
  X(clEnqueueAcquireD3D10ObjectsKHR, Direct3dTransfer) \
  X(clEnqueueReleaseD3D10ObjectsKHR, Direct3dTransfer) \
  X(clGetDeviceIDsFromD3D11KHR, Direct3dDevices) \
  X(clCreateFromD3D11BufferKHR, Direct3dBuffer) \
  X(clCreateFromD3D11Texture2DKHR, Direct3dTexture) \
  X(clCreateFromD3D11Texture3DKHR, Direct3dTexture) \
  X(clEnqueueAcquireD3D11ObjectsKHR, Direct3dTransfer) \
  X(clEnqueueReleaseD3D11ObjectsKHR, Direct3dTransfer) \
  X(clGetDeviceIDsFromDX9MediaAdapterKHR, MediaAdapterDevices) \
  X(clCreateFromDX9MediaSurfaceKHR, MediaSurface) \
  X(clEnqueueAcquireDX9MediaSurfacesKHR, Direct3dTransfer) \
  X(clEnqueueReleaseDX9MediaSurfacesKHR, Direct3dTransfer)

/// X(name, type, extension): the functions that programs look up by name.
#define MOCKDRIVER_CL_EXTENSION_FUNCTIONS(X) \
  X(clCreateCommandQueueWithPropertiesKHR, clCreateCommandQueueWithPropertiesKHR_fn, "cl_khr_create_command_queue") \
  X(clCreateProgramWithILKHR, clCreateProgramWithILKHR_fn, "cl_khr_il_program") \
  X(clGetKernelSuggestedLocalWorkSizeKHR, clGetKernelSuggestedLocalWorkSizeKHR_fn, "cl_khr_suggested_local_work_size") \
  X(clHostMemAllocINTEL, clHostMemAllocINTEL_fn, "cl_intel_unified_shared_memory") \
  X(clDeviceMemAllocINTEL, clDeviceMemAllocINTEL_fn, "cl_intel_unified_shared_memory") \
  X(clSharedMemAllocINTEL, clSharedMemAllocINTEL_fn, "cl_intel_unified_shared_memory") \
  X(clMemFreeINTEL, clMemFreeINTEL_fn, "cl_intel_unified_shared_memory") \
  X(clMemBlockingFreeINTEL, clMemBlockingFreeINTEL_fn, "cl_intel_unified_shared_memory") \
  X(clGetMemAllocInfoINTEL, clGetMemAllocInfoINTEL_fn, "cl_intel_unified_shared_memory") \
  X(clSetKernelArgMemPointerINTEL, clSetKernelArgMemPointerINTEL_fn, "cl_intel_unified_shared_memory") \
  X(clEnqueueMemFillINTEL, clEnqueueMemFillINTEL_fn, "cl_intel_unified_shared_memory") \
  X(clEnqueueMemsetINTEL, clEnqueueMemsetINTEL_fn, "cl_intel_unified_shared_memory") \
  X(clEnqueueMemcpyINTEL, clEnqueueMemcpyINTEL_fn, "cl_intel_unified_shared_memory") \
  X(clEnqueueMigrateMemINTEL, clEnqueueMigrateMemINTEL_fn, "cl_intel_unified_shared_memory") \
  X(clEnqueueMemAdviseINTEL, clEnqueueMemAdviseINTEL_fn, "cl_intel_unified_shared_memory") \
  X(clEnqueueReadGlobalVariableINTEL, ReadGlobalVariable, "cl_intel_global_variable_access") \
  X(clEnqueueWriteGlobalVariableINTEL, WriteGlobalVariable, "cl_intel_global_variable_access") \
  X(clGetDeviceGlobalVariablePointerINTEL, GetGlobalVariablePointer, "cl_intel_unified_shared_memory") \
  X(clCreateCommandBufferKHR, clCreateCommandBufferKHR_fn, "cl_khr_command_buffer") \
  X(clRetainCommandBufferKHR, clRetainCommandBufferKHR_fn, "cl_khr_command_buffer") \
  X(clReleaseCommandBufferKHR, clReleaseCommandBufferKHR_fn, "cl_khr_command_buffer") \
  X(clFinalizeCommandBufferKHR, clFinalizeCommandBufferKHR_fn, "cl_khr_command_buffer") \
  X(clEnqueueCommandBufferKHR, clEnqueueCommandBufferKHR_fn, "cl_khr_command_buffer") \
  X(clGetCommandBufferInfoKHR, clGetCommandBufferInfoKHR_fn, "cl_khr_command_buffer") \
  X(clCommandNDRangeKernelKHR, clCommandNDRangeKernelKHR_fn, "cl_khr_command_buffer") \
  X(clGetMutableCommandInfoKHR, clGetMutableCommandInfoKHR_fn, "cl_khr_command_buffer_mutable_dispatch")

/// X(name, type, type before revision 0.9.5 of cl_khr_command_buffer, extension): the same, for
/// those whose parameters depend on the revision.
#define MOCKDRIVER_CL_REVISED_FUNCTIONS(X) \
  X(clCommandBarrierWithWaitListKHR, RecordBarrier, WithoutProperties<RecordBarrier>, "cl_khr_command_buffer") \
  X(clCommandCopyBufferKHR, RecordCopyBuffer, WithoutProperties<RecordCopyBuffer>, "cl_khr_command_buffer") \
  X(clCommandCopyBufferRectKHR, RecordCopyBufferRect, WithoutProperties<RecordCopyBufferRect>, "cl_khr_command_buffer") \
  X(clCommandCopyBufferToImageKHR, RecordCopyBufferToImage, WithoutProperties<RecordCopyBufferToImage>, "cl_khr_command_buffer") \
  X(clCommandCopyImageKHR, RecordCopyImage, WithoutProperties<RecordCopyImage>, "cl_khr_command_buffer") \
  X(clCommandCopyImageToBufferKHR, RecordCopyImageToBuffer, WithoutProperties<RecordCopyImageToBuffer>, "cl_khr_command_buffer") \
  X(clCommandFillBufferKHR, RecordFillBuffer, WithoutProperties<RecordFillBuffer>, "cl_khr_command_buffer") \
  X(clCommandFillImageKHR, RecordFillImage, WithoutProperties<RecordFillImage>, "cl_khr_command_buffer") \
  X(clCommandSVMMemcpyKHR, RecordSvmCopy, WithoutProperties<RecordSvmCopy>, "cl_khr_command_buffer") \
  X(clCommandSVMMemFillKHR, RecordSvmFill, WithoutProperties<RecordSvmFill>, "cl_khr_command_buffer") \
  X(clUpdateMutableCommandsKHR, UpdateCommands, UpdateChainedCommands, "cl_khr_command_buffer_mutable_dispatch")

// clang-format on
