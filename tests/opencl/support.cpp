#include "tests/opencl/support.h"

#include <numeric>
#include <stdexcept>

namespace mockdriver::opencl_test {
namespace {

constexpr const char* kSampleSource = R"(
kernel void add(global int* data, int amount) { data[get_global_id(0)] += amount; }

kernel void reverse(global int* data, local int* scratch) {
  scratch[get_local_id(0)] = data[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  data[get_global_id(0)] = scratch[get_local_size(0) - 1 - get_local_id(0)];
}

__attribute__((reqd_work_group_size(4, 1, 1)))
kernel void ids(global int* out) { out[get_global_id(0)] = get_local_id(0); }

kernel void nothing() {}
)";

cl_uint count_of(const std::vector<cl_event>& events) {
  return static_cast<cl_uint>(events.size());
}
const cl_event* list_of(const std::vector<cl_event>& events) {
  return events.empty() ? nullptr : events.data();
}

}  // namespace

cl_int status_of(cl_event event) {
  return info<cl_int>(clGetEventInfo, event, cl_event_info{CL_EVENT_COMMAND_EXECUTION_STATUS});
}

Ints iota(size_t count) {
  Ints values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

ClTest::ClTest() {
  if (clGetPlatformIDs(1, &platform, nullptr) != CL_SUCCESS ||
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) != CL_SUCCESS) {
    throw std::runtime_error("there is no OpenCL device");
  }
  context = other_context();
  queue = make_queue();
}

ClTest::~ClTest() {
  for (; !releases_.empty(); releases_.pop_back()) releases_.back()();
}

cl_command_queue ClTest::make_queue(cl_command_queue_properties properties) {
  return own(clCreateCommandQueue(context, device, properties, &error), clReleaseCommandQueue);
}

cl_context ClTest::other_context() {
  return own(clCreateContext(nullptr, 1, &device, nullptr, nullptr, &error), clReleaseContext);
}

cl_mem ClTest::make_buffer(const Ints& contents, cl_mem_flags flags) {
  return own(clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, contents.size() * sizeof(cl_int),
                            const_cast<cl_int*>(contents.data()), &error),
             clReleaseMemObject);
}

cl_mem ClTest::sub_buffer(cl_mem buffer, size_t origin, size_t size, cl_mem_flags flags) {
  const cl_buffer_region region{origin, size};
  return own(clCreateSubBuffer(buffer, flags, CL_BUFFER_CREATE_TYPE_REGION, &region, &error),
             clReleaseMemObject);
}

cl_event ClTest::user_event() { return own(clCreateUserEvent(context, &error), clReleaseEvent); }

cl_program ClTest::source_program(const char* source) {
  return own(clCreateProgramWithSource(context, 1, &source, nullptr, &error), clReleaseProgram);
}

cl_program ClTest::sample_program() {
  cl_program program = source_program(kSampleSource);
  EXPECT_CL(
      clBuildProgram(program, 0, nullptr, "-cl-std=CL1.2 -cl-kernel-arg-info", nullptr, nullptr))
      << info_text(clGetProgramBuildInfo, program, device, cl_uint{CL_PROGRAM_BUILD_LOG});
  return program;
}

cl_kernel ClTest::make_kernel(const char* name, cl_program program) {
  return own(clCreateKernel(program ? program : sample_program(), name, &error), clReleaseKernel);
}

cl_kernel ClTest::add_kernel(cl_mem buffer, cl_int amount) {
  cl_kernel kernel = make_kernel("add");
  EXPECT_CL(set_arg(kernel, 0, buffer));
  EXPECT_CL(set_arg(kernel, 1, amount));
  return kernel;
}

cl_event ClTest::fill(cl_command_queue on, cl_mem buffer, cl_int value,
                      const std::vector<cl_event>& waits) {
  cl_event event = nullptr;
  const auto size = info<size_t>(clGetMemObjectInfo, buffer, cl_mem_info{CL_MEM_SIZE});
  error = clEnqueueFillBuffer(on, buffer, &value, sizeof value, 0, size, count_of(waits),
                              list_of(waits), &event);
  return own(event, clReleaseEvent);
}

cl_event ClTest::marker(cl_command_queue on, const std::vector<cl_event>& waits) {
  cl_event event = nullptr;
  error = clEnqueueMarkerWithWaitList(on, count_of(waits), list_of(waits), &event);
  return own(event, clReleaseEvent);
}

cl_event ClTest::barrier(cl_command_queue on, const std::vector<cl_event>& waits) {
  cl_event event = nullptr;
  error = clEnqueueBarrierWithWaitList(on, count_of(waits), list_of(waits), &event);
  return own(event, clReleaseEvent);
}

cl_int ClTest::run(cl_kernel kernel, size_t global, size_t local) {
  return clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &global, local ? &local : nullptr, 0,
                                nullptr, nullptr);
}

Ints ClTest::read(cl_mem buffer) {
  const auto size = info<size_t>(clGetMemObjectInfo, buffer, cl_mem_info{CL_MEM_SIZE});
  Ints values(size / sizeof(cl_int));
  EXPECT_CL(
      clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, values.data(), 0, nullptr, nullptr));
  return values;
}

bool ClTest::has_extension(const std::string& name) const {
  const std::string all = info_text(clGetDeviceInfo, device, cl_uint{CL_DEVICE_EXTENSIONS});
  return (' ' + all + ' ').find(' ' + name + ' ') != std::string::npos;
}

size_t ClTest::alignment() const {
  return info<cl_uint>(clGetDeviceInfo, device, cl_uint{CL_DEVICE_MEM_BASE_ADDR_ALIGN}) / 8;
}

::testing::AssertionResult ClTest::refused(cl_int result, cl_int expected) {
  const bool reported = !driver.take_findings().empty() || Driver::is_real();
  if (result != expected) {
    return ::testing::AssertionFailure() << "the result is " << result << ", not " << expected;
  }
  return reported ? ::testing::AssertionSuccess() : ::testing::AssertionFailure() << "no finding";
}

}  // namespace mockdriver::opencl_test
