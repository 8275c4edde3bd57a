// The known bugs of Intel's runtimes, and the user's own mistakes beside them.

#include <gmock/gmock.h>

#include <csignal>
#include <sstream>
#include <tuple>

#include "mockdriver/os/child.h"
#include "mockdriver/os/files.h"
#include "tests/sycl/adapter.h"

namespace mockdriver::programs {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

/// What `line` prints, where the docs run their commands. It may save files.
std::string output_of(const std::string& line) {
  const os::TemporaryFolder folder;
  const Variables variables = any_adapter().variables;
  os::run_child({.argv = {"/bin/sh", "-c",
                          R"(cd "$1" && ln -s "$2/fixtures" && PATH=$3:$PATH && eval "$4" 2>&1)",
                          "sh", folder / "", MOCKDRIVER_SOURCE_DIR, built(""), line},
                 .environment = {variables.begin(), variables.end()},
                 .stdout_path = folder / "out",
                 .stderr_path = folder / "err"});
  return os::read_file(folder / "out");
}

TEST(KnownBug, IsShownAndNamedByItsReproducer) {
  std::istringstream ids(output_of("mockdriver explain | sed '1,/^Known bugs:/d'"));
  int count = 0;
  for (std::string id; ids >> id; ++count) {
    const std::string command =
        output_of("mockdriver explain " + id + " | sed -n 's/^To reproduce: //p'");
    EXPECT_THAT(output_of(command), HasSubstr(' ' + id + " of DPC++")) << command;
    EXPECT_THAT(os::read_file(MOCKDRIVER_SOURCE_DIR "/docs/reference/known-bugs.md"),
                HasSubstr('`' + id + '`'));
  }
  EXPECT_GE(count, 20);
}

TEST(KnownBug, FailsTheRunUnlessItIsToWarn) {
  const auto is_the_cycle = [](bool is_error) {
    return ElementsAre(
        AllOf(Field(&Found::known, "opencl-queue-cycle"), Field(&Found::is_error, is_error)));
  };
  const Result strict = opencl().run({}, {"sycl_mistakes", "none"});
  EXPECT_EQ(strict.exit, 1);
  EXPECT_THAT(strict.findings, is_the_cycle(true));
  const Result lenient = opencl().run({"--known", "warn"}, {"sycl_mistakes", "none"});
  EXPECT_EQ(lenient.exit, 0);
  EXPECT_THAT(lenient.findings, is_the_cycle(false));
}

TEST(KnownBug, AMissingFlushIsMadeUpForOnlyWhenItIsToWarn) {
  const Words command = {"sycl_workloads", "two-queues"};
  EXPECT_THAT(opencl().run({"--timing", "lazy"}, command).errors(), Contains("deadlock"));
  const Result result = opencl().run({"--timing", "lazy", "--known", "warn"}, command);
  EXPECT_EQ(result.exit, 0) << result.err;
  EXPECT_EQ(result.out, "right\n");
  EXPECT_THAT(result.findings, Contains(Field(&Found::known, "opencl-missing-flush")));
}

TEST(KnownBug, ThatIsByDesignStillCountsOnRequest) {
  EXPECT_EQ(v1().run({}, {"everyday_sycl", "solver"}).exit, 0);
  EXPECT_EQ(v1().run({"--fail-on", "growth"}, {"everyday_sycl", "solver"}).exit, 1);
}

TEST(OwnLeak, IsHiddenByNoWayToExcuseTheCycle) {
  const os::TemporaryFolder folder;
  (void)opencl().run({"--write-suppressions", folder / "written"}, {"sycl_mistakes", "none"});
  for (const Words& excuse : {Words{"--known", "warn"}, Words{"--suppress", folder / "written"},
                              Words{"--suppress", MOCKDRIVER_SOURCE_DIR
                                    "/fixtures/suppressions/intel-opencl-queue-cycle.toml"}}) {
    EXPECT_EQ(opencl().run(excuse, {"sycl_mistakes", "none"}).exit, 0) << excuse[1];
    for (const char* mode : {"leaks-queue", "leaks-in-order-queue"}) {
      EXPECT_THAT(opencl().run(excuse, {"sycl_mistakes", mode}).errors(),
                  Contains("leak cl_command_queue"))
          << excuse[1] << ' ' << mode;
    }
    EXPECT_THAT(opencl().run(excuse, {"sycl_mistakes", "leaks-allocation"}).errors(),
                ElementsAre("leak cl_usm"))
        << excuse[1];
  }
}

class OwnMistake : public ::testing::TestWithParam<Adapter> {
 protected:
  static Result run_with(const std::string& mistake) {
    return GetParam().run({"--known", "warn"}, {"sycl_mistakes", mistake});
  }
};
INSTANTIATE_TEST_SUITE_P(Intel, OwnMistake, ::testing::Values(v1(), v2(), opencl()),
                         ::testing::PrintToStringParamName());

TEST_P(OwnMistake, ALeakedQueueIsAnErrorAtTheUsersLine) {
  const Result result = run_with("leaks-queue");
  EXPECT_THAT(result.errors(), Not(IsEmpty()));
  EXPECT_THAT(result.err, HasSubstr("sycl_mistakes.cpp:"));
}

TEST_P(OwnMistake, ARaceNamesItsKernelsAsTheSourceDoes) {
  EXPECT_THAT(
      run_with("races").of_kind("race"),
      AllOf(Not(IsEmpty()),
            Each(Field(&Found::message, AllOf(HasSubstr("Second"), Not(HasSubstr("_ZTS")))))));
}

TEST_P(OwnMistake, AFailedAssertPrintsItsMessageAndAborts) {
  const Result result = run_with("fails-assert");
  EXPECT_EQ(result.exit, 128 + SIGABRT);
  EXPECT_THAT(result.err, HasSubstr("Assertion `i[0] != 5` failed"));
  EXPECT_THAT(result.errors(), ElementsAre("invalid_usage"));
  EXPECT_THAT(result.findings, Contains(Field(&Found::rule, "invalid_usage/device-assert")));
}

}  // namespace
}  // namespace mockdriver::programs
