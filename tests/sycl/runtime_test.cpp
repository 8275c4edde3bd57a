// What else Intel's runtime does on the mock: listing devices, correct programs, reported bugs.

#include <gmock/gmock.h>

#include "tests/sycl/adapter.h"

namespace mockdriver::programs {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::UnorderedElementsAre;

TEST(SyclLs, ListsAnA770ThroughBothApis) {
  const Result result = any_adapter().run({}, {MOCKDRIVER_SYCL_ROOT "/bin/sycl-ls", "--verbose"});
  EXPECT_EQ(result.exit, 0) << result.err;
  EXPECT_THAT(result.out, HasSubstr("[opencl:gpu]"));
  EXPECT_THAT(result.out, ContainsRegex(R"(\[level_zero:gpu\][^]]*\][^[]*, Intel\(R\) Arc\(TM\) )"
                                        R"(A770 Graphics 12\.55\.8 \[1\.15\.39183\+1\])"));

  const std::size_t start =
      result.out.find("Name     : Intel(R) oneAPI Unified Runtime over Level");
  ASSERT_NE(start, std::string::npos);
  const std::string details =
      result.out.substr(start, result.out.find("Platform [", start) - start);
  EXPECT_THAT(details,
              AllOf(ContainsRegex("DeviceID +: 22176"), HasSubstr("intel_gpu_acm_g10"),
                    HasSubstr(" ext_oneapi_limited_graph"), HasSubstr(" ext_oneapi_graph")));
}

TEST(Script, GivesOneReportThatNamesEachProgram) {
  const Result result = v1().run(
      {}, {"/bin/sh", "-c", R"("$1" & "$2" finalize; "$3" one-round; wait)", "sh",
           built("barrier_wait_list"), built("graph_finalize"), built("opencl_workloads")});
  EXPECT_EQ(result.exit, 1);
  EXPECT_THAT(result.processes, UnorderedElementsAre("barrier_wait_list", "graph_finalize finalize",
                                                     "opencl_workloads one-round"));
  EXPECT_THAT(result.errors(), ElementsAre("growth ze_event"));
  EXPECT_THAT(result.findings,
              ::testing::Each(Field(&Found::processes, ElementsAre("graph_finalize finalize"))));
}

class SyclProgram : public ::testing::TestWithParam<Adapter> {};

TEST_P(SyclProgram, ThatIsCorrectHasNoErrorUnderAnyPolicy) {
  for (const std::string mode : {"submit-loop", "collected-events", "levelling-cache", "threads",
                                 "callback", "buffers", "copies", "profiling"}) {
    for (Words flags : flags_of_every_policy()) {
      // These two have in-order queues.
      if (GetParam().name == "opencl" && (mode == "submit-loop" || mode == "threads")) {
        flags.insert(flags.end(), {"--known", "warn"});
      }
      const Result result = GetParam().run(flags, {"sycl_workloads", mode});
      EXPECT_EQ(result.exit, 0) << result.err;
      EXPECT_EQ(result.out, "right\n") << result.err;
    }
  }
}

TEST_P(SyclProgram, InAnEverydayShapePassesUnderEveryPolicy) {
  const Words modes = modes_of("everyday_sycl", GetParam().variables);
  ASSERT_GE(modes.size(), 24U);
  for (const std::string& mode : modes) {
    for (Words flags : flags_of_every_policy_and_check()) {
      const std::string timing = flags[1];
      // It takes seconds.
      if (mode == "long-host-task-pipeline" && timing != "timed") continue;
      flags.insert(flags.end(), {"--known", "warn"});
      const Result result = GetParam().run(flags, {"everyday_sycl", mode});
      EXPECT_THAT(result.errors(), IsEmpty()) << result.err;
      if (result.out != "right\n" && GetParam().name == "v1" && mode == "replayed-graph") {
        // No flag makes the results of a faulty runtime right.
        EXPECT_THAT(result.findings, Contains(Field(&Found::known, "v1-graph-replay")));
        continue;
      }
      EXPECT_EQ(result.exit, 0) << mode << ' ' << timing << '\n' << result.err;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Adapter, SyclProgram, ::testing::Values(v1(), v2(), opencl()),
                         [](const auto& test) { return test.param.name; });

TEST(ReportedBug, ABarrierOnV2OrdersOnlyOneOfItsLists) {
  const Words command = {"reported_bugs", "barrier-order"};
  const Result lucky = v2().run({"--timing", "instant"}, command);
  EXPECT_EQ(lucky.out, "right\n");
  EXPECT_THAT(lucky.findings, ElementsAre(Field(&Found::kind, "race")));
  EXPECT_EQ(v2().run({"--timing", "lazy"}, command).out, "wrong\n");
  EXPECT_EQ(v1().run({"--timing", "lazy"}, command).exit, 0);
}

TEST(ReportedBug, FlushingAnOpenClQueueWaitsForIt) {
  const Words command = {"reported_bugs", "flush"};
  const Result result = opencl().run({"--scenario", scenario("hold-first-kernel-opencl")}, command);
  EXPECT_THAT(result.of_kind("deadlock"),
              ElementsAre(AllOf(Field(&Found::message, HasSubstr("clFinish")),
                                Field(&Found::frames, HasSubstr("urQueueFlush")))));
  EXPECT_EQ(v2().run({"--scenario", scenario("hold-first-kernel-level-zero")}, command).exit, 0);
}

TEST(ReportedBug, ASharedBarrierEventIsReleasedTwiceOnV1) {
  const Words command = {"reported_bugs", "shared-barrier"};
  EXPECT_THAT(v1().run({"--timing", "lazy"}, command).out, HasSubstr("pending again"));
  EXPECT_EQ(v2().run({"--timing", "lazy"}, command).exit, 0);
}

TEST(ReportedBug, AProfilingTagHasNoTimestampsWhenTheClockReadsZero) {
  const Words command = {"reported_bugs", "profiling-tag"};
  for (const Adapter& adapter : {v1(), v2()}) {
    EXPECT_THAT(adapter.run({"--scenario", scenario("clock-reads-zero")}, command).err,
                HasSubstr("PROFILING_INFO_NOT_AVAILABLE"));
    EXPECT_EQ(adapter.run({}, command).exit, 0);
  }
}

TEST(ReportedBug, MemoryAdviceSwallowsAFailedSubmissionOnV1) {
  const Words flags = {"--scenario", scenario("first-submission-fails")};
  const Result advice = v1_with_regular_lists().run(flags, {"reported_bugs", "advise"});
  EXPECT_THAT(advice.out, HasSubstr("the hint was accepted"));
  EXPECT_THAT(advice.errors(), Not(Contains("unmatched_rule")));

  const Result prefetch = v1_with_regular_lists().run(flags, {"reported_bugs", "prefetch"});
  EXPECT_THAT(prefetch.out, IsEmpty());
  EXPECT_THAT(prefetch.err, HasSubstr("OUT_OF_DEVICE_MEMORY"));
}

}  // namespace
}  // namespace mockdriver::programs
