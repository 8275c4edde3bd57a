// Times the kernels of benchmark.cl on mockdriver, Oclgrind and PoCL through the OpenCL loader,
// and checks that all give the same results. Then measures the memory that mockdriver needs for a
// large launch, and times the loading of any SPIR-V files named.
//
//   kernel_benchmark [MODULE.spv...]
//
// With MOCKDRIVER_CHECKS=all, OCLGRIND_DATA_RACES=1 and OCLGRIND_UNINITIALIZED=1, both make all
// their checks.
//
// Times are the process's CPU time over all its threads, so they do not depend on how many cores
// a runtime uses or on what else the machine is doing.

#include <CL/cl.h>
#include <sys/mman.h>
#include <sys/resource.h>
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
  /// Of global memory, for each work-item; 0 if it computes too much to run on large data.
  std::size_t touched_bytes = 0;
};

constexpr std::size_t kItems = 1 << 18;
constexpr auto kWorkloads = std::to_array<Workload>({{"vector_add", 1, kItems, 12},
                                                     {"matrix_multiply", 2, 128},
                                                     {"reduction", 1, kItems / 4, 4},
                                                     {"histogram", 1, kItems, 4},
                                                     {"mandelbrot", 2, 128},
                                                     {"byte_blur", 1, kItems, 2},
                                                     {"scatter", 1, kItems, 8}});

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

/// A workload with buffers for `items` work-items. It is for a process that ends without releasing
/// anything.
class Launcher {
 public:
  Launcher(const Workload& workload, std::size_t items)
      : workload_(workload), input_(2 * items), output_(4 * items, '\0') {
    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
    if (clGetPlatformIDs(1, &platform, nullptr) != CL_SUCCESS) _exit(1);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue_ = clCreateCommandQueue(context, device, 0, nullptr);
    const std::string source = mockdriver::os::read_file(BENCHMARK_KERNELS);
    const char* text = source.c_str();
    cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
    if (clBuildProgram(program, 1, &device, "", nullptr, nullptr) != CL_SUCCESS) _exit(1);

    // Small whole numbers, whose sums and products are exact in any order.
    std::mt19937 random(1);
    for (float& x : input_) x = static_cast<float>(random() % 256);
    cl_mem in =
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4 * input_.size(), input_.data(), nullptr);
    out_ = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, output_.size(), output_.data(), nullptr);
    kernel_ = clCreateKernel(program, workload.name, nullptr);
    const auto n = static_cast<cl_int>(workload.size);
    clSetKernelArg(kernel_, 0, sizeof(cl_mem), &out_);
    clSetKernelArg(kernel_, 1, sizeof(cl_mem), &in);
    clSetKernelArg(kernel_, 2, sizeof n, &n);
  }

  void launch() const {
    const std::array<std::size_t, 2> global = {workload_.size, workload_.size};
    const std::array<std::size_t, 2> local = {workload_.dimensions == 1 ? 256U : 16U, 16};
    clEnqueueNDRangeKernel(queue_, kernel_, workload_.dimensions, nullptr, global.data(),
                           local.data(), 0, nullptr, nullptr);
    clFinish(queue_);
  }

  std::size_t hash_of_output() {
    clEnqueueReadBuffer(queue_, out_, CL_TRUE, 0, output_.size(), output_.data(), 0, nullptr,
                        nullptr);
    return std::hash<std::string>()(output_);
  }

 private:
  Workload workload_;
  std::vector<float> input_;
  std::string output_;
  cl_command_queue queue_ = nullptr;
  cl_kernel kernel_ = nullptr;
  cl_mem out_ = nullptr;
};

/// What `action` returns in a process that has `library` as its only runtime.
template <class Action>
auto on_runtime(const char* library, Action action) {
  using Value = decltype(action());
  void* const shared =
      mmap(nullptr, sizeof(Value), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) return Value();
  auto* const value = new (shared) Value();
  const pid_t child = fork();
  if (child == 0) {
    setenv("OCL_ICD_VENDORS", library, 1);
    *value = action();
    _exit(0);
  }
  waitpid(child, nullptr, 0);
  return *value;
}

Results measure(const char* library) {
  return on_runtime(library, [] {
    Results results;
    std::ranges::transform(kWorkloads, results.begin(), [](const Workload& workload) {
      Launcher launcher(workload, kItems);
      launcher.launch();
      const std::size_t hash = launcher.hash_of_output();
      return Result{best_time([&] { launcher.launch(); }), hash};
    });
    return results;
  });
}

void measure_memory() {
  const auto peak_bytes = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return 1024.0 * static_cast<double>(usage.ru_maxrss);
  };
  std::printf("%-16s %14s %24s\n", "kernel", "touched MiB", "rise in peak / touched");
  for (Workload workload : kWorkloads) {
    if (workload.touched_bytes == 0) continue;
    workload.size = 32 * kItems;
    const double rise = on_runtime(BENCHMARK_DRIVER, [&] {
      const Launcher launcher(workload, workload.size);
      const double before = peak_bytes();
      launcher.launch();
      return peak_bytes() - before;
    });
    const auto touched = static_cast<double>(workload.touched_bytes * workload.size);
    std::printf("%-16s %14.0f %24.2f\n", workload.name, touched / (1 << 20), rise / touched);
  }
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
  measure_memory();
  time_empty_launch();
  for (int i = 1; i < argc; ++i) time_loading(argv[i]);
  return agree ? 0 : 1;
}
