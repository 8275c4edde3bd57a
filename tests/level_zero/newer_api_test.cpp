// What Unified Runtime's main branch calls beyond specification 1.12.

#include <unistd.h>

#include <array>
#include <cstdio>
#include <fstream>
#include <sstream>

#include "tests/level_zero/session.h"

namespace mockdriver::level_zero_test {
namespace {

class NewerApi : public LevelZeroPolicyTest {
 protected:
  /// By Intel's extension, which every build has.
  ze_event_handle_t make_poolless_event(std::uint32_t flags = 0x7) {
    const struct {
      std::uint32_t stype;
      const void* next;
      std::uint32_t flags, signal_scope, wait_scope;
    } desc{0x3001c, nullptr, flags, ZE_EVENT_SCOPE_FLAG_HOST, 0};
    using Create =
        ze_result_t (*)(ze_context_handle_t, ze_device_handle_t, const void*, ze_event_handle_t*);
    ze_event_handle_t event = nullptr;
    EXPECT_OK(reinterpret_cast<Create>(function("zexCounterBasedEventCreate2"))(context, device,
                                                                                &desc, &event));
    return own(event, zeEventDestroy);
  }

  const std::span<int> data = make_ints();
  ze_command_list_handle_t list = make_in_order();
};
INSTANTIATE_FOR_EVERY_POLICY(NewerApi, 1);

TEST_P(NewerApi, ACounterBasedEventNeedsNoPool) {
  auto* event = make_poolless_event();
  for (int value = 1; value <= 2; ++value) {
    fill(list, data, value, event);
    EXPECT_OK(zeEventHostSynchronize(event, kForever));
    EXPECT_THAT(data, Each(value));
  }
  EXPECT_EQ(driver.objects("ze_event_pool").created, 0U);
}

TEST_P(NewerApi, ALaunchBringsItsArguments) {
  const ze_event_counter_based_desc_t desc{ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_DESC};
  ze_event_handle_t event = nullptr;
  ASSERT_OK(NEWER(zeEventCounterBasedCreate)(context, device, &desc, &event));
  own(event, zeEventDestroy);
  data[0] = 7;
  int* pointer = data.data();
  std::size_t local_size = data.size_bytes();
  std::array<void*, 2> arguments{&pointer, &local_size};
  const auto launch_with = [&](const void* next) {
    return NEWER(zeCommandListAppendLaunchKernelWithArguments)(
        list, make_kernel("reverse"), {1, 1, 1}, {4, 1, 1}, arguments.data(), next, event, 0,
        nullptr);
  };
  EXPECT_FINDING(launch_with(&desc), UNSUPPORTED_FEATURE, "unsupported", "0x2003a");
  EXPECT_OK(launch_with(nullptr));
  EXPECT_OK(zeEventHostSynchronize(event, kForever));
  EXPECT_THAT(data, ElementsAre(0, 0, 0, 7));
}

TEST_P(NewerApi, ADeviceWaitsForAllItsQueuesAndLists) {
  const auto other = make_ints();
  auto* recorded = make_list();
  fill(recorded, other, 2);
  execute(make_queue(), recorded);
  fill(list, data, 1);
  EXPECT_OK(NEWER(zeDeviceSynchronize)(device));
  EXPECT_THAT(data, Each(1));
  EXPECT_THAT(other, Each(2));
}

TEST_P(NewerApi, TheDefaultContextIsNoLeak) {
  context = NEWER(zeDriverGetDefaultContext)(ze_driver);
  const auto ints = make_ints();
  fill(make_immediate(0, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS), ints, 1);
  EXPECT_THAT(ints, Each(1));
  EXPECT_INVALID(zeContextDestroy(context), INVALID_ARGUMENT, "belongs to the driver");
}

TEST_P(NewerApi, AHostFunctionRunsInItsPlace) {
  fill(list, data, 1);
  EXPECT_OK(NEWER(zeCommandListAppendHostFunction)(
      list, [](void* ints) { *static_cast<int*>(ints) += 2; }, data.data(), nullptr, nullptr, 0,
      nullptr));
  launch(list, make_kernel("multiply", data, 10), 4);
  finish(list);
  EXPECT_THAT(data, ElementsAre(30, 10, 10, 10));
}

class Graphs : public NewerApi {
 protected:
  void begin() { EXPECT_OK(NEWER(zeCommandListBeginGraphCaptureExt)(list, nullptr)); }

  ze_result_t end() {
    const ze_result_t result = NEWER(zeCommandListEndGraphCaptureExt)(list, nullptr, &graph);
    own(graph, NEWER(zeGraphDestroyExt));
    return result;
  }

  ze_executable_graph_handle_t instantiate() {
    ze_executable_graph_handle_t executable = nullptr;
    EXPECT_OK(NEWER(zeGraphInstantiateExt)(graph, nullptr, &executable));
    return own(executable, NEWER(zeExecutableGraphDestroyExt));
  }

  void replay(ze_command_list_handle_t on, ze_executable_graph_handle_t executable) {
    EXPECT_OK(NEWER(zeCommandListAppendGraphExt)(on, executable, nullptr, nullptr, 0, nullptr));
  }

  ze_graph_handle_t graph = nullptr;
  ze_command_list_handle_t fork = make_in_order();
  ze_event_handle_t event = make_poolless_event();
};
INSTANTIATE_FOR_EVERY_POLICY(Graphs, 1);

TEST_P(Graphs, ForksAndJoinsReplayAndExecutionsTakeTurns) {
  begin();
  launch(list, make_kernel("add", data, 1), 4, event);
  launch(fork, make_kernel("multiply", data, 2), 4, event, {event});
  EXPECT_EQ(NEWER(zeCommandListIsGraphCaptureEnabledExt)(fork), ZE_RESULT_QUERY_TRUE);
  barrier(list, nullptr, {event});
  ASSERT_OK(end());
  EXPECT_EQ(NEWER(zeCommandListIsGraphCaptureEnabledExt)(fork), ZE_RESULT_QUERY_FALSE);
  EXPECT_EQ(NEWER(zeGraphIsEmptyExt)(graph), ZE_RESULT_QUERY_FALSE);
  EXPECT_THAT(data, Each(0));

  auto* executable = instantiate();
  replay(list, executable);
  replay(fork, executable);
  finish(fork);
  EXPECT_THAT(data, Each(6));

  const std::string path = ::testing::TempDir() + "mockdriver-graph-" + std::to_string(getpid());
  EXPECT_OK(NEWER(zeGraphDumpContentsExt)(graph, path.c_str(), nullptr));
  std::stringstream dot;
  dot << std::ifstream(path).rdbuf();
  EXPECT_THAT(dot.str(), ::testing::AllOf(HasSubstr("kernel multiply"), HasSubstr("n1 -> n2")));
  EXPECT_EQ(std::remove(path.c_str()), 0);
}

TEST_P(Graphs, AnExternalEventTiesAGraphToOtherLists) {
  auto* external = make_poolless_event(0x47);
  begin();
  launch(list, make_kernel("multiply", data, 2), 4, external, {external});
  ASSERT_OK(end());
  fill(fork, data, 4, external);
  replay(list, instantiate());
  EXPECT_OK(zeEventHostSynchronize(external, kForever));
  EXPECT_THAT(data, Each(8));
  finish(list);
}

TEST_P(Graphs, MisuseOfACaptureIsRefused) {
  EXPECT_EQ(NEWER(zeCommandListGetGraphExt)(list, &graph),
            ZE_RESULT_ERROR_COMMAND_LIST_NOT_CAPTURING);
  begin();
  barrier(list, event);
  EXPECT_INVALID(zeEventHostSynchronize(event, kForever), GRAPH_CAPTURE_UNSUPPORTED, "graph#1");
  EXPECT_INVALID(NEWER(zeCommandListHostSynchronize)(list, 0), GRAPH_CAPTURE_UNSUPPORTED,
                 "graph#1");

  auto* rival = make_in_order();
  ze_graph_handle_t other = nullptr;
  ASSERT_OK(NEWER(zeGraphCreateExt)(context, nullptr, &other));
  EXPECT_OK(NEWER(zeCommandListBeginCaptureIntoGraphExt)(rival, other, nullptr));
  EXPECT_INVALID(zeCommandListAppendWaitOnEvents(rival, 1, &event), GRAPH_CAPTURE_MERGE_ATTEMPT,
                 "another graph");
  int destroyed = 0;
  EXPECT_OK(NEWER(zeGraphSetDestructionCallbackExt)(
      other, [](void* count) { ++*static_cast<int*>(count); }, &destroyed, nullptr));
  EXPECT_OK(NEWER(zeGraphDestroyExt)(other));
  EXPECT_EQ(destroyed, 1);

  fill(fork, data, 1, nullptr, {event});
  EXPECT_INVALID(end(), GRAPH_UNJOINED_FORKS, "forked");
  EXPECT_EQ(NEWER(zeGraphIsEmptyExt)(graph), ZE_RESULT_ERROR_INVALID_GRAPH);
}

}  // namespace
}  // namespace mockdriver::level_zero_test
