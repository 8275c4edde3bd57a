#include "tests/adapters/fixture.h"

namespace mockdriver::adapters {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

using CommandBufferTest = EverywhereTest;
INSTANTIATE_EVERYWHERE(CommandBufferTest);

TEST_P(CommandBufferTest, RunsNothingUntilItIsSubmitted) {
  const auto queue = rig->queue();
  const auto data = rig->ints(2);
  queue->enqueue(fill_with(data, 1));
  const auto buffer = rig->context()->create_command_buffer();
  buffer->record(rig->multiply_add(data, 5, 0));
  buffer->finalize();
  EXPECT_THAT(read_ints(*queue, data), Each(1));
  queue->submit(*buffer);
  EXPECT_THAT(read_ints(*queue, data), Each(5));
}

TEST_P(CommandBufferTest, FollowsSyncPointsInEveryRun) {
  const auto data = rig->ints(2);
  const auto term = rig->ints(2);
  const auto sum = rig->ints(2);
  const auto buffer = rig->context()->create_command_buffer();
  const SyncPoint doubled = buffer->record(rig->multiply_add(data, 2, 0));
  const SyncPoint filled = buffer->record(fill_with(term, 1));
  const SyncPoint added = buffer->record(rig->add(sum, data, term), {filled, doubled, filled});
  buffer->record(Copy{data, sum, sum->size()}, {added});
  buffer->finalize();

  const auto queue = rig->queue();
  queue->enqueue(write_ints(data, {0, 1}));
  for (int run = 0; run < 3; ++run) queue->submit(*buffer);
  EXPECT_THAT(read_ints(*queue, data), ElementsAre(7, 15));
}

TEST_P(CommandBufferTest, KeepsEachNodesArgumentsAndOrder) {
  const auto data = rig->ints(1);
  const auto buffer = rig->context()->create_command_buffer(Order::kInOrder);
  buffer->record(fill_with(data, 1));
  for (int digit = 2; digit <= 4; ++digit) buffer->record(rig->multiply_add(data, 10, digit));
  buffer->finalize();
  const auto queue = rig->queue(Order::kOutOfOrder);
  EXPECT_THAT(read_ints(*queue, data, {queue->submit(*buffer)}), ElementsAre(1234));
}

TEST_P(CommandBufferTest, AMarkerFollowsEveryEarlierNode) {
  const auto left = rig->ints(1);
  const auto right = rig->ints(1);
  const auto buffer = rig->context()->create_command_buffer();
  buffer->record(fill_with(left, 1));
  buffer->record(fill_with(right, 2));
  buffer->record(rig->add(left, left, right), {buffer->record(Marker{})});
  buffer->finalize();
  const auto queue = rig->queue();
  queue->submit(*buffer);
  EXPECT_THAT(read_ints(*queue, left), ElementsAre(3));
}

TEST_P(CommandBufferTest, ReadsTheHostsMemoryWhenItRuns) {
  int in = 1;
  int out = 0;
  const auto data = rig->ints(1);
  const auto buffer = rig->context()->create_command_buffer(Order::kInOrder);
  buffer->record(Copy{data, &in, sizeof in});
  buffer->record(rig->multiply_add(data, 2, 0));
  buffer->record(Copy{&out, data, sizeof out});
  buffer->finalize();
  in = 21;
  rig->queue()->submit(*buffer)->wait();
  EXPECT_EQ(out, 42);
}

TEST_P(CommandBufferTest, TakesItsPlaceAmongBarriersAndOtherQueues) {
  const auto queue = rig->queue(Order::kOutOfOrder);
  const auto other = rig->queue();
  const auto left = rig->ints(1);
  const auto right = rig->ints(1);
  const auto buffer = rig->context()->create_command_buffer();
  buffer->record(rig->add(left, left, right));
  buffer->finalize();

  queue->enqueue(write_ints(left, {1}));
  queue->barrier();
  queue->submit(*buffer, {other->enqueue(fill_with(right, 10))});
  other->submit(*buffer);  // Runs of one buffer never overlap, even across queues.
  queue->barrier({other->enqueue(Marker{})});
  EXPECT_THAT(read_ints(*queue, left), ElementsAre(21));
}

TEST_P(CommandBufferTest, MayBeReleasedWhileItRuns) {
  const auto queue = rig->queue();
  const auto data = rig->ints(1);
  queue->enqueue(fill_with(data, 0));
  for (int round = 1; round <= 3; ++round) {
    const auto buffer = rig->context()->create_command_buffer(Order::kInOrder);
    const auto term = rig->ints(1);
    buffer->record(fill_with(term, round));
    buffer->record(rig->add(data, data, term));
    buffer->finalize();
    queue->submit(*buffer);
  }
  EXPECT_THAT(read_ints(*queue, data), ElementsAre(6));
}

TEST_P(CommandBufferTest, AnEmptyOneStillFollowsItsEvents) {
  const auto queue = rig->queue(Order::kOutOfOrder);
  const auto data = rig->ints(1);
  const auto buffer = rig->context()->create_command_buffer();
  buffer->finalize();
  const auto run = queue->submit(*buffer, {queue->enqueue(write_ints(data, {3}))});
  EXPECT_THAT(read_ints(*queue, data, {run}), ElementsAre(3));
}

using CommandBufferDriverTest = EachConfigurationTest;
INSTANTIATE_FOR_EACH_CONFIGURATION(CommandBufferDriverTest);

TEST_P(CommandBufferDriverTest, ProfilesTheWholeRun) {
  driver.set_timing("timed");
  driver.add_rules("[[rule]]\ncommand = 'fill'\ntakes = '2ms'");
  const auto buffer = rig->context()->create_command_buffer(Order::kInOrder);
  buffer->record(fill_with(rig->ints(1), 1));
  buffer->record(fill_with(rig->ints(1), 2));
  buffer->finalize();
  const Profile run = rig->queue(Order::kInOrder, /*profiling=*/true)->submit(*buffer)->profile();
  EXPECT_NEAR(static_cast<double>(run.ended - run.started), 4e6, 5e5);
}

TEST_P(CommandBufferDriverTest, RecordsOnceOrReplays) {
  const auto buffer = rig->context()->create_command_buffer();
  buffer->record(fill_with(rig->ints(1), 1));
  buffer->finalize();
  const auto queue = rig->queue();
  for (int run = 0; run < 3; ++run) queue->submit(*buffer);
  const bool replays = !records_natively();
  EXPECT_EQ(driver.calls("zeCommandListAppendMemoryFill") + driver.calls("clCommandFillBufferKHR"),
            replays ? 0 : 1);
  EXPECT_EQ(driver.calls("clEnqueueFillBuffer"), replays ? 3 : 0);
}

class EventCacheTest : public RigTest {
 protected:
  EventCacheTest() : RigTest({"level_zero", Backend::kLevelZero, {.event_cache_limit = 16}}) {}
};

TEST_F(EventCacheTest, KeepsNoMoreThanItsLimitAndFreesEmptyPools) {
  auto buffer = rig->context()->create_command_buffer();
  for (int node = 0; node < 1000; ++node) buffer->record(Marker{});
  buffer->finalize();
  EXPECT_THAT(driver, testing::HasLiveObjects("ze_event", ::testing::Ge(1000)));
  buffer.reset();
  EXPECT_THAT(driver, testing::HasLiveObjects("ze_event", 16));
  EXPECT_THAT(driver, testing::HasLiveObjects("ze_event_pool", 1));
}

}  // namespace
}  // namespace mockdriver::adapters
