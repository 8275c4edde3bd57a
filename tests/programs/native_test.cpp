#include <gmock/gmock.h>

#include "tests/programs/run.h"

namespace mockdriver::programs {
namespace {

using ::testing::_;
using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;
using ::testing::UnorderedElementsAre;

class NativeProgram : public ::testing::TestWithParam<std::string> {
 protected:
  static std::string name() { return GetParam() + "_workloads"; }
};

TEST_P(NativeProgram, ThatIsCorrectHasNoFindingUnderAnyPolicy) {
  for (const char* mode : {"submit-loop", "collected-events", "levelling-cache", "threads",
                           "callback", "fork", "exec"}) {
    for (const Words& policy : flags_of_every_policy()) {
      const Result result = run(policy, {built(name()), mode});
      EXPECT_EQ(result.exit, 0) << result.err;
      EXPECT_THAT(result.out, HasSubstr("right")) << result.err;
      EXPECT_THAT(result.errors(), IsEmpty()) << result.err;
    }
  }
}

TEST_P(NativeProgram, OfAnEverydayShapePassesUnderEveryPolicy) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "what is reachable through ThreadSanitizer's heap is not known";
#endif
  const std::string program = "everyday_" + GetParam();
  const Words modes = modes_of(program);
  ASSERT_GE(modes.size(), 22U);
  for (const std::string& mode : modes) {
    for (const Words& policy : flags_of_every_policy_and_check()) {
      const Result result = run(policy, {built(program), mode});
      EXPECT_EQ(result.exit, 0) << result.err;
      EXPECT_EQ(result.out, "right\n") << result.err;
    }
  }
}

TEST_P(NativeProgram, IsReportedOnBothSidesOfAnExec) {
  EXPECT_THAT(run({}, {built(name()), "exec"}).processes,
              UnorderedElementsAre(name() + " exec", "after-exec one-round"));
}

TEST_P(NativeProgram, ChargesAForkedChildWithItsOwnLeaksAlone) {
  const Result result = run({}, {built(name()), "child-leaks"});
  EXPECT_EQ(result.exit, 1);
  EXPECT_THAT(result.processes, SizeIs(2));
  EXPECT_THAT(result.findings, Each(AllOf(Field(&Found::frames, HasSubstr("child_leaks")),
                                          Field(&Found::processes, ElementsAre(_)))));
}

INSTANTIATE_TEST_SUITE_P(Api, NativeProgram, ::testing::Values("level_zero", "opencl"),
                         [](const auto& test) { return test.param; });

TEST(Clinfo, CompletesWithNoError) {
  const Result result = run({}, {"clinfo"});
  if (result.exit == 127 && std::getenv("CI") == nullptr) GTEST_SKIP() << "clinfo is not installed";
  EXPECT_EQ(result.exit, 0) << result.err;
  EXPECT_THAT(result.findings, IsEmpty());
  EXPECT_THAT(result.out, HasSubstr("Intel(R) Arc(TM) A770 Graphics"));
  EXPECT_THAT(result.out, ::testing::Not(HasSubstr(": error ")));
}

}  // namespace
}  // namespace mockdriver::programs
