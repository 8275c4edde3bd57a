#pragma once

// The least of each API that gives a test some commands to look at.

#include <CL/cl.h>
#include <gtest/gtest.h>
#include <level_zero/ze_api.h>

#include <array>
#include <cstdint>
#include <vector>

namespace mockdriver::testing {

/// An out-of-order queue, and a buffer with one int for each cell.
class ClDevice {
 public:
  ClDevice() {
    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
    EXPECT_EQ(clGetPlatformIDs(1, &platform, nullptr), CL_SUCCESS);
    EXPECT_EQ(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr), CL_SUCCESS);
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue = clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, nullptr);
    buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, 8 * sizeof(int), nullptr, nullptr);
  }
  ClDevice(const ClDevice&) = delete;
  ClDevice& operator=(const ClDevice&) = delete;
  ~ClDevice() {
    clFinish(queue);
    for (cl_event event : events_) clReleaseEvent(event);
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
  }

  cl_event fill(std::size_t cell, int value, cl_event after = nullptr) {
    EXPECT_EQ(
        clEnqueueFillBuffer(queue, buffer, &value, sizeof value, cell * sizeof value, sizeof value,
                            after ? 1 : 0, after ? &after : nullptr, &events_.emplace_back()),
        CL_SUCCESS);
    return events_.back();
  }

  cl_event read(std::size_t cell, int* target, cl_event after) {
    EXPECT_EQ(clEnqueueReadBuffer(queue, buffer, CL_FALSE, cell * sizeof(int), sizeof(int), target,
                                  1, &after, &events_.emplace_back()),
              CL_SUCCESS);
    return events_.back();
  }

  /// The caller releases it.
  cl_mem new_buffer(cl_int* error = nullptr) const {
    return clCreateBuffer(context, CL_MEM_READ_WRITE, 64, nullptr, error);
  }

  cl_context context;
  cl_command_queue queue;
  cl_mem buffer;

 private:
  std::vector<cl_event> events_;
};

/// An out-of-order immediate list, some events, and host memory with one int for each cell.
class ZeDevice {
 public:
  ZeDevice() {
    ze_driver_handle_t driver = nullptr;
    ze_device_handle_t device = nullptr;
    std::uint32_t one = 1;
    EXPECT_EQ(zeInit(0), ZE_RESULT_SUCCESS);
    EXPECT_EQ(zeDriverGet(&one, &driver), ZE_RESULT_SUCCESS);
    EXPECT_EQ(zeDeviceGet(driver, &one, &device), ZE_RESULT_SUCCESS);
    const ze_context_desc_t context_desc{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    zeContextCreate(driver, &context_desc, &context);
    const ze_command_queue_desc_t queue_desc{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                             .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
    zeCommandListCreateImmediate(context, device, &queue_desc, &list);
    const ze_event_pool_desc_t pool_desc{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr,
                                         ZE_EVENT_POOL_FLAG_HOST_VISIBLE, 8};
    zeEventPoolCreate(context, &pool_desc, 0, nullptr, &pool);
    for (std::uint32_t index = 0; index < events.size(); ++index) {
      const ze_event_desc_t event_desc{ZE_STRUCTURE_TYPE_EVENT_DESC, nullptr, index};
      zeEventCreate(pool, &event_desc, &events.at(index));
    }
    const ze_host_mem_alloc_desc_t memory_desc{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    void* memory = nullptr;
    zeMemAllocHost(context, &memory_desc, 8 * sizeof(int), 0, &memory);
    cells = static_cast<int*>(memory);
  }
  ZeDevice(const ZeDevice&) = delete;
  ZeDevice& operator=(const ZeDevice&) = delete;
  ~ZeDevice() {
    for (ze_event_handle_t event : signalled_) zeEventHostSynchronize(event, UINT64_MAX);
    zeCommandListDestroy(list);
    for (ze_event_handle_t event : events) zeEventDestroy(event);
    zeEventPoolDestroy(pool);
    zeMemFree(context, cells);
    zeContextDestroy(context);
  }

  /// Signals the event with the cell's number.
  ze_event_handle_t fill(std::size_t cell, int value, ze_event_handle_t after = nullptr) {
    EXPECT_EQ(
        zeCommandListAppendMemoryFill(list, cells + cell, &value, sizeof value, sizeof value,
                                      events.at(cell), after ? 1 : 0, after ? &after : nullptr),
        ZE_RESULT_SUCCESS);
    return signalled_.emplace_back(events.at(cell));
  }

  ze_context_handle_t context = nullptr;
  ze_command_list_handle_t list = nullptr;
  ze_event_pool_handle_t pool = nullptr;
  std::array<ze_event_handle_t, 4> events{};
  int* cells = nullptr;

 private:
  std::vector<ze_event_handle_t> signalled_;
};

}  // namespace mockdriver::testing
