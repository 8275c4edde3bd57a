// --gdb, with gdb's commands on standard input.

#include "tests/cli/shell.h"

namespace mockdriver {
namespace {

class Gdb : public ShellTest {
 protected:
  void SetUp() override { REQUIRE_TOOL("gdb"); }

  Ran debug(const std::string& command) {
    return sh("echo 'echo selected:\nframe\nbacktrace' | mockdriver " + command);
  }
};

MATCHER_P2(StopsIn, status, function, "") {
  const std::size_t at = arg.out.find("selected:");
  return arg.status == status && at != std::string::npos &&
         arg.out.substr(at, arg.out.find('\n', arg.out.find('#', at)) - at).find(function) !=
             std::string::npos;
}

TEST_F(Gdb, AFailedRunPointsToIt) {
  EXPECT_THAT(sh("mockdriver run cli_subject leak"), Gives(1, "with --gdb"));
  EXPECT_THAT(sh("mockdriver run cli_subject use").err, Not(HasSubstr("--gdb")));
}

TEST_F(Gdb, StopsWhereTheRacingCommandIsSubmitted) {
  const Ran ran = debug("run --gdb missing_barrier");
  EXPECT_THAT(ran, StopsIn(1, "main"));
  EXPECT_THAT(ran.out, HasSubstr("zeCommandQueueExecuteCommandLists"));
}

TEST_F(Gdb, StopsWhereTheLeakedObjectIsMade) {
  EXPECT_THAT(debug("run --gdb cli_subject use leak"), StopsIn(1, "make_context"));
}

TEST_F(Gdb, StopsAtTheFindingThatIsNamed) {
  EXPECT_THAT(debug("run --gdb=invalid_usage cli_subject leak misuse").out,
              HasSubstr("zeEventHostSignal"));
  EXPECT_THAT(debug("run --gdb='leak/*' cli_subject misuse leak"), StopsIn(1, "make_context"));
  EXPECT_THAT(debug("run --gdb=race cli_subject leak"),
              Gives(125, "no finding has the id, kind or rule 'race'"));
}

TEST_F(Gdb, StopsInOneProcessOfASuite) {
  EXPECT_THAT(debug("run --gdb -- sh -c 'cli_subject use; cli_subject leak </dev/null >log; "
                    "cli_subject use'"),
              StopsIn(1, "make_context"));
}

TEST_F(Gdb, StopsAtACrashAHangAndALostBlock) {
  EXPECT_THAT(debug("run --gdb cli_subject use abort").out, HasSubstr("SIGABRT"));
  EXPECT_THAT(debug("run --gdb --timeout 1 cli_subject wait"), StopsIn(124, "wait_for_ever"));
  EXPECT_THAT(debug("run --gdb --heap-leaks cli_subject lose"), StopsIn(1, "lose_block"));
}

TEST_F(Gdb, StopsInAReplay) {
  sh("mockdriver explore --save bug.toml cli_subject leak");
  EXPECT_THAT(debug("replay bug.toml --gdb cli_subject leak"), StopsIn(1, "make_context"));
}

TEST_F(Gdb, AProgramCanAlsoStartInIt) {
  EXPECT_THAT(sh("printf 'set breakpoint pending on\\nbreak zeContextCreate\\nrun\\ncontinue\\n' |"
                 "mockdriver run -- gdb --args cli_subject")
                  .out,
              HasSubstr("in zeContextCreate"));
}

TEST_F(Gdb, AFailureWithNoFindingStopsAtTheStart) {
  EXPECT_THAT(debug("run --gdb --fail-on none cli_subject fail"), StopsIn(7, "set_up"));
}

TEST_F(Gdb, SaysWhenThereIsNothingToStopAt) {
  EXPECT_THAT(debug("run --gdb cli_subject use"), Gives(0, "nothing for gdb to stop at"));
  EXPECT_THAT(debug("run --gdb -- sh -c 'mkdir once && cli_subject leak'"),
              Gives(1, "did not get there"));
}

}  // namespace
}  // namespace mockdriver
