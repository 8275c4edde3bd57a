// --checks, as a user meets it.

#include "tests/cli/shell.h"

namespace mockdriver {
namespace {

using ChecksOption = ShellTest;

constexpr const char* kRacy = " -- planted cl_reads_tile_too_early bug";

TEST_F(ChecksOption, APassingRunSaysWhichWereOff) {
  EXPECT_THAT(sh(std::string("mockdriver run --report r.json") + kRacy),
              Gives(0, "; checks off: host_access, kernel_race, uninitialized, heap_growth"));
  EXPECT_EQ(json(".checks_off"), R"(["host_access","kernel_race","uninitialized","heap_growth"])");
  EXPECT_THAT(sh("mockdriver run --checks all -- planted cl_reads_tile_too_early fixed"),
              AllOf(Gives(0, "no findings"), Not(Gives(0, "checks off"))));
  EXPECT_THAT(sh(std::string("mockdriver run --expect kernel_race") + kRacy),
              Gives(1, "; checks off: host_access, kernel_race"));
}

TEST_F(ChecksOption, ARaceIsDataWithBothLines) {
  EXPECT_EQ(sh(std::string("mockdriver run --checks kernel_race --report r.json") + kRacy).status,
            1);
  EXPECT_EQ(
      json("[.findings[] | .rule, (.fields | .source, .other_source, .memory)]"),
      R"(["kernel_race/read-write","program.cl:6","program.cl:4","local variable 'k.tile'"])");
}

TEST_F(ChecksOption, ComesFromAScenarioAVariableOrAReplayFile) {
  write("s.toml", "format = 1\nchecks = ['all']");
  for (const std::string start :
       {"mockdriver run --scenario s.toml", "MOCKDRIVER_CHECKS=kernel_race mockdriver run",
        "mockdriver explore --checks all --save saved.toml", "mockdriver replay saved.toml"}) {
    EXPECT_THAT(sh(start + kRacy), Gives(1, "[kernel_race]")) << start;
  }
  EXPECT_THAT(sh("eval \"$(mockdriver env --checks all --ledger-dir ledgers)\"\n"
                 "planted cl_reads_tile_too_early bug; mockdriver report ledgers")
                  .status,
              1);
}

TEST_F(ChecksOption, IsNotNeededToWarnOfAppendsThatNothingOrders) {
  const std::string run =
      "mockdriver run --threads turns --fail-on invalid_usage -- planted "
      "ze_shares_list_between_threads ";
  EXPECT_THAT(sh(run + "bug"), Gives(1, "rule: invalid_usage/unordered-appends"));
  EXPECT_THAT(sh(run + "fixed"), Gives(0, "no findings"));
}

TEST_F(ChecksOption, RefusesWhatIsNoCheck) {
  EXPECT_THAT(sh("mockdriver run --checks kernel_rase -- true"),
              Gives(125, "did you mean 'kernel_race'"));
}

}  // namespace
}  // namespace mockdriver
