// The OpenCL layer, in front of whichever driver MOCKDRIVER_REAL names.

#include <CL/cl_icd.h>
#include <gmock/gmock.h>

#include <chrono>
#include <functional>
#include <future>
#include <thread>

#include "mockdriver/control/control.h"
#include "mockdriver/testing/testing.h"

namespace mockdriver::forward {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using testing::IsFinding;

class ForwardedOpenCl : public testing::DriverTest {
 protected:
  void SetUp() override {
    ASSERT_TRUE(testing::Driver::is_real()) << "set MOCKDRIVER_REAL";
    context = clCreateContextFromType(nullptr, CL_DEVICE_TYPE_ALL, nullptr, nullptr, nullptr);
    ASSERT_NE(context, nullptr);
    ASSERT_EQ(clGetDeviceIDs(nullptr, CL_DEVICE_TYPE_ALL, 1, &device, nullptr), CL_SUCCESS);
    queue = clCreateCommandQueue(context, device, 0, nullptr);
    buffer = clCreateBuffer(context, 0, sizeof(int), nullptr, nullptr);
  }
  void TearDown() override {
    clFinish(queue);
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
  }

  cl_event fill(int value) {
    cl_event event = nullptr;
    EXPECT_EQ(clEnqueueFillBuffer(queue, buffer, &value, 4, 0, 4, 0, nullptr, &event), CL_SUCCESS);
    clFlush(queue);
    return event;
  }
  int read() {
    int value = 0;
    EXPECT_EQ(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, &value, 0, nullptr, nullptr), 0);
    return value;
  }
  static cl_int status_of(cl_event event) {
    cl_int status = -1;
    clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
    return status;
  }
  void* svm_in_use(cl_event* event) {
    void* const memory = clSVMAlloc(context, CL_MEM_READ_WRITE, 64, 0);
    const int zero = 0;
    EXPECT_EQ(clEnqueueSVMMemFill(queue, memory, &zero, 4, 64, 0, nullptr, event), CL_SUCCESS);
    clFlush(queue);
    return memory;
  }

  cl_device_id device = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
  cl_mem buffer = nullptr;
};

TEST_F(ForwardedOpenCl, FindsARaceOfTwoFillsUnlessAnEventOrTheHostOrdersThem) {
  cl_command_queue other = clCreateCommandQueue(context, device, 0, nullptr);
  const auto findings_with = [&](const std::function<cl_event(cl_event)>& order) {
    cl_event first = fill(1);
    cl_event awaited = order(first);
    const int two = 2;
    clEnqueueFillBuffer(other, buffer, &two, 4, 0, 4, awaited ? 1 : 0, awaited ? &awaited : nullptr,
                        nullptr);
    if (awaited && awaited != first) {
      clWaitForEvents(1, &first);
      clSetUserEventStatus(awaited, CL_COMPLETE);
      clReleaseEvent(awaited);
    }
    clFinish(other);
    clFinish(queue);
    clReleaseEvent(first);
    return driver.take_findings();
  };
  EXPECT_THAT(findings_with([](cl_event first) { return first; }), IsEmpty());
  EXPECT_THAT(findings_with([&](cl_event) { return clCreateUserEvent(context, nullptr); }),
              IsEmpty());
  EXPECT_THAT(findings_with([](cl_event) { return nullptr; }),
              ElementsAre(IsFinding("race/fill-after-fill")));
  clReleaseCommandQueue(other);
}

TEST_F(ForwardedOpenCl, CountsCallsAndObjectsAndFindsALeak) {
  cl_event event = fill(7);
  EXPECT_EQ(read(), 7);
  EXPECT_EQ(driver.calls("clEnqueue*"), 2U);
  EXPECT_EQ(driver.live_objects("cl_*"), 4U);
  clRetainEvent(event);
  clReleaseEvent(event);
  EXPECT_THAT(driver, testing::HasFinding("leak", "1 of the 2 references"));
  clReleaseEvent(event);
}

TEST_F(ForwardedOpenCl, FailsACallBeforeTheDriverSeesIt) {
  clReleaseEvent(fill(1));
  driver.fail_call("clEnqueueFillBuffer", "CL_OUT_OF_RESOURCES");
  driver.fail_call("clCreateBuffer", "CL_OUT_OF_HOST_MEMORY");
  cl_int code = 0;
  EXPECT_EQ(clEnqueueFillBuffer(queue, buffer, &code, 4, 0, 4, 0, nullptr, nullptr),
            CL_OUT_OF_RESOURCES);
  EXPECT_EQ(clCreateBuffer(context, 0, 4, nullptr, &code), nullptr);
  EXPECT_EQ(code, CL_OUT_OF_HOST_MEMORY);
  EXPECT_EQ(read(), 1);
}

TEST_F(ForwardedOpenCl, PassesOnTheDriversOwnErrors) {
  cl_int code = 0;
  EXPECT_EQ(clCreateBuffer(context, 0, 0, nullptr, &code), nullptr);
  EXPECT_EQ(code, CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(driver.objects("cl_mem").created, 1U);
}

TEST_F(ForwardedOpenCl, KeepsADeadHandleFromTheDriver) {
  cl_event event = fill(1);
  clFinish(queue);
  clReleaseEvent(event);
  EXPECT_EQ(clEnqueueMarkerWithWaitList(queue, 1, &event, nullptr), CL_INVALID_EVENT_WAIT_LIST);
  EXPECT_THAT(driver.take_findings(), ElementsAre(IsFinding("use_after_destroy", "event#1")));
}

TEST_F(ForwardedOpenCl, LetsTheProgramUseWhatTheDriverHandsBack) {
  cl_event gate = clCreateUserEvent(context, nullptr);
  cl_event event = nullptr;
  clEnqueueMarkerWithWaitList(queue, 1, &gate, &event);
  std::promise<cl_int> seen;
  const auto look = [](cl_event released, cl_int /*status*/, void* result) {
    static_cast<std::promise<cl_int>*>(result)->set_value(status_of(released));
  };
  ASSERT_EQ(clSetEventCallback(event, CL_COMPLETE, look, &seen), CL_SUCCESS);
  clReleaseEvent(event);
  clSetUserEventStatus(gate, CL_COMPLETE);
  clFinish(queue);
  EXPECT_EQ(seen.get_future().get(), CL_COMPLETE);
  clReleaseEvent(gate);
  // The callback may not have returned yet, and until then it keeps the event.
  while (driver.live_objects("cl_event") != 0) std::this_thread::yield();
}

TEST_F(ForwardedOpenCl, FindsGrowthThatIsFreedAtTheEnd) {
  std::vector<cl_event> events;
  for (int round = 0; round < 12; ++round) {
    events.push_back(fill(round));
    clFinish(queue);
  }
  for (cl_event event : events) clReleaseEvent(event);
  driver.expect_finding("growth", "cl_event");
}

TEST_F(ForwardedOpenCl, FindsAFreeOfMemoryWhoseUseWasNotSeenToEnd) {
  // The command has ended, so the real driver is safe, but the program cannot know that.
  cl_event event = nullptr;
  void* const memory = svm_in_use(&event);
  const auto* const table = *reinterpret_cast<cl_icd_dispatch**>(event);
  table->clWaitForEvents(1, &event);
  clSVMFree(context, memory);
  EXPECT_THAT(driver.take_findings(), ElementsAre(IsFinding("destroy_in_flight", "svm#1")));
  clReleaseEvent(event);
}

TEST_F(ForwardedOpenCl, AcceptsEveryWayOfSeeingThatWorkHasEnded) {
  const std::function<void(cl_event)> ways[] = {
      [&](cl_event) { clFinish(queue); }, [&](cl_event) { read(); },
      [](cl_event event) { clWaitForEvents(1, &event); },
      [](cl_event event) {
        while (status_of(event) != CL_COMPLETE) std::this_thread::yield();
      },
      [](cl_event event) {
        std::promise<void> done;
        const auto tell = [](cl_event, cl_int, void* result) {
          static_cast<std::promise<void>*>(result)->set_value();
        };
        clSetEventCallback(event, CL_COMPLETE, tell, &done);
        done.get_future().wait();
      }};
  for (const auto& way : ways) {
    cl_event event = nullptr;
    void* const memory = svm_in_use(&event);
    way(event);
    clSVMFree(context, memory);
    clReleaseEvent(event);
    EXPECT_THAT(driver.findings(), IsEmpty());
  }
}

TEST_F(ForwardedOpenCl, HoldsACommandUntilACall) {
  driver.add_rules("[[rule]]\ncommand = 'fill'\nhold_until = { call = 'clFinish' }");
  cl_event held = fill(3);
  cl_command_queue other = clCreateCommandQueue(context, device, 0, nullptr);
  cl_event marker = nullptr;
  clEnqueueMarkerWithWaitList(other, 0, nullptr, &marker);
  clWaitForEvents(1, &marker);
  for (int poll = 0; poll < 2000; ++poll) ASSERT_GT(status_of(held), CL_RUNNING);
  clFinish(queue);
  EXPECT_EQ(status_of(held), CL_COMPLETE);
  EXPECT_EQ(read(), 3);
  EXPECT_EQ(driver.objects("cl_event").created, 2U) << "the gate is not the program's";
  clReleaseEvent(held);
  clReleaseEvent(marker);
  clReleaseCommandQueue(other);
}

TEST_F(ForwardedOpenCl, AHeldBarrierStillWaitsForEarlierCommands) {
  driver.add_rules("[[rule]]\ncommand = 'barrier'\nhold_until = { call = 'clFlush' }");
  cl_command_queue unordered =
      clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, nullptr);
  cl_event gate = clCreateUserEvent(context, nullptr);
  cl_event barrier = nullptr;
  clEnqueueMarkerWithWaitList(unordered, 1, &gate, nullptr);
  clEnqueueBarrierWithWaitList(unordered, 0, nullptr, &barrier);
  clFlush(unordered);
  for (int poll = 0; poll < 2000; ++poll) ASSERT_NE(status_of(barrier), CL_COMPLETE);
  clSetUserEventStatus(gate, CL_COMPLETE);
  EXPECT_EQ(clWaitForEvents(1, &barrier), CL_SUCCESS);
  clReleaseEvent(gate);
  clReleaseEvent(barrier);
  clReleaseCommandQueue(unordered);
}

TEST_F(ForwardedOpenCl, DelaysEvenABlockingCommandForAtLeastItsTime) {
  clReleaseEvent(fill(5));
  driver.add_rules("[[rule]]\ncommand = 'copy'\ntakes = '40ms'");
  const auto start = std::chrono::steady_clock::now();
  EXPECT_EQ(read(), 5);
  EXPECT_GE(std::chrono::steady_clock::now() - start, std::chrono::milliseconds(40));
}

TEST_F(ForwardedOpenCl, CallsGoToAStandIn) {
  MOCK_DRIVER_CALLS(calls, clFlush);
  EXPECT_CALL(calls, clFlush)
      .WillOnce(::testing::Return(CL_OUT_OF_RESOURCES))
      .WillOnce(::testing::DoDefault());
  EXPECT_EQ(clFlush(queue), CL_OUT_OF_RESOURCES);
  EXPECT_EQ(clFlush(queue), CL_SUCCESS);
}

TEST_F(ForwardedOpenCl, TheControlApiRefusesToSteerTime) {
  const mockdriver_commands* pending = nullptr;
  EXPECT_EQ(mockdriver_pending(&pending), MOCKDRIVER_NEEDS_MOCK);
  EXPECT_EQ(mockdriver_set_timing("lazy", 0), MOCKDRIVER_NEEDS_MOCK);
  EXPECT_EQ(mockdriver_add_rules("[[rule]]\ncommand = 'kernel'\nskip = true"),
            MOCKDRIVER_NEEDS_MOCK);
  EXPECT_THAT(mockdriver_last_error(), ::testing::HasSubstr("'skip' cannot hold"));
}

}  // namespace
}  // namespace mockdriver::forward
