// The checks and rules that depend on OpenCL's reference counts and callbacks.

#include <atomic>
#include <thread>

#include "tests/opencl/support.h"

namespace mockdriver::opencl_test {
namespace {

using testing::HasFinding;

class References : public ClTest {
 protected:
  References() { driver.set_timing("lazy"); }

  cl_event new_marker(cl_command_queue on) {
    cl_event event = nullptr;
    EXPECT_CL(clEnqueueMarkerWithWaitList(on, 0, nullptr, &event));
    return event;
  }
  cl_command_queue new_queue() {
    return clCreateCommandQueueWithProperties(context, device, nullptr, &error);
  }
};

TEST_F(References, ALeakSaysWhoHoldsTheObject) {
  cl_command_queue leaked_queue = new_queue();
  cl_event event = new_marker(leaked_queue);
  EXPECT_CL(clRetainEvent(event));
  EXPECT_CL(clReleaseEvent(event));
  EXPECT_CL(clFinish(leaked_queue));
  EXPECT_CL(clReleaseCommandQueue(leaked_queue));
  EXPECT_THAT(driver,
              HasFinding("leak", "event#1 is alive at exit, held by the program (1 of the 2"));
  EXPECT_THAT(driver, HasFinding("leak", "#2 is alive at exit, held by event#1"));
  EXPECT_CL(clReleaseEvent(event));
}

TEST_F(References, WhatOnlyAPendingCommandHoldsIsNoLeak) {
  cl_mem buffer = clCreateBuffer(context, 0, 16, nullptr, &error);
  const cl_int zero = 0;
  EXPECT_CL(clEnqueueFillBuffer(queue, buffer, &zero, sizeof zero, 0, 16, 0, nullptr, nullptr));
  EXPECT_CL(clReleaseMemObject(buffer));
  EXPECT_THAT(driver, HasLiveObjects("cl_mem", 1));
  EXPECT_THAT(driver, Not(HasFinding("leak", "cl_mem")));
}

TEST_F(References, UsingAReleasedObjectFiresWhileACommandStillHoldsIt) {
  cl_mem buffer = clCreateBuffer(context, 0, 16, nullptr, &error);
  fill(queue, buffer, 1);
  EXPECT_CL(clReleaseMemObject(buffer));
  EXPECT_EQ(clReleaseMemObject(buffer), CL_INVALID_MEM_OBJECT);
  driver.expect_finding("use_after_destroy", "after it was released");
}

TEST_F(References, AReleasedQueueIsUsableThroughItsEventButNotReleasableAgain) {
  cl_command_queue released = new_queue();
  cl_event event = own(new_marker(released), clReleaseEvent);
  EXPECT_CL(clReleaseCommandQueue(released));
  EXPECT_CL(clFinish(
      info<cl_command_queue>(clGetEventInfo, event, cl_event_info{CL_EVENT_COMMAND_QUEUE})));
  EXPECT_THAT(driver.findings(), IsEmpty());
  EXPECT_EQ(clReleaseCommandQueue(released), CL_INVALID_COMMAND_QUEUE);
  driver.expect_finding("use_after_destroy", "is released again");
}

TEST_F(References, EventsKeptAfterEachFinishAreGrowth) {
  for (int round = 0; round < 10; ++round) {
    marker(queue);
    EXPECT_CL(clFinish(queue));
  }
  driver.expect_finding("growth", "cl_event");
}

TEST_F(References, EventsCollectedForOneFinishAreNoError) {
  for (int round = 0; round < 50; ++round) {
    marker(queue);
    EXPECT_CL(clReleaseCommandQueue(new_queue()));
  }
  EXPECT_CL(clFinish(queue));
  EXPECT_THAT(driver, testing::HasNoFindings());
}

class Callbacks : public References {
 protected:
  /// Finishes a marker that has a completion callback.
  void finish_watched_marker() {
    const auto note = [](cl_event, cl_int, void* thread) {
      *static_cast<std::atomic<std::thread::id>*>(thread) = std::this_thread::get_id();
    };
    EXPECT_CL(clSetEventCallback(marker(queue), CL_COMPLETE, note, &called_on));
    EXPECT_CL(clFinish(queue));
  }

  std::atomic<std::thread::id> called_on{};
};

TEST_F(Callbacks, HaveRunOnAnotherThreadWhenTheWaitReturns) {
  finish_watched_marker();
  EXPECT_NE(called_on.load(), std::thread::id());
  EXPECT_NE(called_on.load(), std::this_thread::get_id());
}

TEST_F(Callbacks, RunOnTheCallersThreadByRule) {
  driver.add_rules("[[rule]]\ncallback = { thread = \"caller\" }");
  finish_watched_marker();
  EXPECT_EQ(called_on.load(), std::this_thread::get_id());
}

TEST_F(Callbacks, ComeLateByRule) {
  driver.add_rules("[[rule]]\ncallback = { delay = \"5ms\" }");
  finish_watched_marker();
  EXPECT_EQ(called_on.load(), std::thread::id());
  driver.advance(std::chrono::milliseconds(5));
  EXPECT_NE(called_on.load(), std::thread::id());
}

TEST_F(References, AQueryCanSayNotReadyJustBeforeCompletion) {
  driver.set_timing("instant");
  driver.add_rules("[[rule]]\ncommand = \"marker\"\nnot_ready_once = true");
  cl_event event = marker(queue);
  EXPECT_GT(status_of(event), CL_COMPLETE);
  EXPECT_THAT(event, IsComplete());
}

}  // namespace
}  // namespace mockdriver::opencl_test
