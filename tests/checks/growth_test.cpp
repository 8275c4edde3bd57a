#include <deque>

#include "tests/level_zero/session.h"

namespace mockdriver::level_zero_test {
namespace {

/// Each round makes an event, signals it and waits, as an adapter does for a command.
class Growth : public LevelZeroPolicyTest {
 protected:
  ~Growth() override {
    for (ze_event_handle_t event : kept) EXPECT_OK(zeEventDestroy(event));
  }

  ze_event_handle_t new_event() {
    const ze_event_pool_desc_t pool_desc{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr,
                                         ZE_EVENT_POOL_FLAG_HOST_VISIBLE, 2048};
    if (!pool_) {
      EXPECT_OK(zeEventPoolCreate(context, &pool_desc, 0, nullptr, &pool_));
      own(pool_, zeEventPoolDestroy);
    }
    const ze_event_desc_t desc{ZE_STRUCTURE_TYPE_EVENT_DESC, nullptr, made_++};
    EXPECT_OK(zeEventCreate(pool_, &desc, &kept.emplace_back()));
    return kept.back();
  }

  void submit_and_wait(ze_event_handle_t event) {
    barrier(list, event);
    finish(list);
  }

  void destroy_oldest() {
    EXPECT_OK(zeEventDestroy(kept.front()));
    kept.pop_front();
  }

  void expect_only(const std::string& rule, const std::string& text) {
    EXPECT_THAT(driver.take_findings(), ElementsAre(IsFinding(rule, text)));
    driver.allow_finding(rule);
  }

  void fill_new_device_memory(std::size_t bytes) {
    const ze_device_mem_alloc_desc_t desc{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    void* memory = nullptr;
    EXPECT_OK(zeMemAllocDevice(context, &desc, bytes, 0, device, &memory));
    own(memory, [this](void* pointer) { return zeMemFree(context, pointer); });
    fill(list, {static_cast<int*>(memory), 1}, 0);
    finish(list);
  }

  std::deque<ze_event_handle_t> kept;
  ze_command_list_handle_t list = make_in_order();

 private:
  ze_event_pool_handle_t pool_ = nullptr;
  std::uint32_t made_ = 0;
};

INSTANTIATE_FOR_EVERY_POLICY(Growth, 1);

TEST_P(Growth, FiresOnEventsThatPileUpThoughAllAreFreedInTheEnd) {
  for (int round = 0; round < 10; ++round) {
    for (int i = 0; i < 3; ++i) barrier(list, new_event());
    finish(list);
  }
  driver.expect_finding("growth", "rose by 3 a round for 10 rounds, to 30");
}

TEST_P(Growth, IsAnErrorFromASurplusOf512) {
  for (int round = 0; round < 514; ++round) submit_and_wait(new_event());
  expect_only("growth/steady", "512 were never used again");
}

TEST_P(Growth, IsAWarningThatSaysHowToBeCertainBelowThat) {
  for (int round = 0; round < 513; ++round) submit_and_wait(new_event());
  expect_only("growth/unproven", "a pool or ring of this size is common\nto be certain, run more");
}

TEST_P(Growth, IsAnErrorForFewerObjectsThatAreLarge) {
  for (int round = 0; round < 70; ++round) fill_new_device_memory(std::size_t{16} << 20U);
  expect_only("growth/steady", "ze_memory");
}

TEST_P(Growth, IsAWarningForASweepOverSizes) {
  for (std::size_t round = 1; round <= 600; ++round) fill_new_device_memory(4 * round);
  expect_only("growth/unproven", "too few of the rounds repeat");
}

TEST_P(Growth, IsAnErrorForSizesThatRecur) {
  for (std::size_t round = 0; round < 600; ++round) fill_new_device_memory(4 + round % 7 * 4);
  expect_only("growth/steady", "ze_memory");
}

TEST_P(Growth, IsNotExcusedByAReset) {
  for (int round = 0; round < 10; ++round) submit_and_wait(new_event());
  for (ze_event_handle_t event : kept) EXPECT_OK(zeEventHostReset(event));
  driver.expect_finding("growth", "ze_event");
}

TEST_P(Growth, FiresOnOneObjectInEveryFewRounds) {
  for (int round = 0; round < 50; ++round) submit_and_wait(round % 5 == 0 ? new_event() : nullptr);
  driver.expect_finding("growth", "ze_event");
}

TEST_P(Growth, IsAWarningAfterFewRounds) {
  for (int round = 0; round < 5; ++round) submit_and_wait(new_event());
  expect_only("growth/doubtful", "few rounds");
}

TEST_P(Growth, IsAWarningWhenALongRunFollowsIt) {
  for (int round = 0; round < 10; ++round) submit_and_wait(new_event());
  for (int round = 0; round < 100; ++round) submit_and_wait(nullptr);
  expect_only("growth/doubtful", "a longer run with no rise");
}

TEST_P(Growth, IsAWarningForMemoryThatTheHostMayUseUnseen) {
  for (int round = 0; round < 10; ++round) {
    fill(list, make_ints(), round);
    finish(list);
  }
  expect_only("growth/doubtful", "use this memory unseen");
}

TEST_P(Growth, IsSilentWhenTheEventsAreWaitedOnAtTheEnd) {
  for (int round = 0; round < 50; ++round) submit_and_wait(new_event());
  for (ze_event_handle_t event : kept) EXPECT_OK(zeEventHostSynchronize(event, kForever));
  EXPECT_THAT(driver.findings(), IsEmpty());
}

TEST_P(Growth, IsSilentWhenTheirCommandsAreObservedOnlyAtTheEnd) {
  for (int round = 0; round < 50; ++round) {
    barrier(list, new_event());
    EXPECT_OK(zeCommandListDestroy(give_up(make_list())));
  }
  finish(list);
  EXPECT_THAT(driver.findings(), IsEmpty());
}

TEST_P(Growth, IsSilentOnACacheThatEvictsFromRound50) {
  for (int round = 0; round < 60; ++round) {
    submit_and_wait(new_event());
    if (kept.size() > 50) destroy_oldest();
  }
  EXPECT_THAT(driver.findings(), IsEmpty());
}

TEST_P(Growth, IsSilentOnACacheThatStopsTakingAtRound50) {
  for (int round = 0; round < 60; ++round) submit_and_wait(round < 50 ? new_event() : nullptr);
  EXPECT_THAT(driver.findings(), IsEmpty());
}

TEST_P(Growth, IsSilentOnAPoolThatGrowsBecauseAllOfItIsUsed) {
  for (int round = 0; round < 20; ++round) {
    new_event();
    for (ze_event_handle_t event : kept) barrier(list, event);
    finish(list);
    for (ze_event_handle_t event : kept) EXPECT_OK(zeEventHostReset(event));
  }
  EXPECT_THAT(driver.findings(), IsEmpty());
}

TEST_P(Growth, IsSilentOnObjectsMadeAllAtOnce) {
  for (int i = 0; i < 100; ++i) new_event();
  for (int round = 0; round < 20; ++round) submit_and_wait(nullptr);
  EXPECT_THAT(driver.findings(), IsEmpty());
}

TEST_P(Growth, UsesMarkedRoundsWhereTheCallsShowNone) {
  for (int round = 0; round < 10; ++round) {
    new_event();
    driver.mark_round();
  }
  driver.expect_finding("growth/steady", "rose by 1 a round");
}

}  // namespace
}  // namespace mockdriver::level_zero_test
