// The three bugs of docs/guide/test-an-adapter.md, on Intel's adapters as they ship.

#include <gmock/gmock.h>

#include "tests/sycl/adapter.h"

namespace mockdriver::programs {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

auto is_the_lost_wait_list() {
  return AllOf(Field(&Found::kind, "heap_leak"), Field(&Found::bytes, 16), Field(&Found::count, 2),
               Field(&Found::frames, HasSubstr("insertActiveBarriers")));
}

TEST(BarrierWaitList, IsLostOnV1WhenTheBarrierIsAlreadyComplete) {
  const Result result = v1().run({"--heap-leaks"}, {"barrier_wait_list"});
  EXPECT_EQ(result.out, "5\n");
  EXPECT_EQ(result.exit, 1);
  EXPECT_THAT(result.findings, ElementsAre(is_the_lost_wait_list())) << result.err;
}

TEST(BarrierWaitList, IsNotLostOnV2) {
  const Result result = v2().run({"--heap-leaks"}, {"barrier_wait_list"});
  EXPECT_EQ(result.out, "5\n");
  EXPECT_EQ(result.exit, 0) << result.err;
}

TEST(BarrierWaitList, WithNoWaitTimingAloneDecides) {
  const Adapter filtering = v1().with("SYCL_PI_LEVEL_ZERO_FILTER_EVENT_WAIT_LIST", "1");
  const auto findings_under = [&](const char* timing) {
    return filtering.run({"--heap-leaks", "--timing", timing}, {"barrier_wait_list", "no-wait"})
        .findings;
  };
  EXPECT_THAT(findings_under("instant"), ElementsAre(is_the_lost_wait_list()));
  EXPECT_THAT(findings_under("lazy"), IsEmpty());
}

TEST(QueueEventCycle, LeaksTheQueueItsEventAndItsContext) {
  const Result result = any_adapter().run({"--heap-leaks"}, {"queue_event_cycle", "in-order"});
  EXPECT_EQ(result.exit, 1);
  EXPECT_THAT(result.errors(), ElementsAre("heap_leak", "leak cl_command_queue"));
  EXPECT_THAT(result.of_kind("leak"),
              ElementsAre(Field(&Found::folded, ElementsAre("leak cl_context", "leak cl_event"))));
  // All four: the driver's own memory must keep none of them reachable.
  EXPECT_THAT(result.of_kind("heap_leak"),
              ElementsAre(AllOf(Field(&Found::indirect, true), Field(&Found::bytes, 176),
                                Field(&Found::count, 4))));
}

TEST(QueueEventCycle, DoesNotFormOnAnOutOfOrderQueue) {
  const Result result = any_adapter().run({"--heap-leaks"}, {"queue_event_cycle", "out-of-order"});
  EXPECT_EQ(result.exit, 0) << result.err;
}

TEST(GraphFinalize, PilesUpEventsOnV1) {
  for (const Adapter& adapter : {v1(), v1_with_regular_lists()}) {
    for (const char* mode : {"finalize", "submit"}) {
      const Result result = adapter.run({}, {"graph_finalize", mode, "64", "10"});
      EXPECT_EQ(result.exit, 1);
      EXPECT_THAT(result.out, HasSubstr("64 of 64"));
      EXPECT_THAT(result.errors(), ElementsAre("growth ze_event")) << result.err;
      EXPECT_THAT(result.findings,
                  Contains(AllOf(Field(&Found::message, HasSubstr("by 64 a round")),
                                 Field(&Found::frames, HasSubstr("urCommandBufferAppend")))));
    }
  }
}

TEST(GraphFinalize, IsAnErrorInASmallRun) {
  EXPECT_THAT(v1().run({}, {"graph_finalize", "finalize", "48", "14"}).errors(),
              ElementsAre("growth ze_event"));
}

TEST(GraphFinalize, IsCleanWithoutFinalizingAndOnV2) {
  const auto expect_clean = [](const Adapter& adapter, const char* mode) {
    const Result result = adapter.run({}, {"graph_finalize", mode, "64", "10"});
    EXPECT_EQ(result.exit, 0) << adapter << result.err;
    EXPECT_THAT(result.findings, IsEmpty()) << adapter << result.err;
  };
  for (const char* mode : {"direct", "record"}) {
    for (const Adapter& adapter : {v1(), v1_with_regular_lists(), v2()}) {
      expect_clean(adapter, mode);
    }
  }
  expect_clean(v2(), "finalize");
  expect_clean(v2(), "submit");
}

TEST(GraphFinalize, WithNoEventCacheEventsDoNotGrow) {
  const Result result =
      v1().with("UR_L0_DISABLE_EVENTS_CACHING", "1").run({}, {"graph_finalize", "finalize"});
  EXPECT_THAT(result.errors(), Not(Contains("growth ze_event")));
  EXPECT_LT(result.peak.at("ze_event"), 2 * 64);
}

TEST(GraphFinalize, IsFoundAtTheReportedSize) {
  const Result result = v1().run({}, {"graph_finalize", "finalize", "1024", "100"});
  EXPECT_THAT(result.findings,
              Contains(Field(&Found::message, HasSubstr("by 1024 a round for 100 rounds"))));
}

TEST(ThreeBugs, GiveTheSameReportEveryTime) {
  const auto expect_repeats = [](const Adapter& adapter, const Words& flags, const char* program) {
    const Result first = adapter.run(flags, {program});
    ASSERT_EQ(first.exit, 1);
    for (int repeat = 1; repeat < 20; ++repeat) {
      ASSERT_EQ(adapter.run(flags, {program}).json, first.json);
    }
  };
  expect_repeats(v1(), {"--heap-leaks"}, "barrier_wait_list");
  expect_repeats(any_adapter(), {"--heap-leaks"}, "queue_event_cycle");
  expect_repeats(v1(), {}, "graph_finalize");
}

}  // namespace
}  // namespace mockdriver::programs
