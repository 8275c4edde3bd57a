// A command's wait list leaves out the events that are already complete. Its storage was lost when
// that left none, which only a fast device or an earlier wait brings about.

#include <level_zero/ze_api.h>

#include "mockdriver/testing/mock_calls.h"
#include "tests/adapters/fixture.h"
#include "tests/adapters/regressions/heap_meter.h"

namespace mockdriver::adapters {
namespace {

using ::testing::_;

struct Completion {
  const char* name;
  bool barrier;
  bool dependency;
  std::uint32_t left_to_wait_for;
};

class BarrierWaitListTest : public testing::DriverTest,
                            public ::testing::WithParamInterface<Completion> {
 protected:
  // Enqueues a read that follows a barrier of its own queue and a fill of another.
  int read_behind_barrier() {
    int value = 0;
    const Rig rig{find_device(Backend::kLevelZero), {}};
    const auto queue = rig.queue(Order::kOutOfOrder);
    const auto other = rig.queue();
    const auto data = rig.ints(1);
    {
      const StoppedDevice stopped{driver};
      queue->enqueue(fill_with(data, 5));
      queue->barrier();
      const auto dependency = other->enqueue(fill_with(rig.ints(1), 0));
      if (GetParam().barrier) driver.complete(driver.pending("barrier").back());
      if (GetParam().dependency) driver.complete(driver.pending("fill").back());
      queue->enqueue(Copy{&value, data, sizeof value}, {dependency});
    }
    queue->finish();
    return value;
  }
};

INSTANTIATE_TEST_SUITE_P(Complete, BarrierWaitListTest,
                         ::testing::Values(Completion{"None", false, false, 2},
                                           Completion{"OnlyTheBarrier", true, false, 1},
                                           Completion{"OnlyTheDependency", false, true, 1},
                                           Completion{"All", true, true, 0}),
                         [](const auto& test) { return test.param.name; });

TEST_P(BarrierWaitListTest, WaitsForWhatIsPendingAndFreesItsStorage) {
  testing::Driver::require_mock("it decides which commands are complete");
  MOCK_DRIVER_CALLS(calls, zeCommandListAppendMemoryCopy);
  EXPECT_CALL(calls, zeCommandListAppendMemoryCopy(_, _, _, _, _, GetParam().left_to_wait_for, _))
      .Times(2);

  EXPECT_EQ(read_behind_barrier(), 5);  // Also makes every allocation that is made only once.
  const std::int64_t before = live_heap_bytes();
  const int value = read_behind_barrier();
  const std::int64_t lost = live_heap_bytes() - before;

  EXPECT_EQ(value, 5);
  EXPECT_EQ(lost, 0) << "the wait list lost " << lost << " bytes";
}

}  // namespace
}  // namespace mockdriver::adapters
