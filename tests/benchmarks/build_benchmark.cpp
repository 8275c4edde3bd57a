// Times clBuildProgram on mockdriver and PoCL, with their caches off, for files that
// source_recorder.cpp has saved.
//
//   build_benchmark FILE...
//
// PoCL leaves its code generation to a kernel's first launch, and that is not counted.

#include <CL/cl.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <span>
#include <string>

#include "mockdriver/os/files.h"
#include "tests/benchmarks/own_process.h"

namespace benchmarks {
namespace {

/// 0 if the build fails.
double build_time(const char* library, const std::string& file) {
  return on_runtime(library, [&] {
    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
    clGetPlatformIDs(1, &platform, nullptr);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    const auto build = [&](const char* source, const std::string& options) {
      cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
      return clBuildProgram(program, 1, &device, options.c_str(), nullptr, nullptr) == CL_SUCCESS;
    };
    // What a process pays once does not count.
    bool built = build("kernel void k() {}", "");
    const std::size_t line_end = file.find('\n');
    const double time = milliseconds_of(
        [&] { built &= build(&file[line_end + 1], file.substr(0, line_end) + " -w"); });
    return built ? time : 0;
  });
}

}  // namespace
}  // namespace benchmarks

int main(int argc, char** argv) {
  setenv("MOCKDRIVER_CACHE_DIR", "", 1);
  setenv("POCL_KERNEL_CACHE", "0", 1);
  double logarithms = 0;
  double worst = 0;
  int count = 0;
  for (const char* const path : std::span(argv + 1, argv + argc)) {
    const std::string file = mockdriver::os::read_file(path);
    const double ours = benchmarks::build_time(BENCHMARK_DRIVER, file);
    const double pocl = benchmarks::build_time("pocl.icd", file);
    std::printf("%8.0f ms, on PoCL %8.0f ms, ratio %5.2f  %s\n", ours, pocl, ours / pocl, path);
    std::fflush(stdout);
    if (ours == 0 || pocl == 0) continue;
    logarithms += std::log(ours / pocl);
    worst = std::max(worst, ours / pocl);
    ++count;
  }
  std::printf("%d of %d built on both; geometric mean %.2f, worst %.2f\n", count, argc - 1,
              std::exp(logarithms / count), worst);
}
