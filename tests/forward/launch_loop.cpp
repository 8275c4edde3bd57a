// Prints the microseconds that one launch and its clFinish take: the median of many batches. Run it
// with and without `mockdriver run --real` to see what forwarding costs.

#include <CL/cl.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>

int main() {
  constexpr int kLaunches = 500;
  const char* source = "kernel void count(global int* counter) { *counter += 1; }";
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  if (clGetPlatformIDs(1, &platform, nullptr) != CL_SUCCESS) return 2;
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  clBuildProgram(program, 0, nullptr, "", nullptr, nullptr);
  cl_kernel kernel = clCreateKernel(program, "count", nullptr);
  int count = 0;
  cl_mem counter = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof count, &count, nullptr);
  clSetKernelArg(kernel, 0, sizeof(cl_mem), static_cast<const void*>(&counter));

  std::array<double, 101> batches{};
  for (double& microseconds : batches) {
    const size_t one = 1;
    const auto start = std::chrono::steady_clock::now();
    for (int launch = 0; launch < kLaunches; ++launch) {
      clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, nullptr, 0, nullptr, nullptr);
      clFinish(queue);
    }
    const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
    microseconds = took.count() / kLaunches;
  }
  clEnqueueReadBuffer(queue, counter, CL_TRUE, 0, sizeof count, &count, 0, nullptr, nullptr);
  std::ranges::sort(batches);
  std::printf("%.3f\n", batches[batches.size() / 2]);

  clReleaseMemObject(counter);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return count == kLaunches * static_cast<int>(batches.size()) ? 0 : 1;
}
