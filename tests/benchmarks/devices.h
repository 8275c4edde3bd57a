#pragma once

// The first device of whichever driver the loaders find. Nothing here is ever destroyed.

#include <CL/cl.h>
#include <level_zero/ze_api.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>

namespace mockdriver::benchmarks {

template <typename Result>
void check(Result result) {
  if (result == 0) return;
  std::fprintf(stderr, "a driver call failed with %d\n", static_cast<int>(result));
  std::exit(2);
}

struct LevelZero {
  LevelZero() {
    std::uint32_t one = 1;
    ze_driver_handle_t driver{};
    const ze_context_desc_t desc{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    check(zeInit(0));
    check(zeDriverGet(&one, &driver));
    check(zeDeviceGet(driver, &one, &device));
    check(zeContextCreate(driver, &desc, &context));
  }

  [[nodiscard]] ze_event_pool_handle_t pool(std::uint32_t size) const {
    const ze_event_pool_desc_t desc{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr,
                                    ZE_EVENT_POOL_FLAG_HOST_VISIBLE, size};
    ze_event_pool_handle_t made{};
    check(zeEventPoolCreate(context, &desc, 0, nullptr, &made));
    return made;
  }

  static ze_event_handle_t event(ze_event_pool_handle_t from, std::uint32_t index = 0) {
    const ze_event_desc_t desc{ZE_STRUCTURE_TYPE_EVENT_DESC, nullptr, index};
    ze_event_handle_t made{};
    check(zeEventCreate(from, &desc, &made));
    return made;
  }

  [[nodiscard]] ze_command_list_handle_t list() const {
    const ze_command_list_desc_t desc{ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC};
    ze_command_list_handle_t made{};
    check(zeCommandListCreate(context, device, &desc, &made));
    return made;
  }

  [[nodiscard]] ze_command_list_handle_t immediate_list() const {
    const ze_command_queue_desc_t desc{ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
    ze_command_list_handle_t made{};
    check(zeCommandListCreateImmediate(context, device, &desc, &made));
    return made;
  }

  ze_device_handle_t device{};
  ze_context_handle_t context{};
};

struct OpenCl {
  OpenCl() {
    cl_platform_id platform{};
    check(clGetPlatformIDs(1, &platform, nullptr));
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &error);
    check(error);
  }

  cl_command_queue queue() {
    cl_command_queue made = clCreateCommandQueueWithProperties(context, device, nullptr, &error);
    check(error);
    return made;
  }

  /// `source` defines `k`.
  cl_kernel kernel(const char* source) {
    cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, &error);
    check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    cl_kernel made = clCreateKernel(program, "k", &error);
    check(error);
    return made;
  }

  cl_int error = CL_SUCCESS;
  cl_device_id device{};
  cl_context context{};
};

}  // namespace mockdriver::benchmarks
