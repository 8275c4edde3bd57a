// The cost of single calls, on whichever driver the loaders find. tests/benchmarks/run runs it once
// for each driver.

#include <benchmark/benchmark.h>

#include "tests/benchmarks/devices.h"

namespace mockdriver::benchmarks {
namespace {

/// Lists are reset, and immediate ones waited for, after this many commands.
constexpr int kBatch = 64;

void ze_event_query(benchmark::State& state) {
  ze_event_handle_t event = LevelZero::event(LevelZero().pool(1));
  check(zeEventHostSignal(event));
  for ([[maybe_unused]] auto step : state) check(zeEventQueryStatus(event));
}

void ze_event_create_and_destroy(benchmark::State& state) {
  ze_event_pool_handle_t pool = LevelZero().pool(1);
  for ([[maybe_unused]] auto step : state) check(zeEventDestroy(LevelZero::event(pool)));
}

void ze_append_barrier(benchmark::State& state) {
  ze_command_list_handle_t list = LevelZero().list();
  while (state.KeepRunningBatch(kBatch)) {
    for (int i = 0; i < kBatch; ++i) check(zeCommandListAppendBarrier(list, nullptr, 0, nullptr));
    check(zeCommandListReset(list));
  }
}

void ze_append_and_run_barrier(benchmark::State& state) {
  const LevelZero ze;
  ze_command_list_handle_t list = ze.immediate_list();
  ze_event_handle_t last = LevelZero::event(ze.pool(1));
  while (state.KeepRunningBatch(kBatch)) {
    for (int i = 1; i <= kBatch; ++i) {
      check(zeCommandListAppendBarrier(list, i == kBatch ? last : nullptr, 0, nullptr));
    }
    check(zeEventHostSynchronize(last, UINT64_MAX));
    check(zeEventHostReset(last));
  }
}

void cl_marker_and_finish(benchmark::State& state) {
  cl_command_queue queue = OpenCl().queue();
  for ([[maybe_unused]] auto step : state) {
    check(clEnqueueMarkerWithWaitList(queue, 0, nullptr, nullptr));
    check(clFinish(queue));
  }
}

void cl_kernel_and_finish(benchmark::State& state) {
  OpenCl cl;
  cl_command_queue queue = cl.queue();
  cl_kernel kernel = cl.kernel("kernel void k() {}");
  const auto launch = [&] {
    const size_t one = 1;
    check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, nullptr, 0, nullptr, nullptr));
    check(clFinish(queue));
  };
  launch();  // Some drivers compile at the first launch.
  for ([[maybe_unused]] auto step : state) launch();
}

BENCHMARK(ze_event_query)->UseRealTime();
BENCHMARK(ze_event_create_and_destroy)->UseRealTime();
BENCHMARK(ze_append_barrier)->UseRealTime();
BENCHMARK(ze_append_and_run_barrier)->UseRealTime();
BENCHMARK(cl_marker_and_finish)->UseRealTime();
BENCHMARK(cl_kernel_and_finish)->UseRealTime();

}  // namespace
}  // namespace mockdriver::benchmarks

BENCHMARK_MAIN();
