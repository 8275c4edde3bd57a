#pragma once

// A fixture for tests that run both on the mock and, with MOCKDRIVER_REAL set, on a real driver.

#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <gmock/gmock.h>

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "mockdriver/testing/fixture.h"
#include "mockdriver/testing/matchers.h"

#define EXPECT_CL(call) EXPECT_EQ(call, CL_SUCCESS)
#define ASSERT_CL(call) ASSERT_EQ(call, CL_SUCCESS)
/// The call returns `code`, and the mock reports it as a finding.
#define EXPECT_REFUSED(call, code) EXPECT_TRUE(refused(call, code))
/// For a call that returns an object, and is given `&error`.
#define EXPECT_NOT_MADE(call, code) \
  do {                              \
    EXPECT_EQ(call, nullptr);       \
    EXPECT_REFUSED(error, code);    \
  } while (false)

namespace mockdriver::opencl_test {

using testing::Driver;
using testing::HappensBefore;
using testing::HasLiveObjects;
using testing::HasNoLiveObjects;
using testing::IsComplete;
using testing::IsFinding;
using testing::IsPending;

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

using Ints = std::vector<cl_int>;
using Size3 = std::array<size_t, 3>;

inline constexpr Size3 kZero = {0, 0, 0};

/// `info<cl_uint>(clGetEventInfo, event, CL_EVENT_REFERENCE_COUNT)`
template <typename T, typename Query, typename... Args>
T info(Query query, Args... args) {
  T value[1]{};
  EXPECT_CL(query(args..., sizeof value, value, nullptr));
  return value[0];
}

template <typename T, typename Query, typename... Args>
std::vector<T> info_list(Query query, Args... args) {
  size_t size = 0;
  EXPECT_CL(query(args..., 0, nullptr, &size));
  std::vector<T> values(size / sizeof(T[1]));
  if (size != 0) {
    EXPECT_CL(query(args..., size, values.data(), nullptr));
  }
  return values;
}

template <typename Query, typename... Args>
std::string info_text(Query query, Args... args) {
  const std::vector<char> text = info_list<char>(query, args...);
  return text.empty() ? "" : text.data();
}

template <typename T>
cl_int set_arg(cl_kernel kernel, cl_uint index, const T& value) {
  return clSetKernelArg(kernel, index, sizeof(T[1]), &value);
}

cl_int status_of(cl_event event);
Ints iota(size_t count);

/// A context and an in-order queue. What `own` is given, and what the other methods make, is
/// released when the test ends.
class ClTest : public testing::DriverTest {
 protected:
  ClTest();
  ~ClTest() override;

  template <typename Handle>
  Handle own(Handle handle, cl_int (*release)(Handle)) {
    EXPECT_NE(handle, nullptr) << "error " << error;
    if (handle) releases_.emplace_back([=] { EXPECT_CL(release(handle)); });
    return handle;
  }
  /// Runs when the test ends, before what was made earlier is released.
  void at_end(std::function<void()> step) { releases_.push_back(std::move(step)); }

  cl_command_queue make_queue(cl_command_queue_properties properties = 0);
  cl_context other_context();
  cl_mem make_buffer(const Ints& contents, cl_mem_flags flags = CL_MEM_READ_WRITE);
  cl_mem sub_buffer(cl_mem buffer, size_t origin, size_t size, cl_mem_flags flags = 0);
  cl_event user_event();
  cl_program source_program(const char* source);
  /// `add(global int* data, int amount)`, `reverse(global int* data, local int* scratch)`,
  /// `ids(global int* out)`, which needs groups of 4, and `nothing()`.
  cl_program sample_program();
  cl_kernel make_kernel(const char* name, cl_program program = nullptr);
  cl_kernel add_kernel(cl_mem buffer, cl_int amount);

  cl_event fill(cl_command_queue on, cl_mem buffer, cl_int value,
                const std::vector<cl_event>& waits = {});
  cl_event marker(cl_command_queue on, const std::vector<cl_event>& waits = {});
  cl_event barrier(cl_command_queue on, const std::vector<cl_event>& waits = {});
  cl_int run(cl_kernel kernel, size_t global, size_t local = 0);
  Ints read(cl_mem buffer);

  [[nodiscard]] bool has_extension(const std::string& name) const;
  template <typename Function>
  Function extension(const char* name) const {
    return reinterpret_cast<Function>(clGetExtensionFunctionAddressForPlatform(platform, name));
  }
  [[nodiscard]] size_t alignment() const;

  ::testing::AssertionResult refused(cl_int result, cl_int expected);

  cl_int error = CL_SUCCESS;
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;

 private:
  std::vector<std::function<void()>> releases_;
};

}  // namespace mockdriver::opencl_test
