// Level Zero forwarding, in front of whichever driver MOCKDRIVER_REAL names.

#include <gmock/gmock.h>
#include <level_zero/ze_api.h>

#include <array>
#include <chrono>
#include <functional>

#include "mockdriver/testing/testing.h"

#define EXPECT_ZE(call) EXPECT_EQ(call, ZE_RESULT_SUCCESS)

namespace mockdriver::forward {
namespace {

class ForwardedLevelZero : public testing::DriverTest {
 protected:
  static constexpr std::uint64_t kNoLimit = UINT64_MAX;

  void SetUp() override {
    ASSERT_TRUE(testing::Driver::is_real()) << "set MOCKDRIVER_REAL";
    ASSERT_EQ(zeInit(0), ZE_RESULT_SUCCESS);
    std::uint32_t one = 1;
    ze_driver_handle_t real = nullptr;
    EXPECT_ZE(zeDriverGet(&one, &real));
    EXPECT_ZE(zeDeviceGet(real, &one, &device));
    const ze_context_desc_t context_desc{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    EXPECT_ZE(zeContextCreate(real, &context_desc, &context));
    const ze_event_pool_desc_t pool_desc{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr,
                                         ZE_EVENT_POOL_FLAG_HOST_VISIBLE, 4};
    EXPECT_ZE(zeEventPoolCreate(context, &pool_desc, 0, nullptr, &pool));
    for (std::uint32_t index = 0; index < events.size(); ++index) {
      const ze_event_desc_t desc{ZE_STRUCTURE_TYPE_EVENT_DESC, nullptr, index};
      EXPECT_ZE(zeEventCreate(pool, &desc, &events.at(index)));
    }
    EXPECT_ZE(zeCommandQueueCreate(context, device, &queue_desc, &queue));
    EXPECT_ZE(zeCommandListCreateImmediate(context, device, &queue_desc, &immediate));
    const ze_command_list_desc_t list_desc{ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC};
    EXPECT_ZE(zeCommandListCreate(context, device, &list_desc, &list));
  }
  void TearDown() override {
    zeCommandQueueSynchronize(queue, kNoLimit);
    zeCommandListDestroy(list);
    zeCommandListDestroy(immediate);
    zeCommandQueueDestroy(queue);
    for (ze_event_handle_t event : events) zeEventDestroy(event);
    zeEventPoolDestroy(pool);
    zeContextDestroy(context);
  }

  /// New memory, which a command on `target` fills with sevens.
  int* fill(ze_command_list_handle_t target, ze_event_handle_t signal) {
    const ze_host_mem_alloc_desc_t desc{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    void* memory = nullptr;
    EXPECT_ZE(zeMemAllocHost(context, &desc, sizeof(int), 4, &memory));
    *static_cast<int*>(memory) = 0;
    const int seven = 7;
    EXPECT_ZE(zeCommandListAppendMemoryFill(target, memory, &seven, 4, 4, signal, 0, nullptr));
    return static_cast<int*>(memory);
  }
  void execute(ze_fence_handle_t fence = nullptr) {
    EXPECT_ZE(zeCommandListClose(list));
    EXPECT_ZE(zeCommandQueueExecuteCommandLists(queue, 1, &list, fence));
  }
  auto only(const char* kind, const char* text) {
    return ::testing::ElementsAre(testing::IsFinding(kind, text));
  }

  ze_command_queue_desc_t queue_desc{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                     .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
  ze_device_handle_t device = nullptr;
  ze_context_handle_t context = nullptr;
  ze_event_pool_handle_t pool = nullptr;
  std::array<ze_event_handle_t, 3> events{};
  ze_command_queue_handle_t queue = nullptr;
  ze_command_list_handle_t immediate = nullptr;
  ze_command_list_handle_t list = nullptr;
};

TEST_F(ForwardedLevelZero, RunsWorkAndCountsItsCallsAndObjects) {
  int* const value = fill(immediate, events[0]);
  EXPECT_ZE(zeEventHostSynchronize(events[0], kNoLimit));
  EXPECT_EQ(*value, 7);
  EXPECT_EQ(driver.calls("zeCommandListAppend*"), 1U);
  EXPECT_EQ(driver.live_objects("ze_event"), 3U);
  EXPECT_THAT(driver, testing::HasFinding("leak", "memory#1"));
  EXPECT_ZE(zeMemFree(context, value));
}

TEST_F(ForwardedLevelZero, FailsACallAndKeepsADeadHandleFromTheDriver) {
  const ze_event_desc_t desc{ZE_STRUCTURE_TYPE_EVENT_DESC, nullptr, 3};
  ze_event_handle_t event = nullptr;
  driver.fail_call("zeEventCreate", "ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY");
  EXPECT_EQ(zeEventCreate(pool, &desc, &event), ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
  EXPECT_ZE(zeEventCreate(pool, &desc, &event));
  EXPECT_ZE(zeEventDestroy(event));
  EXPECT_NE(zeCommandListAppendWaitOnEvents(list, 1, &event), ZE_RESULT_SUCCESS);
  EXPECT_THAT(driver.take_findings(), only("use_after_destroy", "event#4"));
}

TEST_F(ForwardedLevelZero, FindsARecordingWhoseMemoryWasFreed) {
  EXPECT_ZE(zeMemFree(context, fill(list, nullptr)));
  EXPECT_ZE(zeCommandListClose(list));
  EXPECT_NE(zeCommandQueueExecuteCommandLists(queue, 1, &list, nullptr), ZE_RESULT_SUCCESS);
  EXPECT_THAT(driver.take_findings(), only("use_after_destroy", "memory#1"));
}

TEST_F(ForwardedLevelZero, FindsAFreeOfWhatAnUnobservedCommandNeeds) {
  int* const first = fill(immediate, events[0]);
  int* const second = fill(immediate, events[1]);
  EXPECT_ZE(zeEventHostSynchronize(events[1], kNoLimit));
  EXPECT_ZE(zeMemFree(context, second));
  EXPECT_THAT(driver, testing::HasNoFindings());
  EXPECT_ZE(zeMemFree(context, first));
  EXPECT_THAT(driver.take_findings(), only("destroy_in_flight", "memory#1 is freed while fill#1"));
  EXPECT_ZE(zeEventHostSynchronize(events[0], kNoLimit));
}

TEST_F(ForwardedLevelZero, AcceptsEveryWayOfSeeingThatAListHasRun) {
  const ze_fence_desc_t desc{ZE_STRUCTURE_TYPE_FENCE_DESC};
  ze_fence_handle_t fence = nullptr;
  EXPECT_ZE(zeFenceCreate(queue, &desc, &fence));
  const std::function<ze_result_t()> ways[] = {
      [&] { return zeCommandQueueSynchronize(queue, kNoLimit); },
      [&] { return zeCommandQueueSynchronize(queue, 0); },
      [&] { return zeFenceHostSynchronize(fence, kNoLimit); },
      [&] { return zeFenceQueryStatus(fence); }, [&] { return zeEventQueryStatus(events[0]); }};
  for (const auto& way : ways) {
    int* const value = fill(list, events[0]);
    execute(fence);
    while (way() == ZE_RESULT_NOT_READY) {
    }
    EXPECT_EQ(*value, 7);
    EXPECT_ZE(zeMemFree(context, value));
    EXPECT_THAT(driver, testing::HasNoFindings());
    EXPECT_ZE(zeFenceHostSynchronize(fence, kNoLimit));
    zeCommandListReset(list);
    zeFenceReset(fence);
    zeEventHostReset(events[0]);
  }
  EXPECT_ZE(zeFenceDestroy(fence));
}

TEST_F(ForwardedLevelZero, FollowsAWaitThatWasSubmittedBeforeItsSignal) {
  EXPECT_ZE(zeCommandListAppendBarrier(immediate, events[1], 1, events.data()));
  int* const value = fill(list, events[0]);
  execute();
  EXPECT_ZE(zeEventHostSynchronize(events[1], kNoLimit));
  EXPECT_ZE(zeMemFree(context, value));
  EXPECT_THAT(driver, testing::HasNoFindings());
}

TEST_F(ForwardedLevelZero, HoldsCommandsOfBothKindsOfListUntilACall) {
  driver.add_rules("[[rule]]\ncommand = 'fill'\nhold_until = { call = 'zeEventHostSynchronize' }");
  const std::array values = {fill(immediate, events[0]), fill(list, events[1])};
  execute();
  for (std::size_t index = 0; index < values.size(); ++index) {
    for (int poll = 0; poll < 200; ++poll) {
      ASSERT_EQ(zeEventQueryStatus(events.at(index)), ZE_RESULT_NOT_READY);
    }
    EXPECT_EQ(*values.at(index), 0);
  }
  for (std::size_t index = 0; index < values.size(); ++index) {
    EXPECT_ZE(zeEventHostSynchronize(events.at(index), kNoLimit));
    EXPECT_EQ(*values.at(index), 7);
    EXPECT_ZE(zeMemFree(context, values.at(index)));
  }
}

TEST_F(ForwardedLevelZero, DelaysACommandForAtLeastItsTime) {
  driver.add_rules("[[rule]]\ncommand = 'fill'\ntakes = '40ms'");
  const auto start = std::chrono::steady_clock::now();
  int* const value = fill(immediate, events[0]);
  EXPECT_ZE(zeEventHostSynchronize(events[0], kNoLimit));
  EXPECT_GE(std::chrono::steady_clock::now() - start, std::chrono::milliseconds(40));
  EXPECT_ZE(zeMemFree(context, value));
}

}  // namespace
}  // namespace mockdriver::forward
