#pragma once

// What the OpenCL layer and its handlers share.

#include <CL/cl_icd.h>

#include "mockdriver/forward/route.h"
#include "mockdriver/opencl/command_buffer.h"
#include "mockdriver/opencl/event.h"
#include "mockdriver/opencl/kernel.h"
#include "mockdriver/opencl/mem.h"
#include "mockdriver/opencl/program.h"
#include "mockdriver/opencl/queue.h"
#include "mockdriver/opencl/sampler.h"

namespace mockdriver::forward {

/// Root devices are not made by any call, and so have no shadows.
inline constexpr api::Kind kSubDevice{.name = "cl_device_id",
                                      .label = "sub_device",
                                      .null_error = CL_INVALID_DEVICE,
                                      .bad_error = CL_INVALID_DEVICE,
                                      .reference_counted = true};

// clang-format off
template <> inline constexpr const api::Kind* kKindOf<cl_device_id> = &kSubDevice;
template <> inline constexpr const api::Kind* kKindOf<cl_context> = &opencl::Context::kKind;
template <> inline constexpr const api::Kind* kKindOf<cl_command_queue> = &opencl::Queue::kKind;
template <> inline constexpr const api::Kind* kKindOf<cl_event> = &opencl::Event::kKind;
template <> inline constexpr const api::Kind* kKindOf<cl_mem> = &opencl::Mem::kKind;
template <> inline constexpr const api::Kind* kKindOf<cl_sampler> = &opencl::Sampler::kKind;
template <> inline constexpr const api::Kind* kKindOf<cl_program> = &opencl::Program::kKind;
template <> inline constexpr const api::Kind* kKindOf<cl_kernel> = &opencl::Kernel::kKind;
template <> inline constexpr const api::Kind* kKindOf<cl_command_buffer_khr> = &opencl::CommandBuffer::kKind;
// clang-format on

/// The loader's way to the real drivers.
const cl_icd_dispatch& real_opencl();

/// The handler of any call but those that find platforms, devices and functions.
Handler opencl_handler(const scenario::EntryInfo& info);

}  // namespace mockdriver::forward
