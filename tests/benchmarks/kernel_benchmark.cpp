// Times the kernels of benchmark.cl on mockdriver, Oclgrind and PoCL through the OpenCL loader,
// and checks that all give the same results. Then times the loading of any SPIR-V files named.
//
//   kernel_benchmark [MODULE.spv...]
//
// With MOCKDRIVER_CHECKS=all and OCLGRIND_DATA_RACES=1, both also look for races.
//
// Times are the process's CPU time over all its threads, so they do not depend on how many cores
// a runtime uses or on what else the machine is doing.

#include <CL/cl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <random>

#include "mockdriver/kernel/compiler.h"
#include "mockdriver/kernel/launch.h"
#include "mockdriver/os/files.h"

namespace {

namespace kernel = mockdriver::kernel;

struct Workload {
  const char* name;
  cl_uint dimensions;
  std::size_t size;  ///< In each dimension.
};

constexpr std::size_t kItems = 1 << 18;
constexpr std::array<Workload, 5> kWorkloads = {{{"vector_add", 1, kItems},
                                                 {"matrix_multiply", 2, 128},
                                                 {"reduction", 1, kItems / 4},
                                                 {"histogram", 1, kItems},
                                                 {"mandelbrot", 2, 128}}};

struct Result {
  double milliseconds = 0;  ///< 0 when the runtime is missing or failed.
  std::size_t hash = 0;
};
using Results = std::array<Result, kWorkloads.size()>;

/// The best of at least three rounds, in milliseconds.
template <class Action>
double best_time(Action action) {
  const auto now = [] {
    timespec time{};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) / 1e6;
  };
  double best = 1e99;
  const double start = now();
  for (int round = 0; round < 3 || (round < 50 && now() - start < 200); ++round) {
    const double before = now();
    action();
    best = std::min(best, now() - before);
  }
  return best;
}

/// Runs in a process of its own, which ends without releasing anything.
void measure_runtime(Results& results) {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  if (clGetPlatformIDs(1, &platform, nullptr) != CL_SUCCESS) return;
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  const std::string source = mockdriver::os::read_file(BENCHMARK_KERNELS);
  const char* text = source.c_str();
  cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
  if (clBuildProgram(program, 1, &device, "", nullptr, nullptr) != CL_SUCCESS) return;

  // Small whole numbers, whose sums and products are exact in any order.
  std::vector<float> input(2 * kItems);
  std::mt19937 random(1);
  for (float& x : input) x = static_cast<float>(random() % 256);
  cl_mem in =
      clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4 * input.size(), input.data(), nullptr);
  for (std::size_t i = 0; i < kWorkloads.size(); ++i) {
    const Workload& workload = kWorkloads[i];
    std::string output(4 * kItems, '\0');
    cl_mem out =
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, output.size(), output.data(), nullptr);
    cl_kernel entry = clCreateKernel(program, workload.name, nullptr);
    const auto n = static_cast<cl_int>(workload.size);
    clSetKernelArg(entry, 0, sizeof(cl_mem), &out);
    clSetKernelArg(entry, 1, sizeof(cl_mem), &in);
    clSetKernelArg(entry, 2, sizeof n, &n);
    const std::array<std::size_t, 2> global = {workload.size, workload.size};
    const std::array<std::size_t, 2> local = {workload.dimensions == 1 ? 256U : 16U, 16};
    const auto launch = [&] {
      clEnqueueNDRangeKernel(queue, entry, workload.dimensions, nullptr, global.data(),
                             local.data(), 0, nullptr, nullptr);
      clFinish(queue);
    };
    launch();
    clEnqueueReadBuffer(queue, out, CL_TRUE, 0, output.size(), output.data(), 0, nullptr, nullptr);
    results[i] = {best_time(launch), std::hash<std::string>()(output)};
  }
}

Results measure(const char* library) {
  void* const shared =
      mmap(nullptr, sizeof(Results), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) return {};
  auto* const results = new (shared) Results();
  const pid_t child = fork();
  if (child == 0) {
    setenv("OCL_ICD_VENDORS", library, 1);
    measure_runtime(*results);
    _exit(0);
  }
  waitpid(child, nullptr, 0);
  return *results;
}

bool compare_runtimes() {
  const Results ours = measure(BENCHMARK_DRIVER);
  const Results oclgrind = measure(BENCHMARK_OCLGRIND);
  const Results pocl = measure("pocl.icd");
  std::printf("%-16s %14s %12s %9s %16s\n", "kernel", "mockdriver ms", "Oclgrind ms", "PoCL ms",
              "Oclgrind / ours");
  bool agree = true;
  for (std::size_t i = 0; i < kWorkloads.size(); ++i) {
    const bool same = ours[i].milliseconds > 0 && ours[i].hash == oclgrind[i].hash &&
                      ours[i].hash == pocl[i].hash;
    std::printf("%-16s %14.3f %12.1f %9.3f %16.0f%s\n", kWorkloads[i].name, ours[i].milliseconds,
                oclgrind[i].milliseconds, pocl[i].milliseconds,
                oclgrind[i].milliseconds / ours[i].milliseconds,
                same ? "" : "  (a runtime is missing, or results differ)");
    agree &= same;
  }
  return agree;
}

void time_empty_launch() {
  struct NoMemory : mockdriver::core::AddressSpace {
    [[nodiscard]] std::optional<mockdriver::core::Range> allocation_at(
        mockdriver::core::Address /*address*/) const override {
      return std::nullopt;
    }
  };
  constexpr int kLaunches = 100'000;
  const auto program =
      kernel::Program::link(kernel::compile({.text = "kernel void k() {}"}).module);
  const double milliseconds = best_time([&] {
    for (int i = 0; i < kLaunches; ++i) kernel::run(program->kernels()[0], {}, NoMemory());
  });
  std::printf("the executor's share of an empty launch: %.0f ns\n", milliseconds * 1e6 / kLaunches);
}

void time_loading(const char* path) {
  const std::string bytes = mockdriver::os::read_file(path);
  std::size_t kernels = 0;
  const double milliseconds = best_time([&] {
    kernels = kernel::Program::link(kernel::Module::from_spirv(std::as_bytes(std::span(bytes))))
                  ->kernels()
                  .size();
  });
  std::printf("loading %s (%zu KiB, %zu kernels): %.2f ms\n", path, bytes.size() / 1024, kernels,
              milliseconds);
}

}  // namespace

int main(int argc, char** argv) {
  const bool agree = compare_runtimes();
  time_empty_launch();
  for (int i = 1; i < argc; ++i) time_loading(argv[i]);
  return agree ? 0 : 1;
}
