// An in-order OpenCL queue remembers its last event, and an event holds its queue. When the queue
// held the adapter's event, neither was ever destroyed, nor their context and device.

#include "tests/adapters/fixture.h"

namespace mockdriver::adapters {
namespace {

class QueueEventCycleTest : public RigTest, public ::testing::WithParamInterface<Order> {
 protected:
  QueueEventCycleTest() : RigTest(configuration_named("opencl")) {}
};

INSTANTIATE_TEST_SUITE_P(Queue, QueueEventCycleTest,
                         ::testing::Values(Order::kInOrder, Order::kOutOfOrder),
                         [](const auto& test) {
                           return test.param == Order::kInOrder ? "InOrder" : "OutOfOrder";
                         });

TEST_P(QueueEventCycleTest, ReleasingEverythingDestroysEverything) {
  const std::weak_ptr<Device> device = rig->context()->device();
  const std::weak_ptr<Context> context = rig->context();
  std::weak_ptr<Queue> queue;
  std::weak_ptr<Event> event;
  {
    const auto held_queue = rig->queue(GetParam());
    const auto held_event = held_queue->enqueue(Marker{});
    queue = held_queue;
    event = held_event;
    held_queue->finish();
    EXPECT_TRUE(held_queue->is_empty());
    rig.reset();
  }

  EXPECT_TRUE(queue.expired()) << "the queue is still alive";
  EXPECT_TRUE(event.expired()) << "the event is still alive";
  EXPECT_TRUE(context.expired()) << "the context is still alive";
  EXPECT_TRUE(device.expired()) << "the device is still alive";
  EXPECT_THAT(driver, testing::HasNoLiveObjects());
}

}  // namespace
}  // namespace mockdriver::adapters
