// Queues, lists, events and fences: what is ordered, and what the host sees.

#include <algorithm>
#include <thread>

#include "tests/level_zero/session.h"

namespace mockdriver::level_zero_test {
namespace {

using Ordering = LevelZeroPolicyTest;
INSTANTIATE_FOR_EVERY_POLICY(Ordering);

TEST_P(Ordering, CommandsOfAListAreUnordered) {
  auto* list = make_list();
  const auto data = make_ints();
  fill(list, data, 1);
  fill(list, data, 2);
  run(list);
  EXPECT_THAT(driver.take_findings(), ElementsAre(IsFinding("race")));
}

TEST_P(Ordering, ABarrierOrdersThem) {
  auto* list = make_list();
  const auto from = make_ints(), to = make_ints();
  fill(list, from, 1);
  barrier(list);
  copy(list, to, from);
  run(list);
  EXPECT_THAT(to, Each(1));
}

TEST_P(Ordering, AnEventOrdersThemEvenAgainstTheOrderOfTheList) {
  auto* list = make_list();
  auto* filled = make_event();
  const auto from = make_ints(), to = make_ints();
  copy(list, to, from, nullptr, {filled});
  fill(list, from, 1, filled);
  run(list);
  EXPECT_THAT(to, Each(1));
}

TEST_P(Ordering, TheInOrderFlagOrdersThem) {
  const auto from = make_ints(), to = make_ints();
  auto* regular = make_list(ZE_COMMAND_LIST_FLAG_IN_ORDER);
  fill(regular, from, 1);
  copy(regular, to, from);
  run(regular);
  EXPECT_THAT(to, Each(1));

  auto* immediate = make_in_order();
  fill(immediate, from, 2);
  copy(immediate, to, from);
  finish(immediate);
  EXPECT_THAT(to, Each(2));
}

TEST_P(Ordering, ABarrierWithAWaitListWaitsForThoseEventsOnly) {
  auto* list = make_immediate();
  auto* listed = make_event();
  const auto a = make_ints(), b = make_ints();
  fill(list, a, 1, listed);
  fill(list, b, 1);
  barrier(list, nullptr, {listed});
  fill(list, a, 2);
  finish(list);
  EXPECT_THAT(driver, HasNoFindings());

  EXPECT_OK(zeEventHostReset(listed));
  fill(list, a, 1, listed);
  fill(list, b, 1);
  barrier(list, nullptr, {listed});
  fill(list, b, 2);
  finish(list);
  EXPECT_THAT(driver.take_findings(), ElementsAre(IsFinding("race")));
}

TEST_P(Ordering, ASignalWaitsForEarlierCommandsOnlyIfItHasAScopeAndOnlyOnIntel) {
  auto *first = make_immediate(), *second = make_immediate();
  const auto data = make_ints();
  const auto findings_with = [&](ze_event_handle_t event) {
    fill(first, data, 1);
    EXPECT_OK(zeCommandListAppendSignalEvent(first, event));
    fill(second, data, 2, nullptr, {event});
    finish(first);
    finish(second);
    return driver.take_findings();
  };
  EXPECT_THAT(findings_with(make_event()), ElementsAre(IsFinding("invalid_usage/relies-on-intel")));
  EXPECT_THAT(data, Each(2));
  const ze_event_desc_t no_scope{ZE_STRUCTURE_TYPE_EVENT_DESC};
  ze_event_handle_t event = nullptr;
  EXPECT_OK(zeEventCreate(make_pool(), &no_scope, &event));
  EXPECT_THAT(findings_with(own(event, zeEventDestroy)), ElementsAre(IsFinding("race")));

  fill(first, data, 1);
  barrier(first);
  EXPECT_OK(zeCommandListAppendSignalEvent(first, make_event()));
  finish(first);
}

TEST_P(Ordering, ListsOnOneQueueOverlapUnlessAFenceComesBetween) {
  auto* queue = make_queue();
  const auto data = make_ints();
  const auto findings_with = [&](ze_fence_handle_t fence) {
    for (const int value : {1, 2}) {
      auto* list = make_list();
      fill(list, data, value);
      execute(queue, list, value == 1 ? fence : nullptr);
    }
    EXPECT_OK(zeCommandQueueSynchronize(queue, kForever));
    return driver.take_findings();
  };
  EXPECT_THAT(findings_with(nullptr), ElementsAre(IsFinding("race")));
  EXPECT_THAT(findings_with(make_fence(queue)), IsEmpty());
}

TEST_P(Ordering, AFenceThatIsUsedAgainWithNoResetWaitsAnewWithAWarning) {
  auto* queue = make_queue();
  auto* list = make_list();
  auto* fence = make_fence(queue);
  const auto data = make_ints();
  launch(list, make_kernel("add", data, 1), 4);
  for (const int round : {1, 2}) {
    EXPECT_THAT(driver, HasNoFindings());
    execute(queue, list, fence);
    EXPECT_OK(zeFenceHostSynchronize(fence, kForever));
    EXPECT_THAT(data, Each(round));
  }
  EXPECT_THAT(driver.take_findings(),
              ElementsAre(IsFinding("invalid_usage/relies-on-intel", "no reset")));
}

TEST_P(Ordering, AWaitHoldsBackAllLaterCommands) {
  auto* list = make_immediate();
  auto *gate = make_event(), *done = make_event();
  const auto data = make_ints();
  EXPECT_OK(zeCommandListAppendWaitOnEvents(list, 1, &gate));
  fill(list, data, 1, done);
  EXPECT_EQ(zeEventHostSynchronize(done, 1'000'000), ZE_RESULT_NOT_READY);
  EXPECT_EQ(NEWER(zeCommandListHostSynchronize)(list, 0), ZE_RESULT_NOT_READY);
  EXPECT_THAT(data, Each(0));
  EXPECT_OK(zeEventHostSignal(gate));
  EXPECT_OK(zeEventHostSynchronize(done, kForever));
  EXPECT_THAT(data, Each(1));
}

TEST_P(Ordering, ExecutionsOnOneQueueRunInTheOrderReceived) {
  auto* queue = make_queue();
  const auto data = make_ints();
  std::vector lists{make_list(), make_list(), make_list()};
  launch(lists[0], make_kernel("add", data, 1), 4);
  barrier(lists[1]);
  launch(lists[1], make_kernel("multiply", data, 5), 4);
  barrier(lists[2]);
  launch(lists[2], make_kernel("add", data, 2), 4);
  for (auto* list : lists) EXPECT_OK(zeCommandListClose(list));
  EXPECT_OK(zeCommandQueueExecuteCommandLists(queue, 2, lists.data(), nullptr));
  execute(queue, lists[2]);
  EXPECT_OK(zeCommandQueueSynchronize(queue, kForever));
  EXPECT_THAT(data, Each(7));
}

TEST_P(Ordering, TwoQueuesAreUnordered) {
  auto *one = make_queue(), *other = make_queue(ZE_COMMAND_QUEUE_MODE_DEFAULT, kCopyGroup);
  auto *first = make_list(), *second = make_list(0, kCopyGroup);
  const auto data = make_ints();
  fill(first, data, 1);
  fill(second, data, 2);
  execute(one, first);
  execute(other, second);
  EXPECT_OK(zeCommandQueueSynchronize(one, kForever));
  EXPECT_OK(zeCommandQueueSynchronize(other, kForever));
  EXPECT_THAT(driver.take_findings(), ElementsAre(IsFinding("race")));
}

TEST_P(Ordering, AListRunsAgainUntilItIsReset) {
  auto* queue = make_queue();
  auto* fence = make_fence(queue);
  auto* list = make_list();
  const auto data = make_ints();
  launch(list, make_kernel("add", data, 1), 4);
  for (int round = 1; round <= 4; ++round) {
    if (round == 4) {
      EXPECT_OK(zeCommandListReset(list));
    }
    execute(queue, list, fence);
    EXPECT_OK(zeFenceHostSynchronize(fence, kForever));
    EXPECT_THAT(data, Each(std::min(round, 3)));
    EXPECT_OK(zeFenceReset(fence));
    EXPECT_EQ(zeFenceQueryStatus(fence), ZE_RESULT_NOT_READY);
  }
}

TEST_P(Ordering, EachSignalOfAReusedEventIsItsOwnDependency) {
  auto *producer = make_in_order(), *consumer = make_in_order();
  auto *full = make_event(), *empty = make_event();
  const auto slot = make_ints(1), results = make_ints(3);
  EXPECT_OK(zeEventHostSignal(empty));
  for (std::size_t i = 0; i < results.size(); ++i) {
    barrier(producer, nullptr, {empty});
    EXPECT_OK(zeCommandListAppendEventReset(producer, empty));
    fill(producer, slot, static_cast<int>(i) + 1, full);
    barrier(consumer, nullptr, {full});
    EXPECT_OK(zeCommandListAppendEventReset(consumer, full));
    copy(consumer, results.subspan(i, 1), slot, empty);
  }
  finish(consumer);
  EXPECT_THAT(results, ElementsAre(1, 2, 3));
}

TEST_P(Ordering, TheHostMayResetAnEventWhoseNextSignalItHoldsBack) {
  auto* list = make_in_order();
  auto *ping = make_event(), *pong = make_event();
  barrier(list, ping);
  barrier(list, ping, {pong});
  EXPECT_OK(zeEventHostSynchronize(ping, kForever));
  EXPECT_OK(zeEventHostReset(ping));
  EXPECT_OK(zeEventHostSignal(pong));
  EXPECT_OK(zeEventHostSynchronize(ping, kForever));
}

TEST_P(Ordering, ResettingWhatIsInFlightIsReported) {
  auto* queue = make_queue();
  auto* fence = make_fence(queue);
  auto* list = make_list();
  auto* event = make_event();
  barrier(list, event);
  execute(queue, list, fence);
  EXPECT_OK(zeEventHostReset(event));
  EXPECT_OK(zeFenceReset(fence));
  EXPECT_OK(zeCommandListReset(list));
  EXPECT_OK(zeCommandQueueSynchronize(queue, kForever));
  EXPECT_THAT(driver.take_findings(), ElementsAre(IsFinding("destroy_in_flight", "event#1"),
                                                  IsFinding("destroy_in_flight", "fence#1"),
                                                  IsFinding("destroy_in_flight", "list#1")));
}

TEST_P(Ordering, DestroyingWhatIsInFlightIsReported) {
  auto* queue = make_queue();
  auto* list = make_list();
  auto *event = make_event(), *done = make_event();
  const auto data = make_ints();
  auto* kernel = make_kernel("add", data, 1);
  launch(list, kernel, 4, event);
  barrier(list, done);
  execute(queue, list);
  const auto expect_reported = [&](ze_result_t result, const char* name) {
    EXPECT_OK(result);
    EXPECT_THAT(driver.take_findings(), ElementsAre(IsFinding("destroy_in_flight", name)));
  };
  expect_reported(zeEventDestroy(give_up(event)), "event#1");
  expect_reported(zeKernelDestroy(give_up(kernel)), "kernel#1");
  expect_reported(zeMemFree(context, give_up(data.data())), "memory#1");
  expect_reported(zeCommandListDestroy(give_up(list)), "command_list#1");
  expect_reported(zeCommandQueueDestroy(give_up(queue)), "command_queue#1");
  EXPECT_OK(zeEventHostSynchronize(done, kForever));
}

TEST_P(Ordering, SeeingTheLastCommandCompleteIsEnoughToDestroyItsListAndQueue) {
  auto* queue = make_queue();
  auto* list = make_list();
  auto* done = make_event();
  fill(list, make_ints(), 1, done);
  execute(queue, list);
  while (zeEventQueryStatus(done) == ZE_RESULT_NOT_READY) {
  }
  EXPECT_OK(zeCommandListDestroy(give_up(list)));
  EXPECT_OK(zeCommandQueueDestroy(give_up(queue)));
  EXPECT_THAT(driver, HasNoFindings());
}

TEST_P(Ordering, RunningAListWhoseEventIsGoneIsReported) {
  auto* list = make_list();
  auto* event = make_event();
  barrier(list, event);
  EXPECT_OK(zeEventDestroy(give_up(event)));
  run(list);
  EXPECT_THAT(driver.take_findings(), ElementsAre(IsFinding("use_after_destroy", "event#1")));
}

TEST_P(Ordering, AnInOrderListThatWaitsForItsOwnLaterSignalDeadlocks) {
  auto* list = make_in_order();
  auto* event = make_event();
  barrier(list, nullptr, {event});
  barrier(list, event);
  EXPECT_FINDING(NEWER(zeCommandListHostSynchronize)(list, kForever), DEVICE_LOST, "deadlock",
                 "event#1");
}

TEST_P(Ordering, SynchronousQueuesAndListsReturnWhenTheWorkIsDone) {
  const auto data = make_ints();
  fill(make_immediate(0, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS), data, 1);
  EXPECT_THAT(data, Each(1));
  auto* list = make_list();
  fill(list, data, 2);
  execute(make_queue(ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS), list);
  EXPECT_THAT(data, Each(2));
}

TEST_P(Ordering, AWaitOnACounterBasedEventKeepsTheCommandThatItThenStoodFor) {
  auto *producer = make_in_order(), *consumer = make_in_order();
  auto *event = make_counter_event(), *gate = make_event();
  const auto from = make_ints(), to = make_ints();
  EXPECT_OK(zeEventQueryStatus(event));
  fill(producer, from, 1, event);
  copy(consumer, to, from, nullptr, {event});
  barrier(producer, event, {gate});
  finish(consumer);
  EXPECT_THAT(to, Each(1));
  EXPECT_EQ(zeEventQueryStatus(event), ZE_RESULT_NOT_READY);
  EXPECT_OK(zeEventDestroy(give_up(event)));
  EXPECT_OK(zeEventHostSignal(gate));
  finish(producer);
}

TEST_P(Ordering, ACounterBasedEventInARegularListFollowsEachExecution) {
  auto* queue = make_queue();
  auto *list = make_list(ZE_COMMAND_LIST_FLAG_IN_ORDER), *early = make_in_order();
  auto* event = make_counter_event();
  const auto data = make_ints(), seen = make_ints();
  launch(list, make_kernel("add", data, 1), 4, event);
  EXPECT_EQ(zeEventQueryStatus(event), ZE_RESULT_NOT_READY);
  copy(early, seen, data, nullptr, {event});
  execute(queue, list);
  finish(early);
  EXPECT_THAT(seen, Each(1));
  execute(queue, list);
  EXPECT_OK(zeEventHostSynchronize(event, kForever));
  EXPECT_THAT(data, Each(2));
}

TEST_P(Ordering, AnImmediateListRunsRegularListsBetweenItsEvents) {
  auto* immediate = make_immediate();
  auto *gate = make_event(), *done = make_event();
  const auto data = make_ints();
  std::vector lists{make_list(), make_list()};
  fill(lists[0], data, 3);
  barrier(lists[0]);
  launch(lists[1], make_kernel("multiply", data, 2), 4);
  for (auto* list : lists) EXPECT_OK(zeCommandListClose(list));
  EXPECT_OK(NEWER(zeCommandListImmediateAppendCommandListsExp)(immediate, 2, lists.data(), done, 1,
                                                               &gate));
  EXPECT_EQ(zeEventHostSynchronize(done, 1'000'000), ZE_RESULT_NOT_READY);
  EXPECT_THAT(data, Each(0));
  EXPECT_OK(zeEventHostSignal(gate));
  EXPECT_OK(zeEventHostSynchronize(done, kForever));
  EXPECT_THAT(data, Each(6));
}

TEST_P(Ordering, ARegularListKeepsItsOwnOrderInsideAnInOrderList) {
  auto *immediate = make_in_order(), *list = make_list();
  const auto data = make_ints();
  fill(list, data, 1);
  fill(list, data, 2);
  EXPECT_OK(zeCommandListClose(list));
  EXPECT_OK(
      NEWER(zeCommandListImmediateAppendCommandListsExp)(immediate, 1, &list, nullptr, 0, nullptr));
  finish(immediate);
  EXPECT_THAT(driver.take_findings(), ElementsAre(IsFinding("race")));
}

TEST_P(Ordering, AnotherThreadCanEndAWait) {
  auto* list = make_immediate();
  auto* gate = make_event();
  const auto data = make_ints();
  fill(list, data, 1, nullptr, {gate});
  std::thread opener([&] { EXPECT_OK(zeEventHostSignal(gate)); });
  finish(list);
  opener.join();
  EXPECT_THAT(data, Each(1));
}

using Timing = LevelZeroTest;

TEST_F(Timing, AWaitCompletesOnlyWhatItNeeds) {
  auto* list = make_immediate();
  auto *first = make_event(), *second = make_event();
  const auto a = make_ints(), b = make_ints();
  fill(list, a, 1, first);
  fill(list, b, 1, second);
  EXPECT_OK(zeEventHostSynchronize(second, kForever));
  EXPECT_THAT(first, IsPending());
  EXPECT_THAT(a, Each(0));
  finish(list);
}

TEST_F(Timing, AWaitTimesOutOnTheVirtualClock) {
  driver.set_timing("timed");
  driver.add_rules("[[rule]]\ncommand = 'fill'\ntakes = '10s'");
  auto* queue = make_queue();
  auto* fence = make_fence(queue);
  auto* list = make_list();
  fill(list, make_ints(), 1);
  execute(queue, list, fence);
  EXPECT_EQ(zeFenceHostSynchronize(fence, 4'000'000'000), ZE_RESULT_NOT_READY);
  EXPECT_EQ(zeCommandQueueSynchronize(queue, 4'000'000'000), ZE_RESULT_NOT_READY);
  EXPECT_OK(zeFenceHostSynchronize(fence, 4'000'000'000));
}

// As in Intel's first adapter, when it executes a command buffer again.
TEST_F(Timing, AWaitCanOvertakeAResetOnAnotherQueueButNotUnderTimed) {
  auto* queue = make_queue();
  auto *list = make_list(), *waiter = make_immediate();
  auto* done = make_event();
  const auto data = make_ints();
  EXPECT_OK(zeCommandListAppendEventReset(list, done));
  launch(list, make_kernel("add", data, 1), 4, done);
  const auto value_after_wait = [&] {
    execute(queue, list);
    barrier(waiter, nullptr, {done});
    finish(waiter);
    const int value = data[0];
    EXPECT_OK(zeCommandQueueSynchronize(queue, kForever));
    return value;
  };
  EXPECT_EQ(value_after_wait(), 1);
  EXPECT_EQ(value_after_wait(), 1);
  EXPECT_THAT(driver.take_findings(),
              ElementsAre(IsFinding("invalid_usage", "may then still be waiting")));
  driver.set_timing("timed");
  EXPECT_EQ(value_after_wait(), 3);
}

TEST_F(Timing, AFenceCanStartSignalled) {
  EXPECT_OK(zeFenceQueryStatus(make_fence(make_queue(), ZE_FENCE_FLAG_SIGNALED)));
}

TEST_F(Timing, ACloneKeepsItsCommandsAndMustGoBeforeItsOriginal) {
  auto* list = make_list(ZE_COMMAND_LIST_FLAG_EXP_CLONEABLE);
  const auto data = make_ints();
  fill(list, data, 1);
  EXPECT_OK(zeCommandListClose(list));
  ze_command_list_handle_t clone = nullptr, clone_of_clone = nullptr;
  ASSERT_OK(NEWER(zeCommandListCreateCloneExp)(list, &clone));
  ASSERT_OK(NEWER(zeCommandListCreateCloneExp)(clone, &clone_of_clone));
  EXPECT_OK(zeCommandListDestroy(clone_of_clone));
  EXPECT_TOLERATED(zeCommandListDestroy(give_up(list)), "before its clones (1 left)");
  run(own(clone, zeCommandListDestroy));
  EXPECT_THAT(data, Each(1));
}

bool events_clearly_grow(const testing::Driver& driver) {
  return std::ranges::any_of(driver.final_findings(), [](const testing::Finding& finding) {
    return finding.rule == "growth/unproven" && finding.object == "ze_event";
  });
}

TEST_P(Ordering, EventsThatPileUpBehindUnfinishedOnesAreOnlyAWarning) {
  for (const bool in_order : {false, true}) {
    auto* list = in_order ? make_in_order() : make_immediate();
    const auto grow = [&](ze_event_handle_t event) {
      fill(list, make_ints(), 1);
      fill(list, make_ints(), 1, event);
      EXPECT_OK(zeEventHostSynchronize(event, kForever));
    };
    // Two loops, so that each has a creation site of its own.
    for (int round = 0; round < 20 && !in_order; ++round) grow(make_event());
    for (int round = 0; round < 20 && in_order; ++round) grow(make_event());
    finish(list);
    EXPECT_EQ(events_clearly_grow(driver), in_order);
  }
  driver.allow_finding("growth");
}

TEST_P(Ordering, EventsWhoseFenceWasPolledAreOnlyAWarning) {
  auto* queue = make_queue();
  auto* fence = make_fence(queue);
  auto* list = make_list();
  const auto use = [&](ze_event_handle_t event, bool polls) {
    barrier(list, event);
    execute(queue, list, fence);
    EXPECT_OK(zeFenceHostSynchronize(fence, kForever));
    EXPECT_OK(polls ? zeFenceQueryStatus(fence) : ZE_RESULT_SUCCESS);
    EXPECT_OK(zeFenceReset(fence));
    EXPECT_OK(zeCommandListReset(list));
  };
  for (int round = 0; round < 20; ++round) use(make_event(), true);
  EXPECT_FALSE(events_clearly_grow(driver));
  for (int round = 0; round < 20; ++round) use(make_event(), false);
  EXPECT_TRUE(events_clearly_grow(driver));
  driver.allow_finding("growth");
}

}  // namespace
}  // namespace mockdriver::level_zero_test
