// Under and around test runners.

#include <cstdlib>
#include <filesystem>

#include "tests/cli/shell.h"

namespace mockdriver {
namespace {

class Runners : public ShellTest {
 protected:
  /// Debian keeps LLVM's tools off the path.
  static void SetUpTestSuite() {
    std::string path = std::getenv("PATH");
    for (const auto& entry : std::filesystem::directory_iterator("/usr/lib")) {
      if (!entry.path().filename().string().starts_with("llvm-")) continue;
      for (const char* folder : {"bin", "build/utils/lit"})
        path += ':' + (entry.path() / folder).string();
    }
    setenv("PATH", path.c_str(), 1);
  }
};

TEST_F(Runners, ACrashStillSatisfiesNotOnEitherSide) {
  REQUIRE_TOOL("not");
  EXPECT_EQ(sh("not --crash mockdriver run --quiet -- verdict_subject segv").status, 0);
  EXPECT_NE(sh("not --crash mockdriver run --quiet -- verdict_subject lose").status, 0);
  const Ran inside = sh("mockdriver run --quiet -- not --crash verdict_subject segv");
  EXPECT_EQ(inside.status, 0);
  EXPECT_THAT(inside.err, Not(HasSubstr("mockdriver")));
}

TEST_F(Runners, AQuietRunThatIsCleanAddsNothing) {
  write("k.toml", "[[suppress]]\nkind = 'race'");
  EXPECT_EQ(sh("mockdriver run --quiet --suppress k.toml verdict_subject thread 2>&1").out, "");
  EXPECT_THAT(sh("mockdriver run --suppress k.toml verdict_subject start"), Gives(0, "unused"));
  EXPECT_THAT(sh("mockdriver run --quiet verdict_subject keep"), Gives(0, "warning"));
}

TEST_F(Runners, CTestsFindingsNameTheirTestsAndAnExpectedFailurePasses) {
  const std::string tests =
      "add_test(bad_input verdict_subject race fail)\n"
      "set_tests_properties(bad_input PROPERTIES WILL_FAIL ON)\n";
  write("CTestTestfile.cmake", tests);
  EXPECT_THAT(sh("mockdriver run ctest"), Gives(0, "1 expected finding"));
  write("CTestTestfile.cmake",
        tests + "add_test([[it's <new>]] sh -c \"verdict_subject race; true\")");
  EXPECT_THAT(sh("mockdriver run --report r.json ctest -j2"), Gives(1, "in test: it's <new>\n"));
  EXPECT_EQ(json("[.findings[] | .tests, .fails]"), R"([["bad_input"],false,["it's <new>"],true])");
}

TEST_F(Runners, SoDoLits) {
  REQUIRE_TOOL("lit.py");
  sh("mkdir suite");
  write("suite/lit.cfg.py",
        "import lit.formats, os\nconfig.name = 'a'\nconfig.suffixes = ['.test']\n"
        "config.test_format = lit.formats.ShTest()\nconfig.environment.update(os.environ)\n");
  write("suite/known.test", "XFAIL: *\nRUN: verdict_subject race fail\n");
  const std::string run = "mockdriver run --report r.json python3 $(command -v lit.py) suite";
  EXPECT_EQ(sh(run).status, 0);
  write("suite/new.test",
        "RUN: cp " MOCKDRIVER_BINARY_DIR "/bin/verdict_subject %t.out\nRUN: %t.out lose\n");
  EXPECT_THAT(sh(run), Gives(1, "in test: suite/new.test\n"));
}

TEST_F(Runners, AScriptThatIgnoresAFailureExcusesOnlyWhatComesOfGivingUp) {
  EXPECT_EQ(sh("mockdriver run sh -c 'verdict_subject lose fail; true'").status, 0);
  EXPECT_EQ(sh("mockdriver run sh -c 'verdict_subject segv; true'").status, 0);
  EXPECT_EQ(sh("mockdriver run sh -c 'verdict_subject race fail; true'").status, 1);
  EXPECT_THAT(sh("mockdriver run sh -c 'MOCKDRIVER_TEST=mine verdict_subject lose; true'"),
              Gives(1, "in test: mine\n"));
}

TEST_F(Runners, OneOutsideTheRunExcusesNothingWhateverTheCommandIsNamed) {
  write("CTestTestfile.cmake",
        R"(add_test(a ./renamed run sh -c "verdict_subject race fail; true"))");
  EXPECT_THAT(sh("ln -s $(command -v mockdriver) renamed; ctest --output-on-failure").out,
              HasSubstr("mockdriver: fail: 1 error"));
}

TEST_F(Runners, WhatAKitsTestExpectsFailsNoRunAroundIt) {
  EXPECT_THAT(
      sh("mockdriver run --report r.json level_zero_test "
         "--gtest_filter='*Growth.IsAnErrorFromASurplusOf512/lazy:*Growth.UsesMarked*/lazy'"),
      Gives(0, "2 expected findings"));
  EXPECT_THAT(json("[.findings[].tests]"), HasSubstr("Growth.IsAnErrorFromASurplusOf512"));
}

}  // namespace
}  // namespace mockdriver
