// scale_benchmark WORK COUNT prints the seconds that the work took, how many KiB it added to the
// process's peak memory, and the KiB of the ledger. Each needs a process of its own.

#include <sys/resource.h>

#include <array>
#include <chrono>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "tests/benchmarks/devices.h"

namespace mockdriver::benchmarks {
namespace {

void initialise(std::uint32_t /*count*/) { const LevelZero ze; }

/// Fills with events, waited for a hundred at a time.
void commands(std::uint32_t count) {
  OpenCl cl;
  cl_command_queue queue = cl.queue();
  cl_mem buffer = clCreateBuffer(cl.context, 0, 64, nullptr, nullptr);
  for (std::uint32_t i = 1; i <= count; ++i) {
    cl_event event{};
    check(clEnqueueFillBuffer(queue, buffer, &i, sizeof i, 0, 64, 0, nullptr, &event));
    check(clReleaseEvent(event));
    if (i % 100 == 0) check(clFinish(queue));
  }
}

void live_events(std::uint32_t count) {
  ze_event_pool_handle_t pool = LevelZero().pool(count);
  for (std::uint32_t i = 0; i < count; ++i) LevelZero::event(pool, i);
}

/// Each has been signalled by the host and queried.
void signalled_events(std::uint32_t count) {
  ze_event_pool_handle_t pool = LevelZero().pool(count);
  for (std::uint32_t i = 0; i < count; ++i) {
    ze_event_handle_t event = LevelZero::event(pool, i);
    check(zeEventHostSignal(event));
    check(zeEventQueryStatus(event));
  }
}

/// Each has been signalled by a command of its own, and waited for.
void completed_events(std::uint32_t count) {
  const LevelZero ze;
  ze_event_pool_handle_t pool = ze.pool(count);
  ze_command_list_handle_t list = ze.immediate_list();
  for (std::uint32_t i = 0; i < count; ++i) {
    ze_event_handle_t event = LevelZero::event(pool, i);
    check(zeCommandListAppendBarrier(list, event, 0, nullptr));
    check(zeEventHostSynchronize(event, UINT64_MAX));
  }
}

/// All are pending before the first may start.
void chain(std::uint32_t count) {
  OpenCl cl;
  cl_command_queue queue = cl.queue();
  cl_event start = clCreateUserEvent(cl.context, nullptr);
  check(clEnqueueBarrierWithWaitList(queue, 1, &start, nullptr));
  for (std::uint32_t i = 1; i < count; ++i) {
    check(clEnqueueMarkerWithWaitList(queue, 0, nullptr, nullptr));
  }
  check(clSetUserEventStatus(start, CL_COMPLETE));
  check(clFinish(queue));
}

/// A hundred laps of commands that pass one buffer from queue to queue.
void queues(std::uint32_t count) {
  OpenCl cl;
  cl_mem buffer = clCreateBuffer(cl.context, 0, 64, nullptr, nullptr);
  std::vector<cl_command_queue> all(count);
  for (cl_command_queue& queue : all) queue = cl.queue();
  cl_event last = clCreateUserEvent(cl.context, nullptr);
  check(clSetUserEventStatus(last, CL_COMPLETE));
  for (int lap = 0; lap < 100; ++lap) {
    for (cl_command_queue queue : all) {
      cl_event before = last;
      check(clEnqueueFillBuffer(queue, buffer, &lap, sizeof lap, 0, 64, 1, &before, &last));
      check(clReleaseEvent(before));
    }
  }
  check(clWaitForEvents(1, &last));
}

/// Touches one byte in each of `count` GiB.
void sparse_allocation(std::uint32_t count) {
  const LevelZero ze;
  const ze_relaxed_allocation_limits_exp_desc_t relaxed{
      ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC, nullptr,
      ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE};
  const ze_device_mem_alloc_desc_t desc{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC, &relaxed};
  void* memory = nullptr;
  check(zeMemAllocDevice(ze.context, &desc, std::size_t{count} << 30, 0, ze.device, &memory));
  ze_command_list_handle_t list = ze.immediate_list();
  const char one = 1;
  for (std::size_t i = 0; i < count; ++i) {
    check(zeCommandListAppendMemoryFill(list, static_cast<char*>(memory) + (i << 30), &one, 1, 1,
                                        nullptr, 0, nullptr));
  }
  ze_event_handle_t done = LevelZero::event(ze.pool(1));
  check(zeCommandListAppendBarrier(list, done, 0, nullptr));
  check(zeEventHostSynchronize(done, UINT64_MAX));
}

/// All are open at once.
void maps(std::uint32_t count) {
  OpenCl cl;
  cl_command_queue queue = cl.queue();
  cl_mem buffer = clCreateBuffer(cl.context, 0, std::size_t{4} * count, nullptr, nullptr);
  std::vector<void*> pointers(count);
  for (std::size_t i = 0; i < count; ++i) {
    pointers[i] = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 4 * i, 4, 0, nullptr,
                                     nullptr, &cl.error);
    check(cl.error);
  }
  for (void* pointer : pointers)
    check(clEnqueueUnmapMemObject(queue, buffer, pointer, 0, nullptr, nullptr));
}

/// Many small writes, and as many reads of all that they wrote. The copies themselves are
/// quadratic, so each byte is as little as can be.
void scatter_then_read(std::uint32_t count) {
  OpenCl cl;
  cl_command_queue queue = cl.queue();
  cl_mem from = clCreateBuffer(cl.context, 0, count, nullptr, nullptr);
  cl_mem to = clCreateBuffer(cl.context, 0, count, nullptr, nullptr);
  for (std::size_t i = 0; i < count; ++i)
    check(clEnqueueFillBuffer(queue, from, &i, 1, i, 1, 0, nullptr, nullptr));
  for (std::size_t i = 0; i < count; ++i)
    check(clEnqueueCopyBuffer(queue, from, to, 0, 0, count, 0, nullptr, nullptr));
}

/// A column of a matrix with rows of 16 bytes, read by a kernel and by a rectangular copy.
void strided_read(std::uint32_t count) {
  OpenCl cl;
  cl_command_queue queue = cl.queue();
  cl_kernel kernel = cl.kernel(
      "kernel void k(global int* to, global int* from) { to[get_global_id(0)] = from[4 * "
      "get_global_id(0)]; }");
  const std::array buffers = {
      clCreateBuffer(cl.context, 0, std::size_t{4} * count, nullptr, nullptr),
      clCreateBuffer(cl.context, 0, std::size_t{16} * count, nullptr, nullptr)};
  for (cl_uint i = 0; i < buffers.size(); ++i)
    check(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers.at(i)));
  const std::array<std::size_t, 3> origin = {};
  const std::array<std::size_t, 3> column = {4, count, 1};
  for (int round = 0; round < 3; ++round) {
    check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &column[1], nullptr, 0, nullptr,
                                 nullptr));
    check(clEnqueueCopyBufferRect(queue, buffers[1], buffers[0], origin.data(), origin.data(),
                                  column.data(), 16, 0, 4, 0, 0, nullptr, nullptr));
  }
  check(clFinish(queue));
}

/// Of 64 bytes, each filled.
void live_allocations(std::uint32_t count) {
  const LevelZero ze;
  const ze_device_mem_alloc_desc_t desc{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  ze_command_list_handle_t list = ze.immediate_list();
  for (std::uint32_t i = 1; i <= count; ++i) {
    void* memory = nullptr;
    check(zeMemAllocDevice(ze.context, &desc, 64, 0, ze.device, &memory));
    check(zeCommandListAppendMemoryFill(list, memory, &i, sizeof i, 64, nullptr, 0, nullptr));
  }
}

/// Calls `action` with a stack that depends on `path`.
template <typename Action>
[[gnu::noinline]] void along(std::uint32_t path, const Action& action) {
  [[maybe_unused]] static volatile int after = 0;
  if (path <= 1) {
    action();
  } else if (path % 2 == 0) {
    along(path / 2, action);
    after = 1;
  } else {
    along(path / 2, action);
    after = 2;
  }
}

/// Each is a finding with a stack of its own.
void distinct_findings(std::uint32_t count) {
  const LevelZero ze;
  for (std::uint32_t i = 1; i <= count; ++i) along(i, [&] { zeEventHostSignal(nullptr); });
}

long peak_kib() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

std::uintmax_t ledger_kib() {
  const char* folder = std::getenv("MOCKDRIVER_LEDGER_DIR");
  std::uintmax_t bytes = 0;
  if (!folder) return 0;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    if (file.path().extension() == ".ledger") bytes += file.file_size();
  }
  return bytes / 1024;
}

}  // namespace
}  // namespace mockdriver::benchmarks

int main(int argc, char** argv) {
  using namespace mockdriver::benchmarks;
  const std::map<std::string, void (*)(std::uint32_t)> works = {
      {"initialise", initialise},
      {"commands", commands},
      {"live-events", live_events},
      {"signalled-events", signalled_events},
      {"completed-events", completed_events},
      {"chain", chain},
      {"queues", queues},
      {"sparse-allocation", sparse_allocation},
      {"maps", maps},
      {"scatter-then-read", scatter_then_read},
      {"strided-read", strided_read},
      {"live-allocations", live_allocations},
      {"distinct-findings", distinct_findings}};
  if (argc != 3 || !works.contains(argv[1])) {
    std::fputs("usage: scale_benchmark WORK COUNT, where WORK is one of:\n", stderr);
    for (const auto& [name, work] : works) std::fprintf(stderr, "  %s\n", name.c_str());
    return 2;
  }
  const long kib_before = peak_kib();
  const auto start = std::chrono::steady_clock::now();
  works.at(argv[1])(static_cast<std::uint32_t>(std::stoul(argv[2])));
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  std::printf("%.3f %ld %ju\n", taken.count(), peak_kib() - kib_before, ledger_kib());
  // With no exit(), what it left behind is not reported as a million leaks.
  std::fflush(stdout);
  std::_Exit(0);
}
