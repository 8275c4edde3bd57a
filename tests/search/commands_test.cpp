// explore, sweep, replay and the timelines, as a user runs them. planted.cmake covers each bug.

#include "tests/cli/shell.h"

namespace mockdriver {
namespace {

using ExploreCommand = ShellTest;
using SweepCommand = ShellTest;
using ReplayCommand = ShellTest;
using Timelines = ShellTest;

const std::string kOvertaken = " -- planted ze_prunes_pending_dependency bug";
const std::string kLeaksOnError = " -- planted ze_pool_leaks_on_error bug";
const std::string kCorrect = " -- planted ze_missing_wait fixed";

TEST_F(ExploreCommand, SavesOneReadableRuleThatTheMendedProgramPasses) {
  EXPECT_THAT(sh("mockdriver explore --save s.toml" + kOvertaken), Gives(1, "[race]"));
  EXPECT_THAT(read("s.toml"),
              HasSubstr("timing = \"instant\"\nseed = 0\nthreads = \"turns\"\n\n[[rule]]\n"
                        "command = \"fill\"\nnth = 1\ntakes = \"1s\"\n\n[replay]"));
  EXPECT_THAT(sh("mockdriver check s.toml"), Gives(0, ""));
  EXPECT_THAT(sh("mockdriver run --scenario s.toml" + kOvertaken), Gives(1, "[race]"));
  EXPECT_THAT(sh("mockdriver replay s.toml -- planted ze_prunes_pending_dependency fixed"),
              Gives(0, "the recorded failure did not occur: race"));
}

TEST_F(ExploreCommand, SaysWhenItHasCoveredEveryOrderAndWhenNot) {
  EXPECT_THAT(sh("mockdriver explore --report r.json" + kCorrect), Gives(0, "every order was"));
  EXPECT_EQ(json(".explore.every_order"), "true");
  EXPECT_THAT(sh("mockdriver explore --runs 6" + kCorrect), Gives(0, "more orders than runs"));
  EXPECT_THAT(sh("mockdriver explore --time-budget 0" + kCorrect), Gives(0, "budget ran out"));
  EXPECT_THAT(sh("mockdriver explore true"), Gives(0, "in 1 run; nothing to schedule"));
  EXPECT_EQ(sh("mockdriver explore --quiet --runs 2" + kCorrect).err, "");
}

TEST_F(ExploreCommand, NamesTheFileByItsContentsAndLeavesNoneForAnExpectedFailure) {
  EXPECT_THAT(sh("mockdriver explore --expect race" + kOvertaken), Gives(0, "as expected"));
  EXPECT_THAT(sh("mockdriver explore --expect race" + kCorrect), Gives(1, "did not occur: race"));
  EXPECT_EQ(sh("ls").out, "");
  for (const char* jobs : {"1", "4"}) {
    EXPECT_EQ(
        sh(std::string("mockdriver explore --error-exitcode 9 --jobs ") + jobs + kOvertaken).status,
        9);
  }
  EXPECT_THAT(sh("ls").out, ::testing::MatchesRegex("mockdriver-[0-9a-f]{8}\\.toml\n"));
}

TEST_F(ExploreCommand, ShrinksToTheRulesOfTheProcessThatFails) {
  const std::string suite =
      " -- sh -c 'planted ze_missing_wait fixed && planted ze_prunes_pending_dependency bug'";
  EXPECT_THAT(sh("mockdriver explore --save s.toml" + suite), Gives(1, "and 1 rule"));
  EXPECT_THAT(read("s.toml"), HasSubstr(R"(process = "planted ze_prunes_pending_dependency bug")"));
  EXPECT_THAT(sh("mockdriver replay s.toml" + suite), Gives(1, "every call was made as recorded"));
}

TEST_F(ExploreCommand, KeepsTheUsersRulesAndProfile) {
  write("d.toml", "format = 1\nbase = \"arc-a770\"\nname = \"Mine\"\n");
  write("u.toml", "format = 1\n[[rule]]\ncommand = \"kernel\"\ntakes = \"1ms\"\n");
  EXPECT_THAT(sh("mockdriver explore --scenario u.toml" + kCorrect), Gives(1, "[unmatched_rule]"));
  EXPECT_EQ(sh("mkdir a; mockdriver explore --device d.toml --save a/s.toml" + kOvertaken).status,
            1);
  EXPECT_THAT(sh("cd a; mockdriver replay s.toml" + kOvertaken), Gives(1, "occurred again"));
}

TEST_F(ExploreCommand, SavesATimeoutWithItsLimit) {
  EXPECT_THAT(sh("mockdriver explore --timeout 50ms --save s.toml -- tail -f /dev/null"),
              Gives(1, "timed out"));
  EXPECT_THAT(sh("mockdriver replay s.toml -- tail -f /dev/null"), Gives(124, "occurred again"));
}

TEST_F(ExploreCommand, RefusesBadInputBeforeItRuns) {
  for (const char* flags : {"--runs 0", "--jobs 0", "--shard 3/2", "--timing lazy", "--real",
                            "--save no/such/folder", "--save x --html x"}) {
    EXPECT_THAT(sh(std::string("mockdriver explore ") + flags + " -- touch ran"),
                Gives(125, "error: --"));
  }
  EXPECT_EQ(sh("ls").out, "");
  EXPECT_THAT(sh("mockdriver explore -- ./missing"), Gives(127, "cannot be run"));
}

TEST_F(ExploreCommand, ReportsButDoesNotPassWhenInterrupted) {
  write("app", "test -e ran && kill -TERM $(cat pid) && sleep 60; touch ran; planted \"$@\"");
  const Ran ran =
      sh("bash -c 'echo $$ > pid; exec mockdriver explore --jobs 1 --report r.json -- "
         "sh app ze_missing_wait fixed'; echo $?");
  EXPECT_EQ(ran.out, "143\n");
  EXPECT_THAT(ran.err, HasSubstr("it was interrupted"));
  EXPECT_EQ(json("[.verdict, .explore.runs]"), R"(["fail",1])");
}

TEST_F(SweepCommand, GroupsBySiteAndSaysHowToRepeatEachFailure) {
  EXPECT_THAT(sh("mockdriver sweep --report r.json --junit j.xml" + kLeaksOnError),
              Gives(1, "the program leaks when zeEventCreate fails [leaked]"));
  EXPECT_EQ(json("[.sweep.sites[] | select(.failures != []) | .call]"), R"(["zeEventCreate"])");
  EXPECT_EQ(json("[.sweep.sites[].failures[].findings[]] == [.findings[].id]"), "true");
  EXPECT_THAT(read("j.xml"), HasSubstr(R"(<failure type="leaked")"));
  EXPECT_THAT(sh(json(".sweep.sites[].failures[].repeat")),
              Gives(1, "1 fault at 1 site: 1 leaked"));
}

TEST_F(SweepCommand, PassesWhatIsAcceptedOrExpected) {
  for (const char* flags : {"--accept hung,leaked", "--expect leak", "--fail-on none"}) {
    EXPECT_THAT(sh(std::string("mockdriver sweep ") + flags + kLeaksOnError), Gives(0, "pass:"));
  }
  EXPECT_THAT(sh("mockdriver sweep --expect race" + kCorrect), Gives(1, "did not occur"));
}

TEST_F(SweepCommand, ShowsFaultFreeFindingsOnce) {
  EXPECT_THAT(sh("mockdriver sweep --report r.json -- planted ze_missing_wait bug"),
              Gives(1, "charged to no fault"));
  EXPECT_EQ(json("[[.findings[].kind], (.sweep.responses | keys)]"), R"([["race"],["handled"]])");
}

TEST_F(SweepCommand, FailsEachProcessOfASuiteApart) {
  const Ran ran =
      sh("mockdriver sweep --call zeEventCreate --report r.json -- sh -c "
         "'planted ze_missing_wait fixed; planted ze_pool_leaks_on_error bug'");
  EXPECT_THAT(ran, Gives(1, "at call 1, in planted ze_pool_leaks_on_error bug"));
  EXPECT_EQ(json(".sweep.responses"), R"({"handled":2,"leaked":1})");
}

TEST_F(SweepCommand, RefusesToPassHavingFailedNothingThatWasNamed) {
  EXPECT_THAT(sh("mockdriver sweep --call zeEventCraete" + kCorrect), Gives(125, "zeEventCreate"));
  EXPECT_THAT(sh("mockdriver sweep --call zeFenceCreate" + kCorrect), Gives(125, "made no call"));
  EXPECT_THAT(sh("mockdriver sweep -- sh -c 'kill -SEGV $$'"), Gives(1, "no fault was injected"));
}

TEST_F(ReplayCommand, SaysWhereAChangedProgramDeparts) {
  ASSERT_EQ(sh("mockdriver sweep --save s.toml" + kLeaksOnError).status, 1);
  const Ran ran = sh("mockdriver replay s.toml -- planted ze_pool_leaks_on_error fixed");
  EXPECT_THAT(ran.err, AllOf(HasSubstr("is zeEventPoolDestroy, where the recording has "
                                       "zeContextDestroy\n  called at:"),
                             HasSubstr("did not occur: leak")));
}

TEST_F(Timelines, TraceHasTracksArrowsCountersAndFindings) {
  ASSERT_EQ(sh("mockdriver run --timeline r.json" + kCorrect).status, 0);
  EXPECT_EQ(json(R"([.traceEvents[] | select(.name == "thread_name") | .args.name])"),
            R"(["findings","host thread 1","command_list#1","command_list#2"])");
  EXPECT_EQ(json(R"([.traceEvents[] | select(.cat == "command") | .name])"),
            R"(["fill#1","copy#1"])");
  EXPECT_EQ(json(R"([.traceEvents[] | select(.cat == "dependency") | [.ph, .tid]])"),
            R"([["s",3],["f",4]])");
  EXPECT_EQ(json(R"([.traceEvents[] | select(.name == "ze_event") | .args.live])"), "[1,2,1,0]");
  ASSERT_EQ(sh("mockdriver explore --timeline r.json" + kOvertaken).status, 1);
  EXPECT_EQ(json(R"([.traceEvents[] | select(.cat == "finding") | .name])"), R"(["race"])");
}

TEST_F(Timelines, PageMarksBothPartiesAndHoldsItsScenario) {
  ASSERT_EQ(sh("mockdriver explore --html p.html" + kOvertaken).status, 1);
  EXPECT_EQ(sh("grep -c 'row party' p.html").out, "2\n");
  EXPECT_THAT(read("p.html"), AllOf(HasSubstr("row found"), HasSubstr("takes = &quot;1s&quot;"),
                                    HasSubstr("peak 3, 0 at the end"), Not(HasSubstr("http:")),
                                    Not(HasSubstr("https:"))));
}

TEST_F(Timelines, KeepTheProgramsTextAsText) {
  const Ran ran = sh(R"(name=$'<script>"\\\xff'; ln -s "$BUILD/bin/planted" "$name"
      mockdriver sweep --save s.toml --html p.html --timeline r.json -- \
          "./$name" ze_throws_through_entry_point bug)");
  EXPECT_THAT(ran, Gives(1, "[crashed]"));
  EXPECT_THAT(read("p.html"), AllOf(HasSubstr("&lt;script&gt;"), Not(HasSubstr("<script")),
                                    HasSubstr("The last steps"), HasSubstr("(injected)")));
  EXPECT_THAT(json(".traceEvents[0].args.name"), HasSubstr("<script>\""));
  EXPECT_THAT(sh("mockdriver check s.toml"), Gives(0, ""));
}

}  // namespace
}  // namespace mockdriver
