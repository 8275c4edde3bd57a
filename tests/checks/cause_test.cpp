// Which findings are errors, and which only follow from another.

#include "tests/opencl/support.h"

namespace mockdriver::opencl_test {
namespace {

using ::testing::AllOf;
using ::testing::Field;
using testing::Finding;

class Causes : public ClTest {
 protected:
  Causes() { Driver::require_mock("it looks at findings of the mock's own"); }

  void expect_only(const std::string& rule, bool is_error) {
    EXPECT_THAT(driver.take_findings(),
                ElementsAre(AllOf(IsFinding(rule), Field(&Finding::is_error, is_error))));
  }
};

TEST_F(Causes, AskingIsOnlyAWarning) {
  clCreateKernel(sample_program(), "absent", &error);
  EXPECT_EQ(error, CL_INVALID_KERNEL_NAME);
  expect_only("invalid_usage/question", false);

  char letter = 0;
  EXPECT_EQ(clGetDeviceInfo(device, CL_DEVICE_NAME, 1, &letter, nullptr), CL_INVALID_VALUE);
  expect_only("invalid_usage/question", false);

  EXPECT_EQ(clGetImageInfo(make_buffer({1}), CL_IMAGE_WIDTH, 0, nullptr, nullptr),
            CL_INVALID_MEM_OBJECT);
  expect_only("invalid_usage/question", false);

  clCreateBuffer(context, 0, SIZE_MAX / 2, nullptr, &error);
  expect_only("invalid_usage/question", false);
}

TEST_F(Causes, WhatNoDeviceWouldAcceptIsStillAnError) {
  clCreateKernel(sample_program(), nullptr, &error);
  expect_only("invalid_usage/bad-argument", true);

  clGetMemObjectInfo(reinterpret_cast<cl_mem>(queue), CL_MEM_SIZE, 0, nullptr, nullptr);
  expect_only("invalid_usage/bad-handle", true);

  clCreateBuffer(context, 0, 0, nullptr, &error);
  expect_only("invalid_usage/bad-argument", true);
}

TEST_F(Causes, WhatComesOfAFailedBuildFollowsFromItsFirstError) {
  cl_program program = source_program("this is no program");
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr), CL_BUILD_PROGRAM_FAILURE);
  clCreateKernel(program, "first", &error);
  clCreateKernel(program, "second", &error);
  clCreateBuffer(context, 0, 0, nullptr, &error);
  const std::vector<Finding> found = driver.take_findings();
  ASSERT_THAT(
      found, ElementsAre(IsFinding("invalid_usage/not-built"), IsFinding("invalid_usage/not-built"),
                         IsFinding("invalid_usage/bad-argument")));
  EXPECT_THAT(found[0].text(), HasSubstr("clBuildProgram had failed at:"));
  EXPECT_THAT(found[0].causes, IsEmpty());
  EXPECT_THAT(found[1].causes, ElementsAre(0));
  EXPECT_THAT(found[2].causes, IsEmpty());
}

TEST_F(Causes, WorkIsNeverWaitedForOnlyIfNoWaitComes) {
  void* const memory = clSVMAlloc(context, CL_MEM_READ_WRITE, 16, 0);
  const cl_int zero = 0;
  EXPECT_CL(clEnqueueSVMMemFill(queue, memory, &zero, sizeof zero, 16, 0, nullptr, nullptr));
  clSVMFree(context, memory);
  EXPECT_THAT(driver.final_findings(),
              ::testing::Contains(IsFinding("destroy_in_flight/never-waited",
                                            "fill#1 on command_queue#1 is never waited for")));
  EXPECT_CL(clFinish(queue));
  driver.expect_finding("destroy_in_flight/too-early", "svm#1 is freed while fill#1");
}

TEST_F(Causes, ABuildThatARuleFailsHasALogAndCallsBack) {
  driver.fail_call("clBuildProgram", "CL_BUILD_PROGRAM_FAILURE");
  cl_program program = source_program("kernel void k() {}");
  bool notified = false;
  const auto notify = [](cl_program, void* flag) { *static_cast<bool*>(flag) = true; };
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "", notify, &notified), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_TRUE(notified);
  EXPECT_EQ(info<cl_build_status>(clGetProgramBuildInfo, program, device,
                                  cl_program_build_info{CL_PROGRAM_BUILD_STATUS}),
            CL_BUILD_ERROR);
  EXPECT_THAT(info_text(clGetProgramBuildInfo, program, device,
                        cl_program_build_info{CL_PROGRAM_BUILD_LOG}),
              HasSubstr("error: "));
}

}  // namespace
}  // namespace mockdriver::opencl_test
