// The kit runs one test body under many thread orders.

#include <gmock/gmock.h>

#include <mutex>
#include <set>
#include <thread>

#include "fixtures/regressions/planted/opencl_session.h"
#include "mockdriver/testing/fixture.h"

namespace mockdriver::testing {
namespace {

/// The order in which two threads get through three calls each.
std::string order_of_calls() {
  planted::cl::Session session;
  cl_command_queue queue = session.queue();
  std::mutex mutex;
  std::string order;
  const auto work = [&](char name) {
    for (int round = 0; round < 3; ++round) {
      clFlush(queue);
      const std::lock_guard lock(mutex);
      order += name;
    }
  };
  std::thread other(work, 'b');
  work('a');
  other.join();
  return order;
}

std::string order_under(const Policy& policy) {
  const Driver driver(policy);
  return order_of_calls();
}

TEST(ThreadOrders, DifferFromEachOtherAndEachRepeats) {
  // The loader starts up in the first run only.
  order_under({"lazy", 0, true});
  std::set<std::string> orders;
  for (const Policy& policy : thread_orders(40)) {
    const std::string order = order_under(policy);
    EXPECT_EQ(order_under(policy), order) << name_of(policy);
    orders.insert(order);
  }
  EXPECT_GE(orders.size(), 6U);
  EXPECT_EQ(order_under({"lazy", 0, true}), "aaabbb");
}

class InEachOrder : public EveryPolicyTest {};
INSTANTIATE_FOR_THREAD_ORDERS(InEachOrder, 3);

TEST_P(InEachOrder, TimeIsVirtualAndGoesOnFromTestToTest) {
  static auto latest = std::chrono::steady_clock::now();
  EXPECT_GE(std::chrono::steady_clock::now(), latest);
  std::thread([] { std::this_thread::sleep_for(std::chrono::hours(1)); }).join();
  EXPECT_GE(std::chrono::steady_clock::now() - latest, std::chrono::hours(1));
  latest = std::chrono::steady_clock::now();
}

}  // namespace
}  // namespace mockdriver::testing
