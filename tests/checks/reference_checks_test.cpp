// The checks that depend on OpenCL's reference counts.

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

}  // namespace
}  // namespace mockdriver::opencl_test
