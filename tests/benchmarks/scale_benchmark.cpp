// scale_benchmark WORK COUNT prints the seconds that the work took, how many KiB it added to the
// process's peak memory, and the KiB of the ledger. Each needs a process of its own.

#include <sys/resource.h>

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
      {"sparse-allocation", sparse_allocation}};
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
