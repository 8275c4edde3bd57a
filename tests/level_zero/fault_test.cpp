// What a program sees when a rule fails a command or loses the device.

#include "tests/level_zero/session.h"

namespace mockdriver::level_zero_test {
namespace {

using Faults = LevelZeroPolicyTest;
INSTANTIATE_FOR_EVERY_POLICY(Faults, 1);

TEST_P(Faults, AFailedCommandShowsInItsEventAndOnceInItsList) {
  driver.add_rules(
      "[[rule]]\ncommand = 'fill'\nnth = 1\nfail = 'ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY'");
  auto* list = make_in_order();
  auto* event = make_event();
  const auto data = make_ints();
  fill(list, data, 1, event);
  barrier(list);
  EXPECT_EQ(zeEventHostSynchronize(event, kForever), ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
  EXPECT_EQ(NEWER(zeCommandListHostSynchronize)(list, kForever),
            ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
  EXPECT_THAT(data, Each(0));
  fill(list, data, 2);
  finish(list);
  EXPECT_THAT(data, Each(2));
}

TEST_P(Faults, AFailedCommandShowsInTheFenceOfItsExecution) {
  driver.add_rules("[[rule]]\ncommand = 'fill'\nnth = 2\nfail = 'ZE_RESULT_ERROR_UNKNOWN'");
  auto* queue = make_queue();
  auto *first = make_fence(queue), *second = make_fence(queue);
  for (auto* fence : {first, second}) {
    auto* list = make_list();
    fill(list, make_ints(), 1);
    execute(queue, list, fence);
  }
  EXPECT_OK(zeFenceHostSynchronize(first, kForever));
  EXPECT_EQ(zeFenceHostSynchronize(second, kForever), ZE_RESULT_ERROR_UNKNOWN);
}

TEST_P(Faults, OnceTheDeviceIsLostOnlyQueriesOfPropertiesAndDestructionWork) {
  driver.add_rules("[[rule]]\ncommand = 'fill'\nlose_device = true");
  auto* list = make_immediate();
  auto* event = make_event();
  const auto data = make_ints();
  EXPECT_OK(zeDeviceGetStatus(device));
  fill(list, data, 1, event);
  EXPECT_EQ(zeEventHostSynchronize(event, kForever), ZE_RESULT_ERROR_DEVICE_LOST);
  EXPECT_EQ(zeEventQueryStatus(event), ZE_RESULT_ERROR_DEVICE_LOST);
  EXPECT_EQ(zeDeviceGetStatus(device), ZE_RESULT_ERROR_DEVICE_LOST);
  EXPECT_EQ(zeContextGetStatus(context), ZE_RESULT_ERROR_DEVICE_LOST);
  EXPECT_EQ(zeCommandListAppendBarrier(list, nullptr, 0, nullptr), ZE_RESULT_ERROR_DEVICE_LOST);
  ze_device_properties_t properties{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
  EXPECT_OK(zeDeviceGetProperties(device, &properties));
  EXPECT_THAT(data, Each(0));
}

}  // namespace
}  // namespace mockdriver::level_zero_test
