// Times the kernels of benchmark.cl on mockdriver and PoCL through the OpenCL loader, and checks
// that both give the same results. Then measures the memory that mockdriver needs for a large
// launch, and times the loading of any SPIR-V files named.
//
//   kernel_benchmark [--oclgrind] [KERNEL...] [MODULE.spv...]
//
// With MOCKDRIVER_CHECKS=all, OCLGRIND_DATA_RACES=1 and OCLGRIND_UNINITIALIZED=1, mockdriver and
// Oclgrind make all their checks.

#include <CL/cl.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <random>

#include "mockdriver/kernel/program.h"
#include "mockdriver/os/files.h"
#include "tests/benchmarks/own_process.h"

namespace benchmarks {
namespace {

struct Workload {
  std::string_view name;
  cl_uint dimensions;
  std::size_t size;  ///< In each dimension.
  /// Of global memory, for each work-item; 0 if it computes too much to run on large data.
  std::size_t touched_bytes = 0;
  bool is_exact = true;  ///< Or else its results are floats that differ in their last bits.
  /// What mockdriver runs in its place, from DPC++'s module. Debian's PoCL takes no SPIR-V.
  const char* sycl_name = nullptr;
};

constexpr std::size_t kItems = 1 << 20;
constexpr auto kWorkloads =
    std::to_array<Workload>({{"vector_add", 1, kItems, 12},
                             {"byte_blur", 1, kItems, 2},
                             {"stencil", 2, 1024},
                             {"transpose", 2, 1024},
                             {"gather", 1, kItems / 4},
                             {"scatter", 1, kItems, 8},
                             {"sparse_product", 1, kItems / 8},
                             {"matrix_multiply", 2, 256},
                             {"reduction", 1, kItems / 4, 4},
                             {"scan", 1, kItems / 4},
                             {"bitonic_sort", 1, kItems / 16},
                             {"histogram", 1, kItems, 4},
                             {"mandelbrot", 2, 256},
                             {"collatz", 1, kItems / 16},
                             {"common_divisor", 1, kItems / 8},
                             {"trial_division", 1, kItems / 16},
                             {"private_sort", 1, kItems / 32},
                             {"private_table", 1, kItems / 32},
                             {"n_body", 1, 2048, 0, false},
                             {"math_functions", 1, kItems / 8, 0, false},
                             {"image_blur", 2, 256, 0, false},
                             {"reduction", 1, kItems / 4, 0, true, "_ZTS13SyclReduction"},
                             {"stencil", 2, 1024, 0, true, "_ZTS11SyclStencil"}});

struct Result {
  double milliseconds = 0;  ///< 0 when the runtime is missing or failed.
  std::size_t hash = 0;
  double sum = 0;
};

/// The median of the rounds that fit in a fifth of a second, in milliseconds of wall time.
template <class Action>
double median_time(Action action) {
  std::vector<double> times;
  double total = 0;
  while (total < 200) total += times.emplace_back(milliseconds_of(action));
  std::ranges::sort(times);
  return times[times.size() / 2];
}

/// A workload with buffers for `items` work-items. It is for a process that ends without releasing
/// anything.
class Launcher {
 public:
  Launcher(const Workload& workload, std::size_t items)
      : workload_(workload), input_(2 * items), output_(items) {
    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
    if (clGetPlatformIDs(1, &platform, nullptr) != CL_SUCCESS) _exit(1);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
    context_ = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue_ = clCreateCommandQueue(context_, device, 0, nullptr);
    cl_program program = new_program();
    if (clBuildProgram(program, 1, &device, "", nullptr, nullptr) != CL_SUCCESS) _exit(1);

    // Small whole numbers, whose sums and products are exact in any order.
    std::mt19937 random(1);
    for (float& x : input_) x = static_cast<float>(random() % 256);
    cl_mem in = new_input();
    out_ = clCreateBuffer(context_, CL_MEM_COPY_HOST_PTR, 4 * items, output_.data(), nullptr);
    kernel_ = clCreateKernel(
        program, workload.sycl_name ? workload.sycl_name : workload.name.data(), nullptr);
    const auto n = static_cast<cl_int>(workload.size);
    clSetKernelArg(kernel_, 0, sizeof(cl_mem), &out_);
    clSetKernelArg(kernel_, 1, sizeof(cl_mem), &in);
    clSetKernelArg(kernel_, 2, sizeof n, &n);
  }

  void launch() const {
    const std::array<std::size_t, 2> global = {workload_.size, workload_.size};
    const std::array<std::size_t, 2> local = {workload_.dimensions == 1 ? 256U : 16U, 16};
    if (clEnqueueNDRangeKernel(queue_, kernel_, workload_.dimensions, nullptr, global.data(),
                               local.data(), 0, nullptr, nullptr) != CL_SUCCESS) {
      _exit(1);
    }
    clFinish(queue_);
  }

  Result read_output() {
    const std::size_t bytes = 4 * output_.size();
    clEnqueueReadBuffer(queue_, out_, CL_TRUE, 0, bytes, output_.data(), 0, nullptr, nullptr);
    Result result{.hash = std::hash<std::string_view>()(
                      {reinterpret_cast<const char*>(output_.data()), bytes})};
    for (const float x : output_) result.sum += x;
    return result;
  }

 private:
  [[nodiscard]] cl_program new_program() const {
    if (workload_.sycl_name) {
      const std::string module = mockdriver::os::read_file(BENCHMARK_SYCL_MODULE);
      return clCreateProgramWithIL(context_, module.data(), module.size(), nullptr);
    }
    const std::string source = mockdriver::os::read_file(BENCHMARK_KERNELS);
    const char* text = source.c_str();
    return clCreateProgramWithSource(context_, 1, &text, nullptr, nullptr);
  }

  cl_mem new_input() {
    if (!workload_.name.starts_with("image_")) {
      return clCreateBuffer(context_, CL_MEM_COPY_HOST_PTR, 4 * input_.size(), input_.data(),
                            nullptr);
    }
    const cl_image_format format{CL_RGBA, CL_UNORM_INT8};
    const cl_image_desc size{CL_MEM_OBJECT_IMAGE2D, workload_.size, workload_.size};
    return clCreateImage(context_, CL_MEM_COPY_HOST_PTR, &format, &size, input_.data(), nullptr);
  }

  Workload workload_;
  std::vector<float> input_;
  std::vector<float> output_;
  cl_context context_ = nullptr;
  cl_command_queue queue_ = nullptr;
  cl_kernel kernel_ = nullptr;
  cl_mem out_ = nullptr;
};

Result measure(const char* library, Workload workload) {
  if (std::string_view(library) != BENCHMARK_DRIVER) workload.sycl_name = nullptr;
  return on_runtime(library, [&] {
    Launcher launcher(workload, kItems);
    const double first = milliseconds_of([&] { launcher.launch(); });
    Result result = launcher.read_output();
    const bool is_slow = std::string_view(library) == BENCHMARK_OCLGRIND;
    result.milliseconds = is_slow ? first : median_time([&] { launcher.launch(); });
    return result;
  });
}

/// In some processes, PoCL's threads share one core for a long time.
Result best_of_three(const char* library, const Workload& workload) {
  return std::ranges::min(
      {measure(library, workload), measure(library, workload), measure(library, workload)}, {},
      &Result::milliseconds);
}

bool agree(const Workload& workload, const Result& ours, const Result& theirs) {
  return ours.milliseconds > 0 && theirs.milliseconds > 0 &&
         (workload.is_exact ? ours.hash == theirs.hash
                            : std::fabs(ours.sum - theirs.sum) <= 1e-5 * theirs.sum);
}

bool compare_runtimes(const std::vector<Workload>& workloads, bool with_oclgrind) {
  std::printf("| kernel | mockdriver | PoCL | ratio |%s\n",
              with_oclgrind ? " Oclgrind / mockdriver |" : "");
  bool all_agree = true;
  double logarithms = 0;
  for (const Workload& workload : workloads) {
    const Result ours = best_of_three(BENCHMARK_DRIVER, workload);
    const Result pocl = best_of_three("pocl.icd", workload);
    bool same = agree(workload, ours, pocl);
    const double ratio = ours.milliseconds / pocl.milliseconds;
    logarithms += std::log(ratio);
    std::printf("| `%s`%s | %.2f ms | %.2f ms | %.1f |", std::string(workload.name).c_str(),
                workload.sycl_name ? ", from DPC++" : "", ours.milliseconds, pocl.milliseconds,
                ratio);
    if (with_oclgrind) {
      const Result oclgrind = measure(BENCHMARK_OCLGRIND, workload);
      same &= agree(workload, ours, oclgrind);
      std::printf(" %.0f |", oclgrind.milliseconds / ours.milliseconds);
    }
    std::printf("%s\n", same ? "" : "  (a runtime is missing, or results differ)");
    std::fflush(stdout);
    all_agree &= same;
  }
  std::printf("geometric mean of the ratios: %.2f\n",
              std::exp(logarithms / static_cast<double>(workloads.size())));
  return all_agree;
}

void measure_memory(const std::vector<Workload>& workloads) {
  for (Workload workload : workloads) {
    if (workload.touched_bytes == 0) continue;
    workload.size = 8 * kItems;
    std::fflush(stdout);
    const double rise = on_runtime(BENCHMARK_DRIVER, [&] {
      const Launcher launcher(workload, workload.size);
      const double before = peak_bytes();
      launcher.launch();
      return peak_bytes() - before;
    });
    const auto touched = static_cast<double>(workload.touched_bytes * workload.size);
    std::printf("%s: the peak rises by %.2f times the %.0f MiB that it touches\n",
                std::string(workload.name).c_str(), rise / touched, touched / (1 << 20));
  }
}

void time_loading(const char* path) {
  namespace kernel = mockdriver::kernel;
  const std::string bytes = mockdriver::os::read_file(path);
  std::size_t kernels = 0;
  const double milliseconds = median_time([&] {
    kernels = kernel::Program::link(kernel::Module::from_spirv(std::as_bytes(std::span(bytes))))
                  ->kernels()
                  .size();
  });
  std::printf("loading %s (%zu KiB, %zu kernels): %.2f ms\n", path, bytes.size() / 1024, kernels,
              milliseconds);
}

}  // namespace
}  // namespace benchmarks

int main(int argc, char** argv) {
  using namespace benchmarks;
  const std::vector<std::string_view> arguments(argv + 1, argv + argc);
  const auto is_named = [&](std::string_view name) {
    return std::ranges::count(arguments, name) != 0;
  };
  const bool names_some = std::ranges::any_of(kWorkloads, is_named, &Workload::name);
  std::vector<Workload> workloads;
  std::ranges::copy_if(kWorkloads, std::back_inserter(workloads), [&](const Workload& each) {
    return (!names_some || is_named(each.name)) &&
           (!each.sycl_name || std::filesystem::exists(BENCHMARK_SYCL_MODULE));
  });
  const bool all_agree = compare_runtimes(workloads, is_named("--oclgrind"));
  if (!names_some) measure_memory(workloads);
  for (const std::string_view argument : arguments) {
    if (argument.ends_with(".spv")) time_loading(std::string(argument).c_str());
  }
  return all_agree ? 0 : 1;
}
