// The timestamps of events and devices.

#include "tests/level_zero/session.h"

namespace mockdriver::level_zero_test {
namespace {

using Timestamps = LevelZeroTest;

constexpr std::uint64_t kTick = 52;

TEST_F(Timestamps, ComeFromTheVirtualClock) {
  driver.set_timing("timed");
  driver.add_rules("[[rule]]\ncommand = 'fill'\ntakes = '52us'");
  auto* list = make_in_order();
  for (auto* event : {make_event(ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP),
                      make_counter_event(ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP)}) {
    std::uint64_t host = 0, before = 0, after = 0;
    ze_kernel_timestamp_result_t on_host{}, on_device{};
    EXPECT_OK(zeDeviceGetGlobalTimestamps(device, &host, &before));
    fill(list, make_ints(), 1, event);
    EXPECT_EQ(zeEventQueryKernelTimestamp(event, &on_host), ZE_RESULT_NOT_READY);
    EXPECT_OK(zeCommandListAppendWriteGlobalTimestamp(list, &after, nullptr, 0, nullptr));
    EXPECT_OK(zeCommandListAppendQueryKernelTimestamps(list, 1, &event, &on_device, nullptr,
                                                       nullptr, 0, nullptr));
    finish(list);
    EXPECT_OK(zeEventQueryKernelTimestamp(event, &on_host));
    EXPECT_EQ(on_host.global.kernelEnd - on_host.global.kernelStart, 52'000 / kTick);
    EXPECT_LE(before, on_host.global.kernelStart);
    EXPECT_LE(on_host.global.kernelEnd, after);
    EXPECT_EQ(on_device.context.kernelEnd, on_host.context.kernelEnd);
  }
}

TEST_F(Timestamps, AgreeWithTheProgramsClock) {
  const auto now = [] {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC_RAW, &time);
    return static_cast<std::uint64_t>(time.tv_sec * 1'000'000'000 + time.tv_nsec);
  };
  std::array<std::uint64_t, 2> host{};
  std::array<std::uint64_t, 2> ticks{};
  for (std::size_t i = 0; i < host.size(); ++i) {
    const std::uint64_t before = now();
    EXPECT_OK(zeDeviceGetGlobalTimestamps(device, &host.at(i), &ticks.at(i)));
    EXPECT_GE(host.at(i), before);
  }
  EXPECT_NEAR(static_cast<double>((ticks[1] - ticks[0]) * kTick),
              static_cast<double>(host[1] - host[0]), kTick);
}

TEST_F(Timestamps, MappedOnesAreOnTheHostsClock) {
  driver.set_timing("timed");
  driver.add_rules("[[rule]]\ncommand = 'fill'\ntakes = '52us'");
  ze_event_query_kernel_timestamps_ext_properties_t offered{
      ZE_STRUCTURE_TYPE_EVENT_QUERY_KERNEL_TIMESTAMPS_EXT_PROPERTIES};
  ze_device_properties_t properties{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, &offered};
  EXPECT_OK(zeDeviceGetProperties(device, &properties));
  EXPECT_TRUE(offered.flags & ZE_EVENT_QUERY_KERNEL_TIMESTAMPS_EXT_FLAG_SYNCHRONIZED);

  const auto query = NEWER(zeEventQueryKernelTimestampsExt);
  auto* list = make_in_order();
  auto* mapped = make_event(ZE_EVENT_POOL_FLAG_KERNEL_MAPPED_TIMESTAMP);
  auto* unmapped = make_event(ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
  ze_kernel_timestamp_result_t ticks{};
  ze_synchronized_timestamp_result_ext_t times{};
  ze_event_query_kernel_timestamps_results_ext_properties_t results{
      ZE_STRUCTURE_TYPE_EVENT_QUERY_KERNEL_TIMESTAMPS_RESULTS_EXT_PROPERTIES, nullptr, &ticks,
      &times};
  std::uint32_t count = 0;
  std::uint64_t before = 0, after = 0, on_device = 0;
  EXPECT_OK(query(mapped, device, &count, nullptr));
  EXPECT_EQ(count, 1U);
  fill(list, make_ints(), 1, unmapped);
  finish(list);
  EXPECT_OK(zeDeviceGetGlobalTimestamps(device, &before, &on_device));
  fill(list, make_ints(), 1, mapped);
  EXPECT_EQ(query(mapped, device, &count, &results), ZE_RESULT_NOT_READY);
  EXPECT_EQ(times.global.kernelEnd, 0U);
  finish(list);
  EXPECT_OK(zeDeviceGetGlobalTimestamps(device, &after, &on_device));
  EXPECT_OK(query(mapped, device, &count, &results));
  EXPECT_LE(before, times.global.kernelStart);
  EXPECT_LE(times.global.kernelEnd, after);
  EXPECT_EQ(times.context.kernelEnd - times.context.kernelStart, 52'000U);
  EXPECT_EQ(ticks.global.kernelEnd - ticks.global.kernelStart, 52'000 / kTick);

  EXPECT_INVALID(query(unmapped, device, &count, &results), INVALID_SYNCHRONIZATION_OBJECT,
                 "not created for mapped timestamps");
  results.pSynchronizedTimestampsBuffer = nullptr;
  EXPECT_OK(query(unmapped, device, &count, &results));
}

TEST_F(Timestamps, ThoseOfKernelsWrapAtTheirValidBits) {
  driver.set_timing("timed");
  driver.add_rules("[[rule]]\ncommand = 'fill'\ntakes = '300s'");
  auto* event = make_event(ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
  fill(make_immediate(0, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS), make_ints(), 1, event);
  ze_kernel_timestamp_result_t result{};
  EXPECT_OK(zeEventQueryKernelTimestamp(event, &result));
  EXPECT_NEAR(static_cast<double>(result.global.kernelEnd - result.global.kernelStart),
              static_cast<double>(300'000'000'000 / kTick % (1ULL << 32U)), 1);
}

}  // namespace
}  // namespace mockdriver::level_zero_test
