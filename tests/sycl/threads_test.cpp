// Intel's runtime with several threads: it repeats, and its thread bugs show.
// docs/reference/known-bugs.md has their causes.

#include <gmock/gmock.h>

#include <set>

#include "tests/sycl/adapter.h"

namespace mockdriver::programs {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

Result run_mode(const Adapter& adapter, const std::string& mode, Words flags) {
  flags.insert(flags.end(),
               {"--timeout", "60", "--suppress",
                MOCKDRIVER_SOURCE_DIR "/fixtures/suppressions/intel-opencl-queue-cycle.toml"});
  return adapter.run(flags, {"sycl_threads", mode});
}

Result run_order(const Adapter& adapter, const std::string& mode, int seed) {
  return run_mode(adapter, mode,
                  {"--threads", "turns", "--timing", "random", "--seed", std::to_string(seed)});
}

/// The first seed that gives a wrong result, or 0. Which one it is depends on the runtime's build.
int first_wrong_order(const Adapter& adapter, const std::string& mode, int seeds) {
  for (int seed = 1; seed <= seeds; ++seed) {
    if (run_order(adapter, mode, seed).out == "wrong\n") return seed;
  }
  return 0;
}

class SyclThreads : public ::testing::TestWithParam<Adapter> {};
INSTANTIATE_TEST_SUITE_P(Intel, SyclThreads, ::testing::Values(v1(), v2(), opencl()),
                         ::testing::PrintToStringParamName());

TEST_P(SyclThreads, RepeatForASeedAndDifferBetweenSeeds) {
  for (const std::string mode : {"own-queues", "buffer-host-tasks"}) {
    std::set<std::string> hashes;
    for (int seed = 1; seed <= 4; ++seed) {
      const Result first = run_order(GetParam(), mode, seed);
      EXPECT_EQ(first.exit, 0) << first.err;
      EXPECT_EQ(run_order(GetParam(), mode, seed).json, first.json);
      hashes.insert(first.json.substr(first.json.find("schedule_hash"), 40));
    }
    EXPECT_EQ(hashes.size(), 4U) << mode;
  }
}

TEST_P(SyclThreads, LoopsEndAndClocksAgree) {
  for (const std::string mode : {"poll-empty", "submit-time", "handshake"}) {
    for (const std::string threads : {"free", "turns"}) {
      for (Words flags : flags_of_every_policy()) {
        flags.insert(flags.end(), {"--threads", threads});
        const Result result = run_mode(GetParam(), mode, flags);
        EXPECT_EQ(result.out, "right\n") << mode << ' ' << ::testing::PrintToString(flags);
        EXPECT_THAT(result.errors(), IsEmpty()) << result.err;
      }
    }
  }
}

TEST_P(SyclThreads, AnExternalEventFromAGraphLocksAMutexTwice) {
  const Result result = run_mode(GetParam(), "external-event", {"--threads", "turns"});
  ASSERT_EQ(result.of_kind("deadlock").size(), 1U) << result.err;
  EXPECT_THAT(result.of_kind("deadlock").front().message, HasSubstr("which it holds itself"));
}

TEST(SyclThreadBugs, WaitingForAKernelBehindAHostTaskCanReturnAtOnce) {
  EXPECT_NE(first_wrong_order(v2(), "host-task-events", 1000), 0);
}

TEST(SyclThreadBugs, GraphsFinalizedAtOnceGetEachOthersArguments) {
  for (const Adapter& adapter : {v2(), opencl()}) {
    EXPECT_NE(first_wrong_order(adapter, "graphs", 30), 0) << adapter;
    EXPECT_EQ(first_wrong_order(adapter, "graphs-in-turn", 30), 0) << adapter;
  }
}

TEST(SyclThreadBugs, V1FinishesCommandsThatAnotherThreadSubmitsDuringItsWait) {
  EXPECT_NE(first_wrong_order(v1(), "shared-queue", 100), 0);
  const Adapter keeps_lock = v1().with("UR_L0_QUEUE_SYNCHRONIZE_NON_BLOCKING", "0");
  EXPECT_EQ(first_wrong_order(keeps_lock, "shared-queue", 100), 0);
}

TEST(SyclThreadBugs, OpenClNeverFlushesTheQueueOfAnotherThreadsEvent) {
  const Result result = run_mode(opencl(), "barriers", {"--threads", "turns", "--timing", "lazy"});
  EXPECT_THAT(result.errors(), Contains(HasSubstr("deadlock")));
  EXPECT_THAT(result.err, HasSubstr("its queue was not flushed"));
}

}  // namespace
}  // namespace mockdriver::programs
