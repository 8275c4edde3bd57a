#include <CL/cl.h>
#include <mockdriver/testing/testing.h>

using ContextTest = mockdriver::testing::DriverTest;

TEST_F(ContextTest, IsReleased) {
  cl_context context =
      clCreateContextFromType(nullptr, CL_DEVICE_TYPE_GPU, nullptr, nullptr, nullptr);
  ASSERT_EQ(clReleaseContext(context), CL_SUCCESS);
  EXPECT_THAT(driver, mockdriver::testing::HasNoFindings());
}
