// Each bug comes with its nearest correct twin, and must be judged alike under every policy.

#include <thread>

#include "tests/level_zero/session.h"

namespace mockdriver::level_zero_test {
namespace {

class Race : public LevelZeroPolicyTest {
 protected:
  ~Race() override {
    finish(left);
    finish(right);
  }

  ze_command_list_handle_t left = make_in_order();
  ze_command_list_handle_t right = make_in_order();
  ze_event_handle_t done = make_event();
  std::span<int> data = make_ints(8);
  std::span<int> other = make_ints(8);
};

INSTANTIATE_FOR_EVERY_POLICY(Race, 2);

TEST_P(Race, FiresOnAWriteAndAReadInTwoLists) {
  fill(left, data, 1, done);
  copy(right, other, data);
  driver.expect_finding("race", "copy#1 on command_list#2 reads bytes 0 to 31 of ");
}

TEST_P(Race, IsSilentWithAnEventBetweenThem) {
  fill(left, data, 1, done);
  copy(right, other, data, nullptr, {done});
}

TEST_P(Race, IsSilentWhenAnotherThreadHasSeenTheFirstComplete) {
  fill(left, data, 1, done);
  std::thread([&] { EXPECT_OK(zeEventHostSynchronize(done, kForever)); }).join();
  copy(right, other, data);
}

TEST_P(Race, FiresWhenTheHostWaitsOnlyAfterSubmittingTheSecond) {
  fill(left, data, 1, done);
  copy(right, other, data);
  EXPECT_OK(zeEventHostSynchronize(done, kForever));
  driver.expect_finding("race");
}

TEST_P(Race, IsSilentWhenTheHostWaitsAndThenReleasesTheSecond) {
  ze_event_handle_t gate = make_event();
  fill(left, data, 1, done);
  copy(right, other, data, nullptr, {gate});
  EXPECT_OK(zeEventHostSynchronize(done, kForever));
  EXPECT_OK(zeEventHostSignal(gate));
}

TEST_P(Race, FiresWhenTheEventIsStillSetFromItsLastUse) {
  fill(left, other, 1, done);
  finish(left);
  fill(left, data, 2, done);
  copy(right, other, data, nullptr, {done});
  driver.expect_finding("race");
  driver.allow_finding("invalid_usage");
}

TEST_P(Race, IsSilentOnTwoReadsAndOnNeighbouringWrites) {
  copy(left, other.first(4), data.first(4));
  copy(right, other.last(4), data.first(4));
}

TEST_P(Race, UsesTheBytesThatAKernelReallyTouches) {
  launch(left, make_kernel("add", data, 1), 4);
  fill(right, data.last(4), 7);
  finish(left);
  finish(right);
  EXPECT_THAT(driver, HasNoFindings());

  launch(left, make_kernel("add", data, 1), 5);
  fill(right, data.last(4), 7);
  driver.expect_finding("race", "bytes 16 to 19");
}

class InFlight : public Race {};

INSTANTIATE_FOR_EVERY_POLICY(InFlight, 2);

TEST_P(InFlight, FiresOnMemoryFreedBeforeItsCopyIsObservedAndTheCopyStillWorks) {
  data[0] = 9;
  copy(left, other, data);
  EXPECT_OK(zeMemFree(context, give_up(data.data())));
  finish(left);
  EXPECT_EQ(other[0], 9);
  EXPECT_THAT(driver.take_findings(),
              ElementsAre(IsFinding("destroy_in_flight", "is freed while copy#1")));
}

TEST_P(InFlight, IsSilentOnceALaterCommandIsObserved) {
  copy(left, other, data);
  barrier(left, done);
  while (zeEventQueryStatus(done) == ZE_RESULT_NOT_READY) {
  }
  EXPECT_OK(zeMemFree(context, give_up(data.data())));
}

TEST_P(InFlight, FiresOnAnEventWhoseWaiterIsNotObserved) {
  fill(left, data, 1, done);
  barrier(right, nullptr, {done});
  EXPECT_OK(zeEventHostSynchronize(done, kForever));
  EXPECT_OK(zeEventDestroy(give_up(done)));
  driver.expect_finding("destroy_in_flight", "barrier#1");
}

TEST_P(InFlight, IsSilentOnAnEventWhoseWaiterIsObserved) {
  fill(left, data, 1, done);
  barrier(right, nullptr, {done});
  finish(right);
  EXPECT_OK(zeEventDestroy(give_up(done)));
}

TEST_P(InFlight, AListThatIsRunAfterItsMemoryWasFreedIsAUseAfterDestroy) {
  ze_command_list_handle_t list = make_list();
  fill(list, data, 1);
  EXPECT_OK(zeMemFree(context, give_up(data.data())));
  EXPECT_THAT(driver, HasNoFindings());
  run(list);
  driver.expect_finding("use_after_destroy", "is used by fill#1");
}

class Fault : public Race {};

INSTANTIATE_FOR_EVERY_POLICY(Fault, 1);

TEST_P(Fault, FailsTheNthCallOrAllFromTheNth) {
  driver.add_rules(R"(
    [[rule]]
    call = "zeEventHostSig*"
    nth = 2
    fail = "ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY"
    [[rule]]
    call = "zeEventHostSignal"
    from = 4
    fail = "ZE_RESULT_ERROR_UNKNOWN")");
  std::vector<ze_result_t> results(5);
  for (ze_result_t& result : results) result = zeEventHostSignal(make_event());
  EXPECT_THAT(results,
              ElementsAre(ZE_RESULT_SUCCESS, ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, ZE_RESULT_SUCCESS,
                          ZE_RESULT_ERROR_UNKNOWN, ZE_RESULT_ERROR_UNKNOWN));
}

TEST_P(Fault, FailsAboutAsOftenAsItsProbabilitySays) {
  driver.add_rules(R"(
    [[rule]]
    call = "zeEventHostReset"
    probability = 0.25
    fail = "ZE_RESULT_ERROR_UNKNOWN")");
  int failures = 0;
  for (int i = 0; i < 1000; ++i) failures += zeEventHostReset(done) != ZE_RESULT_SUCCESS;
  EXPECT_NEAR(failures, 250, 50);
}

TEST_P(Fault, ABudgetRunsOutAndIsRegainedByAFree) {
  driver.add_rules("[[rule]]\nmemory_budget = \"1MiB\"");
  const ze_device_mem_alloc_desc_t desc{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  void* first = nullptr;
  void* second = nullptr;
  ASSERT_OK(zeMemAllocDevice(context, &desc, 600'000, 0, device, &first));
  EXPECT_EQ(zeMemAllocDevice(context, &desc, 600'000, 0, device, &second),
            ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
  EXPECT_OK(zeMemFree(context, first));
  ASSERT_OK(zeMemAllocDevice(context, &desc, 600'000, 0, device, &second));
  EXPECT_OK(zeMemFree(context, second));
}

TEST_P(Fault, HoldsACommandUntilACallIsMade) {
  driver.add_rules(R"(
    [[rule]]
    command = "barrier"
    hold_until = { call = "zeEventQueryStatus", nth = 30 })");
  barrier(left, done);
  for (int i = 1; i < 30; ++i) ASSERT_EQ(zeEventQueryStatus(done), ZE_RESULT_NOT_READY);
  zeEventQueryStatus(done);
  EXPECT_OK(zeEventHostSynchronize(done, kForever));
}

TEST_P(Fault, HoldsACommandUntilAnotherCompletes) {
  driver.add_rules(R"(
    [[rule]]
    command = "copy"
    hold_until = { command = "fill", nth = 1 })");
  copy(right, other, data);
  fill(left, data, 3);
  finish(right);
  EXPECT_THAT(other, Each(3));
  driver.expect_finding("race");
}

TEST_P(Fault, AHungCommandIsADeadlockThatNamesItsRule) {
  driver.add_rules("[[rule]]\ncommand = \"fill\"\nhang = true");
  fill(left, data, 1, done);
  EXPECT_EQ(zeEventHostSynchronize(done, 1'000'000), ZE_RESULT_NOT_READY);
  EXPECT_EQ(zeEventHostSynchronize(done, kForever), ZE_RESULT_ERROR_DEVICE_LOST);
  EXPECT_EQ(NEWER(zeCommandListHostSynchronize)(left, kForever), ZE_RESULT_ERROR_DEVICE_LOST);
  driver.expect_finding("deadlock", "hangs, by the rule at");
}

TEST_P(Fault, SkipsOnlyTheKernelsThatItNames) {
  driver.add_rules("[[rule]]\ncommand = \"kernel\"\nname = \"mul*\"\nskip = true");
  launch(left, make_kernel("add", data, 2), 8);
  launch(left, make_kernel("multiply", data, 5), 8);
  finish(left);
  EXPECT_THAT(data, Each(2));
}

}  // namespace
}  // namespace mockdriver::level_zero_test
