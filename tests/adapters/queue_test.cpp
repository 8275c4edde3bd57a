#include <array>
#include <random>
#include <thread>

#include "tests/adapters/fixture.h"

namespace mockdriver::adapters {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

using QueueTest = EverywhereTest;
INSTANTIATE_EVERYWHERE(QueueTest);

TEST_P(QueueTest, RunsInOrderAcrossEngines) {
  const auto queue = rig->queue();
  const auto data = rig->ints(3);
  queue->enqueue(write_ints(data, {1, 2, 3}));
  queue->enqueue(rig->multiply_add(data, 10, 1));
  queue->enqueue(write_ints(data, {7}));
  queue->enqueue(rig->multiply_add(data, 2, 0));
  EXPECT_THAT(read_ints(*queue, data), ElementsAre(14, 42, 62));
}

TEST_P(QueueTest, KeepsOrderOverSeveralBatches) {
  const auto queue = rig->queue();
  const auto counter = rig->ints(1);
  queue->enqueue(fill_with(counter, 0));
  for (int step = 0; step < 150; ++step) queue->enqueue(rig->count(counter, 0));
  EXPECT_THAT(read_ints(*queue, counter), ElementsAre(150));
}

TEST_P(QueueTest, FollowsEventsOutOfOrder) {
  const auto queue = rig->queue(Order::kOutOfOrder);
  const auto left = rig->ints(2);
  const auto right = rig->ints(2);
  const auto sum = rig->ints(2);
  const auto written = queue->enqueue(write_ints(left, {1, 2}));
  const auto filled = queue->enqueue(fill_with(right, 10));
  const auto added = queue->enqueue(rig->add(sum, left, right), {written, filled, written});
  EXPECT_THAT(read_ints(*queue, sum, {added}), ElementsAre(11, 12));
}

TEST_P(QueueTest, BarriersSeparateAllCommands) {
  const auto queue = rig->queue(Order::kOutOfOrder);
  const auto left = rig->ints(2);
  const auto right = rig->ints(2);
  const auto sum = rig->ints(2);
  queue->enqueue(write_ints(left, {1, 2}));
  queue->enqueue(fill_with(right, 10));
  queue->barrier();
  queue->enqueue(rig->add(sum, left, right));
  queue->barrier();
  queue->barrier();
  EXPECT_THAT(read_ints(*queue, sum), ElementsAre(11, 12));
}

TEST_P(QueueTest, AFullBarrierCoversWhatAPartialOneLeftOut) {
  const auto queue = rig->queue(Order::kOutOfOrder);
  const auto named = rig->ints(1);
  const auto left_out = rig->ints(1);
  queue->enqueue(write_ints(left_out, {2}));
  queue->barrier({queue->enqueue(fill_with(named, 1))});
  queue->enqueue(rig->multiply_add(named, 3, 0));
  queue->barrier();
  queue->enqueue(rig->add(named, named, left_out));
  EXPECT_THAT(read_ints(*queue, named, {queue->enqueue(Marker{})}), ElementsAre(5));
}

TEST_P(QueueTest, WaitsForAQueueThatNobodyFlushed) {
  const auto producer = rig->queue();
  const auto consumer = rig->queue();
  const auto data = rig->ints(2);
  EXPECT_THAT(read_ints(*consumer, data, {producer->enqueue(fill_with(data, 9))}), Each(9));
}

TEST_P(QueueTest, PollingEnds) {
  for (const Order order : {Order::kInOrder, Order::kOutOfOrder}) {
    const auto queue = rig->queue(order);
    EXPECT_TRUE(queue->is_empty());
    const auto data = rig->ints(2);
    const auto filled = queue->enqueue(fill_with(data, 1));
    while (!filled->is_complete()) std::this_thread::yield();
    queue->enqueue(rig->multiply_add(data, 2, 0));
    while (!queue->is_empty()) std::this_thread::yield();
    EXPECT_THAT(read_ints(*rig->queue(), data), Each(2));
  }
}

TEST_P(QueueTest, KeepsWhatPendingCommandsUse) {
  std::shared_ptr<Event> done;
  Ints result(2);
  {
    const auto queue = rig->queue();
    const auto kind = rig->device().has_device_memory ? MemoryKind::kDevice : MemoryKind::kBuffer;
    const auto data = rig->ints(2, kind);
    queue->enqueue(fill_with(data, 4));
    queue->enqueue(rig->multiply_add(data, 2, 1));
    done = queue->enqueue(Copy{result.data(), data, data->size()});
    rig.reset();
  }
  done->wait();
  EXPECT_THAT(result, Each(9));
}

TEST_P(QueueTest, ProfilesInOrder) {
  const auto queue = rig->queue(Order::kInOrder, /*profiling=*/true);
  const auto data = rig->ints(4096);
  const auto fill = queue->enqueue(fill_with(data, 1));
  const auto launch = queue->enqueue(rig->multiply_add(data, 2, 0));
  const Profile second = launch->profile();
  const Profile first = fill->profile();
  EXPECT_LE(first.queued, first.started);
  EXPECT_LE(first.started, first.ended);
  EXPECT_LE(first.ended, second.started);
  EXPECT_LE(second.started, second.ended);
  EXPECT_LT(first.queued, second.ended);
}

TEST_P(QueueTest, ServesSeveralThreads) {
  constexpr int kThreads = 3;
  constexpr int kSteps = 20;
  const auto shared = rig->queue(Order::kOutOfOrder);
  const auto kernel = rig->kernel("multiply_add");
  std::array<Ints, kThreads> results;
  const auto work = [&](int thread) {
    const auto own = rig->queue();
    const auto data = rig->ints(1);
    auto last = own->enqueue(fill_with(data, 0));
    for (int step = 0; step < kSteps; ++step) {
      const Launch launch{kernel, {data, bytes_of(1), bytes_of(thread)}, Range::of(1)};
      last = (step % 2 == 0 ? shared : own)->enqueue(launch, {last});
      if (step % 7 == 0) shared->finish();
    }
    results[static_cast<std::size_t>(thread)] = read_ints(*shared, data, {last});
  };
  {
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (int thread = 0; thread < kThreads; ++thread) threads.emplace_back(work, thread);
  }
  EXPECT_THAT(results, ElementsAre(Ints{0}, Ints{kSteps}, Ints{2 * kSteps}));
}

// Each command names only the last user of its cell, unless the queue's own order covers that.
TEST_P(QueueTest, AgreesWithASequentialModelOnRandomPrograms) {
  constexpr std::size_t kCells = 4;
  std::mt19937 random{static_cast<unsigned>(std::get<1>(GetParam()).seed)};
  const std::array queues{rig->queue(), rig->queue(Order::kOutOfOrder)};
  struct Cell {
    MemoryPtr memory;
    int value = 0;
    std::shared_ptr<Event> last_use;
    std::size_t queue = 0;
    bool behind_barrier = false;
  };
  std::array<Cell, kCells> cells;
  for (Cell& cell : cells) {
    cell.memory = rig->ints(1);
    cell.last_use = queues[0]->enqueue(fill_with(cell.memory, 0));
  }
  for (int step = 1; step <= 120; ++step) {
    Cell& cell = cells[random() % kCells];
    const std::size_t index = random() % queues.size();
    Queue& queue = *queues[index];
    const bool ordered = cell.queue == index && (index == 0 || cell.behind_barrier);
    const Events after = ordered ? Events{} : Events{cell.last_use};
    const auto use = [&](const Command& command, int value) {
      cell = {cell.memory, value, queue.enqueue(command, after), index};
    };
    switch (random() % 6) {
      case 0:
        use(write_ints(cell.memory, {step}), step);
        break;
      case 1:
        queue.barrier();
        for (Cell& each : cells) each.behind_barrier = each.behind_barrier || each.queue == index;
        break;
      case 2:
        ASSERT_THAT(read_ints(queue, cell.memory, after), ElementsAre(cell.value)) << step;
        break;
      default:
        use(rig->multiply_add(cell.memory, -1, step), step - cell.value);
    }
  }
  for (const Cell& cell : cells) {
    EXPECT_THAT(read_ints(*queues[1], cell.memory, {cell.last_use}), ElementsAre(cell.value));
  }
}

TEST_P(QueueTest, CopiesAndFillsAtOffsets) {
  const auto queue = rig->queue();
  const auto data = rig->ints(8);
  queue->enqueue(write_ints(data, {0, 1, 2, 3, 4, 5, 6, 7}));
  queue->enqueue(Copy{{data, 24}, {data, 4}, 8});
  queue->enqueue(Fill{{data, 8}, bytes_of(std::array{8, 9}), 16});
  queue->enqueue(Copy{data, {data, 4}, 0});
  EXPECT_THAT(read_ints(*queue, data), ElementsAre(0, 1, 8, 9, 8, 9, 1, 2));
}

TEST_P(QueueTest, FillsWithPatternsThatDriversRefuse) {
  const auto queue = rig->queue();
  const auto data = rig->ints(7);
  queue->enqueue(Fill{data, bytes_of(std::array{1, 2, 3}), 24});
  queue->enqueue(Fill{{data, 20}, bytes_of(std::array{8, 9}), 8});
  EXPECT_THAT(read_ints(*queue, data), ElementsAre(1, 2, 3, 1, 2, 8, 9));
}

TEST_P(QueueTest, UsesEveryKindOfUnifiedMemory) {
  for (const MemoryKind kind : {MemoryKind::kHost, MemoryKind::kDevice, MemoryKind::kShared}) {
    if (!supports(rig->device(), kind)) GTEST_SKIP() << "the device lacks unified shared memory";
    const auto queue = rig->queue();
    const auto data = rig->context()->allocate(kind, 4 * sizeof(int), 64);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(data->address()) % 64, 0);
    queue->enqueue(fill_with(data, 5));
    queue->enqueue(Launch{rig->kernel("write_ids"), {Location{data, 8}}, Range::of(2)});
    EXPECT_THAT(read_ints(*queue, data), ElementsAre(5, 5, 0, 1));
    if (kind == MemoryKind::kDevice) continue;
    EXPECT_EQ(static_cast<const int*>(data->address())[3], 1);
  }
}

TEST_P(QueueTest, LaunchesOverRanges) {
  const auto queue = rig->queue();
  const auto data = rig->ints(6);
  const auto launch = [&](const char* name, const Range& range) {
    queue->enqueue(Launch{rig->kernel(name), {data}, range});
    return read_ints(*queue, data);
  };
  EXPECT_THAT(launch("write_coordinates", {.global = {3, 2}, .dimensions = 2}),
              ElementsAre(0, 1, 2, 10, 11, 12));
  EXPECT_THAT(launch("write_ids", {.global = {2}, .offset = {4}}), ElementsAre(0, 1, 2, 10, 4, 5));
  EXPECT_THAT(launch("write_ids", Range::of(0)), ElementsAre(0, 1, 2, 10, 4, 5));
  EXPECT_THAT(launch("write_ids", Range::of(4)), ElementsAre(0, 1, 2, 3, 4, 5));
}

TEST_P(QueueTest, PassesLocalMemoryAndNullPointers) {
  const auto queue = rig->queue();
  const auto data = rig->ints(6);
  queue->enqueue(write_ints(data, {1, 2, 3, 4, 5, 6}));
  queue->enqueue(Launch{rig->kernel("reverse_groups"),
                        {data, LocalMemory{3 * sizeof(int)}},
                        {.global = {6}, .group = {3}}});
  queue->enqueue(Launch{rig->kernel("write_whether_null"),
                        {data, Location{static_cast<void*>(nullptr)}},
                        Range::of(1)});
  EXPECT_THAT(read_ints(*queue, data), ElementsAre(1, 2, 1, 6, 5, 4));
}

using QueueTimingTest = EachConfigurationTest;
INSTANTIATE_FOR_EACH_CONFIGURATION(QueueTimingTest);

TEST_P(QueueTimingTest, IsEmptyOnlyOnceItsLastCommandIsComplete) {
  for (const Order order : {Order::kInOrder, Order::kOutOfOrder}) {
    const auto queue = rig->queue(order);
    const StoppedDevice stopped{driver};
    queue->enqueue(fill_with(rig->ints(1), 1));
    const auto last = queue->enqueue(fill_with(rig->ints(1), 2));
    EXPECT_FALSE(queue->is_empty());
    driver.complete(driver.pending("fill").at(0));
    EXPECT_FALSE(queue->is_empty());
    EXPECT_FALSE(last->is_complete());
    driver.complete_all();
    EXPECT_TRUE(queue->is_empty());
    EXPECT_TRUE(last->is_complete());
  }
}

TEST_P(QueueTimingTest, OutOfOrderCommandsDoNotWaitForEachOther) {
  const auto queue = rig->queue(Order::kOutOfOrder);
  const StoppedDevice stopped{driver};
  const auto fill = queue->enqueue(fill_with(rig->ints(1), 1));
  const auto write = queue->enqueue(write_ints(rig->ints(1), {2}));
  queue->flush();
  driver.complete(driver.pending("copy").at(0));
  EXPECT_TRUE(write->is_complete());
  EXPECT_FALSE(fill->is_complete());
}

TEST_P(QueueTimingTest, FinishedCommandsDoNotPileUpBehindASlowOne) {
  if (!configuration.options.immediate_lists) GTEST_SKIP() << "a queue's batches retire in order";
  const auto queue = rig->queue(Order::kOutOfOrder);
  const StoppedDevice stopped{driver};
  const auto data = rig->ints(1);
  const auto slow = queue->enqueue(fill_with(rig->ints(1), 1));
  for (int round = 0; round < 50; ++round) {
    const auto quick = queue->enqueue(fill_with(data, round));
    queue->flush();
    driver.complete(driver.pending("fill").back());
    quick->wait();
  }
  EXPECT_FALSE(slow->is_complete());
  EXPECT_THAT(driver, testing::HasLiveObjects("*_event", ::testing::Le(3)));
}

TEST_P(QueueTimingTest, ProfilesTheTimeThatACommandTook) {
  driver.set_timing("timed");
  driver.add_rules("[[rule]]\ncommand = 'fill'\ntakes = '5ms'");
  const auto queue = rig->queue(Order::kInOrder, /*profiling=*/true);
  const Profile profile = queue->enqueue(fill_with(rig->ints(1), 1))->profile();
  EXPECT_NEAR(static_cast<double>(profile.ended - profile.started), 5e6, 1e3);
}

// The default device's timestamps have 32 bits of 52 ns, so they wrap after 223.3 s.
TEST_P(QueueTimingTest, ProfilesAcrossAWrapOfTheTimestamps) {
  driver.set_timing("timed");
  driver.add_rules("[[rule]]\ncommand = 'fill'\ntakes = '10s'");
  driver.advance(std::chrono::seconds{220});
  const auto queue = rig->queue(Order::kInOrder, /*profiling=*/true);
  const Profile profile = queue->enqueue(fill_with(rig->ints(1), 1))->profile();
  EXPECT_NEAR(static_cast<double>(profile.ended - profile.started), 1e10, 1e3);
  EXPECT_LT(profile.started - profile.queued, 1'000'000);
}

}  // namespace
}  // namespace mockdriver::adapters
