// The events of a released command buffer go to a cache. When they were filed where no look-up
// searched, each round added one live event for each node, and all were freed at exit.

#include "tests/adapters/fixture.h"
#include "tests/adapters/regressions/heap_meter.h"

namespace mockdriver::adapters {
namespace {

constexpr int kNodes = 1024;
constexpr int kRounds = 100;

// How far each round takes its commands.
enum class Mode { kDirect, kRecord, kFinalize, kSubmit };

using Case = std::tuple<Mode, Configuration>;

std::string name_of_case(const ::testing::TestParamInfo<Case>& test) {
  constexpr std::array kModes{"direct", "record", "finalize", "submit"};
  const auto& [mode, configuration] = test.param;
  return kModes[static_cast<std::size_t>(mode)] + ("_" + configuration.name);
}

class GraphFinalizeTest : public RigTest, public ::testing::WithParamInterface<Case> {
 protected:
  // Under `instant` each round has the same number of commands in flight.
  GraphFinalizeTest() : RigTest(std::get<Configuration>(GetParam()), {"instant"}) {}

  void run_round(Queue& queue, const MemoryPtr& counters) {
    if (mode == Mode::kDirect) {
      for (int node = 0; node < kNodes; ++node) queue.enqueue(rig->count(counters, node));
      queue.finish();
      return;
    }
    const auto buffer = rig->context()->create_command_buffer();
    for (int node = 0; node < kNodes; ++node) buffer->record(rig->count(counters, node));
    if (mode == Mode::kRecord) return;
    buffer->finalize();
    if (mode == Mode::kFinalize) return;
    queue.submit(*buffer);
    queue.finish();
  }

  const Mode mode = std::get<Mode>(GetParam());
};

INSTANTIATE_TEST_SUITE_P(
    Rounds, GraphFinalizeTest,
    ::testing::Combine(::testing::Values(Mode::kDirect, Mode::kRecord, Mode::kFinalize,
                                         Mode::kSubmit),
                       ::testing::Values(configuration_named("level_zero"),
                                         configuration_named("level_zero_batched"),
                                         configuration_named("level_zero_uncached"),
                                         configuration_named("level_zero_batched_uncached"))),
    name_of_case);

TEST_P(GraphFinalizeTest, EventsAndHeapStayFlatAfterTheFirstRound) {
  const auto queue = rig->queue(Order::kOutOfOrder);
  const auto counters = rig->ints(kNodes);
  queue->enqueue(fill_with(counters, 0));
  queue->finish();

  run_round(*queue, counters);
  driver.mark_round();
  const testing::ObjectCount first = driver.objects("ze_event");
  const std::uint64_t objects = driver.live_objects();
  const std::int64_t heap = live_heap_bytes();

  for (int round = 2; round <= kRounds; ++round) {
    run_round(*queue, counters);
    driver.mark_round();
    const std::int64_t heap_now = live_heap_bytes();
    const std::uint64_t live = driver.live_objects("ze_event");
    ASSERT_EQ(live, first.live()) << "round " << round << " added " << live - first.live()
                                  << " live events";
    ASSERT_EQ(driver.live_objects(), objects) << "in round " << round;
    ASSERT_EQ(heap_now, heap) << "in round " << round;
  }

  const testing::ObjectCount last = driver.objects("ze_event");
  EXPECT_EQ(last.peak, first.peak);
  if (configuration.options.event_cache_limit > 0) {
    EXPECT_EQ(last.created, first.created) << "cached events were not reused";
  } else {
    EXPECT_EQ(last.live(), 0) << "events were kept with caching off";
  }
  const bool ran = mode == Mode::kDirect || mode == Mode::kSubmit;
  EXPECT_THAT(read_ints(*queue, counters), ::testing::Each(ran ? kRounds : 0));
}

}  // namespace
}  // namespace mockdriver::adapters
