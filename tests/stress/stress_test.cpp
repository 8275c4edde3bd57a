// Eight threads make seeded calls on both APIs, on objects that they share and destroy under each
// other. The driver must answer every one. Under the sanitizers this is the test of its own safety.

#include <CL/cl.h>
#include <gmock/gmock.h>
#include <level_zero/ze_api.h>

#include <array>
#include <atomic>
#include <thread>
#include <vector>

#include "mockdriver/core/random.h"
#include "mockdriver/testing/fixture.h"

namespace mockdriver::testing {
namespace {

constexpr std::size_t kBytes = 256;

/// A few handles that any thread may take. Dead ones stay in it until they are replaced.
template <typename Handle>
class Shelf {
 public:
  Handle any(core::Random& random) const { return slots_.at(random.below(slots_.size())); }
  /// Returns the one that it replaces.
  Handle put(core::Random& random, Handle handle) {
    return slots_.at(random.below(slots_.size())).exchange(handle);
  }

 private:
  std::array<std::atomic<Handle>, 6> slots_{};
};

struct Shared {
  Shared() {
    std::uint32_t one = 1;
    ze_driver_handle_t driver{};
    const ze_context_desc_t desc{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    const ze_event_pool_desc_t pool_desc{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr, 0, 1 << 16};
    zeInit(0);
    zeDriverGet(&one, &driver);
    zeDeviceGet(driver, &one, &device);
    zeContextCreate(driver, &desc, &context);
    zeEventPoolCreate(context, &pool_desc, 0, nullptr, &pool);
    cl_platform_id platform{};
    clGetPlatformIDs(1, &platform, nullptr);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &cl_device, nullptr);
    cl = clCreateContext(nullptr, 1, &cl_device, nullptr, nullptr, nullptr);
  }

  ze_device_handle_t device{};
  ze_context_handle_t context{};
  ze_event_pool_handle_t pool{};
  cl_device_id cl_device{};
  cl_context cl{};
  Shelf<ze_event_handle_t> events;
  Shelf<ze_command_list_handle_t> lists;
  Shelf<ze_command_queue_handle_t> queues;
  Shelf<void*> memory;
  Shelf<cl_command_queue> cl_queues;
  Shelf<cl_event> cl_events;
  Shelf<cl_mem> buffers;
  std::atomic<int> accepted = 0;
  std::atomic<int> refused = 0;
};

class Caller {
 public:
  Caller(Shared& shared, std::uint64_t seed) : all_(shared), random_(seed) {}

  void run(int calls) {
    for (int i = 0; i < calls; ++i) {
      const bool accepted = random_.chance(0.5) ? level_zero() == ZE_RESULT_SUCCESS : opencl() == 0;
      ++(accepted ? all_.accepted : all_.refused);
    }
  }

 private:
  /// Now and then a handle of another kind.
  template <typename Handle>
  Handle pick(const Shelf<Handle>& shelf, void* other) {
    return random_.chance(0.02) ? static_cast<Handle>(other) : shelf.any(random_);
  }
  ze_event_handle_t event() { return pick(all_.events, all_.context); }
  ze_command_list_handle_t list() { return pick(all_.lists, all_.pool); }
  ze_command_queue_handle_t queue() { return pick(all_.queues, all_.device); }
  cl_command_queue cl_queue() { return pick(all_.cl_queues, all_.cl); }
  cl_mem buffer() { return pick(all_.buffers, all_.cl_device); }
  std::size_t size() { return 4 * random_.below(kBytes / 4 + 4); }
  std::uint32_t zero_or_one() { return random_.chance(0.5) ? 1 : 0; }

  ze_result_t replace_level_zero_object() {
    const ze_command_queue_desc_t queue_desc{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
    switch (random_.below(4)) {
      case 0: {
        const ze_event_desc_t desc{ZE_STRUCTURE_TYPE_EVENT_DESC, nullptr,
                                   static_cast<std::uint32_t>(random_.below(1 << 16))};
        ze_event_handle_t made{};
        zeEventCreate(all_.pool, &desc, &made);
        return zeEventDestroy(all_.events.put(random_, made));
      }
      case 1: {
        const ze_command_list_desc_t desc{ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC};
        ze_command_list_handle_t made{};
        if (random_.chance(0.5)) {
          zeCommandListCreate(all_.context, all_.device, &desc, &made);
        } else {
          zeCommandListCreateImmediate(all_.context, all_.device, &queue_desc, &made);
        }
        return zeCommandListDestroy(all_.lists.put(random_, made));
      }
      case 2: {
        ze_command_queue_handle_t made{};
        zeCommandQueueCreate(all_.context, all_.device, &queue_desc, &made);
        return zeCommandQueueDestroy(all_.queues.put(random_, made));
      }
      default: {
        const ze_device_mem_alloc_desc_t desc{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
        void* made = nullptr;
        zeMemAllocDevice(all_.context, &desc, kBytes, 0, all_.device, &made);
        return zeMemFree(all_.context, all_.memory.put(random_, made));
      }
    }
  }

  ze_result_t level_zero() {
    ze_event_handle_t waited = event();
    ze_command_list_handle_t target = list();
    const std::uint64_t timeout = random_.below(2) * 1000;
    switch (random_.below(13)) {
      case 0:
        return zeCommandListAppendBarrier(target, event(), zero_or_one(), &waited);
      case 1:
        return zeCommandListAppendMemoryCopy(target, all_.memory.any(random_),
                                             all_.memory.any(random_), size(), event(),
                                             zero_or_one(), &waited);
      case 2:
        return zeCommandListAppendEventReset(target, waited);
      case 3:
        return zeCommandListClose(target);
      case 4:
        return zeCommandListReset(target);
      case 5:
        return zeCommandQueueExecuteCommandLists(queue(), 1, &target, nullptr);
      case 6:
        return zeCommandQueueSynchronize(queue(), timeout);
      case 7:
        return zeEventHostSynchronize(waited, timeout);
      case 8:
        return zeEventHostSignal(waited);
      case 9:
        return random_.chance(0.9) ? zeEventHostReset(waited) : zeEventDestroy(waited);
      default:
        return replace_level_zero_object();
    }
  }

  cl_int keep(cl_int result, cl_command_queue on, cl_event made) {
    // A wait on an event that was never flushed would block for as long as other threads live.
    clFlush(on);
    if (result == CL_SUCCESS) clReleaseEvent(all_.cl_events.put(random_, made));
    return result;
  }

  cl_int opencl() {
    cl_event waited = all_.cl_events.any(random_);
    const cl_uint waits = zero_or_one();
    const cl_event* const wait_list = waits != 0 ? &waited : nullptr;
    cl_command_queue on = cl_queue();
    cl_event made{};
    cl_int result = CL_SUCCESS;
    switch (random_.below(10)) {
      case 0: {
        const std::array<cl_queue_properties, 3> properties = {CL_QUEUE_PROPERTIES, zero_or_one()};
        return clReleaseCommandQueue(
            all_.cl_queues.put(random_, clCreateCommandQueueWithProperties(
                                            all_.cl, all_.cl_device, properties.data(), nullptr)));
      }
      case 1:
        return clReleaseMemObject(
            all_.buffers.put(random_, clCreateBuffer(all_.cl, 0, kBytes, nullptr, nullptr)));
      case 2:
        result = clEnqueueCopyBuffer(on, buffer(), buffer(), 0, 0, size(), waits, wait_list, &made);
        return keep(result, on, made);
      case 3:
        result = clEnqueueBarrierWithWaitList(on, waits, wait_list, &made);
        return keep(result, on, made);
      case 4:
        made = clCreateUserEvent(all_.cl, nullptr);
        clEnqueueMarkerWithWaitList(on, 1, &made, nullptr);
        clSetUserEventStatus(made, random_.chance(0.8) ? CL_COMPLETE : -1);
        return keep(CL_SUCCESS, on, made);
      case 5:
        return clSetEventCallback(
            waited, CL_COMPLETE,
            [](cl_event done, cl_int /*status*/, void* /*data*/) {
              cl_int status = 0;
              clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                             nullptr);
            },
            nullptr);
      case 6:
        return clGetEventInfo(waited, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof result, &result,
                              nullptr);
      case 7:
        return random_.chance(0.9) ? clFlush(on) : clReleaseEvent(waited);
      case 8:
        return clWaitForEvents(1, &waited);
      default:
        return clFinish(on);
    }
  }

  Shared& all_;
  core::Random random_;
};

class Stress : public EveryPolicyTest {};

INSTANTIATE_FOR_EVERY_POLICY(Stress, 2);

TEST_P(Stress, EightThreadsMakeValidAndInvalidCalls) {
  for (const char* kind : {"leak", "growth", "use_after_destroy", "destroy_in_flight", "race",
                           "deadlock", "out_of_bounds", "invalid_usage"}) {
    driver.allow_finding(kind);
  }
  constexpr int kCalls = 1500;
  Shared shared;
  const auto call = [&](std::uint64_t thread) {
    Caller(shared, core::mix(GetParam().seed, thread)).run(kCalls);
  };
  {
    std::vector<std::jthread> threads(8);
    for (std::size_t i = 0; i < threads.size(); ++i) threads[i] = std::jthread(call, i);
  }
  EXPECT_GT(shared.accepted, kCalls);
  // About one call in eight is refused, since Level Zero lets many mistakes pass.
  EXPECT_GT(shared.refused, kCalls / 2);
}

}  // namespace
}  // namespace mockdriver::testing
