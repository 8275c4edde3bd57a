// Broken rules: those that are refused, and those that are only reported.

#include <array>

#include "tests/level_zero/session.h"

namespace mockdriver::level_zero_test {
namespace {

using Misuse = LevelZeroTest;

TEST_F(Misuse, OfDescriptors) {
  ze_command_queue_handle_t queue = nullptr;
  const auto create_queue = [&](std::uint32_t ordinal, std::uint32_t index, std::uint32_t flags,
                                int mode) {
    const ze_command_queue_desc_t desc{
        ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,      nullptr, ordinal, index, flags,
        static_cast<ze_command_queue_mode_t>(mode)};
    return zeCommandQueueCreate(context, device, &desc, &queue);
  };
  EXPECT_INVALID(create_queue(2, 0, 0, 0), INVALID_ARGUMENT, "2 queue groups");
  EXPECT_INVALID(create_queue(kCopyGroup, 1, 0, 0), INVALID_ARGUMENT, "1 queues");
  EXPECT_TOLERATED(create_queue(0, 0, 0x8, 0), "flags");
  own(queue, zeCommandQueueDestroy);
  EXPECT_TOLERATED(create_queue(0, 0, 0, 3), "mode");
  own(queue, zeCommandQueueDestroy);
  EXPECT_INVALID(zeCommandQueueCreate(context, device, nullptr, &queue), INVALID_NULL_POINTER,
                 "desc");

  ze_event_pool_desc_t pool_desc{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC};
  ze_event_pool_handle_t pool = nullptr;
  EXPECT_TOLERATED(zeEventPoolCreate(context, &pool_desc, 0, nullptr, &pool), "count");
  own(pool, zeEventPoolDestroy);
  pool_desc.count = 1;
  EXPECT_INVALID(zeEventPoolCreate(context, &pool_desc, 1, nullptr, &pool), INVALID_SIZE,
                 "phDevices");
  const ze_event_desc_t event_desc{ZE_STRUCTURE_TYPE_EVENT_DESC, nullptr, 1};
  ze_event_handle_t event = nullptr;
  EXPECT_INVALID(zeEventCreate(make_pool(), &event_desc, &event), INVALID_ARGUMENT, "past the end");
  EXPECT_EQ(driver.objects("ze_command_queue").created + driver.objects("ze_event").created, 2U);
}

TEST_F(Misuse, OfListsAndQueues) {
  auto* queue = make_queue();
  auto *list = make_list(), *immediate = make_immediate(), *copies = make_list(0, kCopyGroup);
  const auto submit = [&](ze_command_list_handle_t one, ze_fence_handle_t fence = nullptr) {
    return zeCommandQueueExecuteCommandLists(queue, 1, &one, fence);
  };
  EXPECT_INVALID(submit(list), INVALID_ARGUMENT, "has not been closed");
  EXPECT_INVALID(zeCommandListAppendBarrier(list, nullptr, 1, nullptr), INVALID_ARGUMENT,
                 "phWaitEvents");
  EXPECT_OK(zeCommandListClose(list));
  EXPECT_OK(zeCommandListClose(copies));
  EXPECT_TOLERATED(zeCommandListAppendBarrier(list, nullptr, 0, nullptr), "is closed");
  EXPECT_INVALID(submit(immediate), INVALID_ARGUMENT, "immediate");
  EXPECT_INVALID(submit(copies), INVALID_COMMAND_LIST_TYPE, "queue group 1");
  EXPECT_TOLERATED(submit(list, make_fence(make_queue())), "belongs to");
  EXPECT_OK(zeCommandQueueSynchronize(queue, kForever));
  EXPECT_INVALID(zeCommandQueueExecuteCommandLists(queue, 0, &list, nullptr), INVALID_SIZE, "is 0");
  EXPECT_INVALID(NEWER(zeCommandListHostSynchronize)(list, 0), INVALID_ARGUMENT,
                 "not an immediate");
  EXPECT_THAT(driver.pending(), IsEmpty());
}

TEST_F(Misuse, AListCannotBeBothInOrderAndRelaxed) {
  make_list(ZE_COMMAND_LIST_FLAG_IN_ORDER);
  make_list(ZE_COMMAND_LIST_FLAG_RELAXED_ORDERING);
  EXPECT_THAT(driver, HasNoFindings());
  make_list(ZE_COMMAND_LIST_FLAG_IN_ORDER | ZE_COMMAND_LIST_FLAG_RELAXED_ORDERING);
  EXPECT_THAT(driver.take_findings(), ElementsAre(IsFinding("invalid_usage", "RELAXED_ORDERING")));
}

TEST_F(Misuse, OfEvents) {
  auto *unordered = make_immediate(), *in_order = make_in_order();
  auto *counter = make_counter_event(), *plain = make_event();
  EXPECT_INVALID(zeEventHostSignal(counter), UNSUPPORTED_FEATURE, "counter-based");
  EXPECT_INVALID(zeEventHostReset(counter), UNSUPPORTED_FEATURE, "counter-based");
  EXPECT_INVALID(zeCommandListAppendEventReset(in_order, counter), INVALID_ARGUMENT,
                 "counter-based");
  EXPECT_INVALID(zeCommandListAppendSignalEvent(unordered, counter), INVALID_ARGUMENT, "in-order");
  EXPECT_INVALID(zeCommandListAppendWaitOnEvents(in_order, 1, &counter), INVALID_ARGUMENT,
                 "no command has signalled it");
  ze_kernel_timestamp_result_t times{};
  EXPECT_OK(zeEventHostSignal(plain));
  EXPECT_TOLERATED(zeEventQueryKernelTimestamp(plain, &times), "timestamp flag");
  EXPECT_OK(zeEventDestroy(give_up(plain)));
  EXPECT_FINDING(zeCommandListAppendWaitOnEvents(unordered, 1, &plain), INVALID_NULL_HANDLE,
                 "use_after_destroy", "event#2");
}

TEST_F(Misuse, AHostSignalOfAnEventThatIntelWouldHaveMadeCounterBasedStillWorks) {
  auto* list = make_in_order();
  auto* event = make_event();
  barrier(list, event);
  finish(list);
  EXPECT_OK(zeEventHostReset(event));
  EXPECT_OK(zeEventHostSignal(event));
  EXPECT_OK(zeEventQueryStatus(event));
}

TEST_F(Misuse, TwoLiveEventsMayNotShareAnIndex) {
  auto* pool = make_pool();
  const ze_event_desc_t desc{ZE_STRUCTURE_TYPE_EVENT_DESC};
  std::array<ze_event_handle_t, 2> events{};
  EXPECT_OK(zeEventCreate(pool, &desc, events.data()));
  EXPECT_OK(zeEventDestroy(events[0]));
  EXPECT_OK(zeEventCreate(pool, &desc, events.data()));
  EXPECT_THAT(driver, HasNoFindings());
  EXPECT_TOLERATED(zeEventCreate(pool, &desc, &events[1]), "same index");
  for (auto* event : events) EXPECT_OK(zeEventDestroy(event));
}

TEST_F(Misuse, OfMemory) {
  const ze_host_mem_alloc_desc_t desc{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  void* pointer = nullptr;
  EXPECT_INVALID(zeMemAllocHost(context, &desc, 0, 0, &pointer), UNSUPPORTED_SIZE, "size is 0");

  auto *list = make_list(), *copies = make_list(0, kCopyGroup);
  int* const data = make_ints().data();
  const auto fill_with = [&](ze_command_list_handle_t in, std::size_t pattern, std::size_t size) {
    return zeCommandListAppendMemoryFill(in, data, &desc, pattern, size, nullptr, 0, nullptr);
  };
  EXPECT_INVALID(fill_with(list, 3, 6), INVALID_SIZE, "3 bytes");
  EXPECT_INVALID(fill_with(list, 0, 8), INVALID_SIZE, "0 bytes");
  EXPECT_INVALID(fill_with(copies, 8, 8), INVALID_SIZE, "up to 1");
  EXPECT_FINDING(fill_with(list, 1, 17), INVALID_ARGUMENT, "out_of_bounds", "17 bytes");
  constexpr std::size_t kHuge = std::size_t{1} << 50U;
  EXPECT_FINDING(fill_with(list, kHuge, kHuge), INVALID_ARGUMENT, "out_of_bounds", "memory#1");
  EXPECT_OK(fill_with(list, kHuge, 0));
  EXPECT_TOLERATED(zeMemFree(context, give_up(make_ints().data()) + 1), "past the start");
  EXPECT_INVALID(zeMemFree(context, &pointer), INVALID_ARGUMENT, "not one that the driver");
  EXPECT_TOLERATED(zeMemFree(make_context(), give_up(data)), "belongs to context#1");
  EXPECT_FINDING(zeMemFree(context, data), INVALID_ARGUMENT, "use_after_destroy", "memory#1");
  EXPECT_FINDING(fill_with(list, 1, 1), INVALID_ARGUMENT, "use_after_destroy", "memory#1");
}

TEST_F(Misuse, AnEventOfAnotherContextIsReportedAndWorks) {
  auto* list = make_immediate();
  context = make_context();
  auto* event = make_event();
  EXPECT_TOLERATED(zeCommandListAppendSignalEvent(list, event), "belongs to context#2");
  EXPECT_OK(zeEventHostSynchronize(event, kForever));
}

TEST_F(Misuse, AnAlignmentThatIsNoPowerOfTwoIsReportedAndRoundedUp) {
  const ze_host_mem_alloc_desc_t desc{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  void* pointer = nullptr;
  EXPECT_TOLERATED(zeMemAllocHost(context, &desc, 1, 3 << 20, &pointer), "not a power of two");
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(pointer) % (4 << 20), 0U);
  EXPECT_OK(zeMemFree(context, pointer));
  EXPECT_INVALID(zeMemAllocHost(context, &desc, 1, SIZE_MAX, &pointer), OUT_OF_HOST_MEMORY,
                 "not a power of two");
}

TEST_F(Misuse, AnUnknownAdviceAndThePageSizeOfNothingAreReportedAndWork) {
  auto* list = make_immediate(0, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
  const auto advise = [&](std::uint32_t advice) {
    return zeCommandListAppendMemAdvise(list, device, make_ints().data(), 4,
                                        static_cast<ze_memory_advice_t>(advice));
  };
  EXPECT_OK(advise(9));
  EXPECT_TOLERATED(advise(10), "the advice is 0xa");
  std::size_t page = 0;
  EXPECT_TOLERATED(zeVirtualMemQueryPageSize(context, device, 0, &page), "size is 0");
  EXPECT_EQ(page, 65536U);
}

TEST_F(Misuse, PoolsQueuesAndModulesMustOutliveTheirChildrenButContextsNeedNot) {
  auto* event = make_event();
  ze_event_pool_handle_t pool = nullptr;
  EXPECT_OK(NEWER(zeEventGetEventPool)(event, &pool));
  auto* queue = make_queue();
  make_fence(queue);
  auto* module = make_module();
  make_kernel("add", module);
  EXPECT_OK(zeContextDestroy(give_up(context)));
  EXPECT_THAT(driver, HasNoFindings());
  EXPECT_OK(zeEventPoolDestroy(give_up(pool)));
  EXPECT_OK(zeCommandQueueDestroy(give_up(queue)));
  EXPECT_OK(zeModuleDestroy(give_up(module)));
  EXPECT_THAT(driver.take_findings(),
              ElementsAre(IsFinding("invalid_usage", "before its events"),
                          IsFinding("invalid_usage", "before its fences"),
                          IsFinding("invalid_usage", "before its kernels")));
}

}  // namespace
}  // namespace mockdriver::level_zero_test
