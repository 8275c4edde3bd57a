// The `crash` and `hang` findings.

#include "tests/cli/shell.h"

namespace mockdriver {
namespace {

using Crashes = ShellTest;

TEST_F(Crashes, ComeWithEachThreadsStackItsLastCallsAndThePendingWork) {
  const Ran ran =
      sh("mockdriver run --timing lazy --threads turns --report r.json -- "
         "verdict_subject thread pending segv");
  EXPECT_THAT(ran, Gives(139, "error: the process died of SIGSEGV [crash]"));
  EXPECT_THAT(
      ran.err,
      AllOf(ContainsRegex("thread 1 crashed at:\n    write_to_null at .*verdict_subject.cpp"),
            HasSubstr("clCreateBuffer, clEnqueueFillBuffer\n"),
            HasSubstr("the last driver calls of thread 2: clFlush\n"),
            HasSubstr("start_sleeping_thread"), HasSubstr("pending: fill#1 on command_queue#1\n")));
  EXPECT_EQ(
      json("[.ending, (.findings[] | .rule, .fields, .parties[].part)]"),
      R"(["signal","crash/fatal-signal",{"signal":"SIGSEGV","pending":1},"crashed","stopped","pending"])");
}

TEST_F(Crashes, HaveAStackEvenWhereItIsHardToUnwind) {
  EXPECT_THAT(sh("mockdriver run verdict_subject call-null"), Gives(139, "call_null at"));
  EXPECT_THAT(sh("mockdriver run verdict_subject overflow"), Gives(139, "overflow_stack at"));
  EXPECT_THAT(sh("mockdriver run verdict_subject smash"), Gives(134, "smash_stack_and_abort at"));
}

TEST_F(Crashes, LeaveTheProgramsOwnHandlersInCharge) {
  for (const std::string order : {"handler-exits start", "start handler-exits"}) {
    const Ran ran = sh("mockdriver run verdict_subject " + order + " segv");
    EXPECT_THAT(ran, Gives(42, "no findings"));
    EXPECT_EQ(ran.out, "mine\n");
  }
  const Ran ran = sh("mockdriver run verdict_subject handler-raises pending segv");
  EXPECT_THAT(ran, Gives(139, "clEnqueueFillBuffer\n  pending: fill#1"));
  EXPECT_EQ(ran.out, "mine\n");
}

TEST_F(Crashes, AreFoundBehindAShellAndBeforeAnyDriverCall) {
  EXPECT_THAT(sh("mockdriver run sh -c 'verdict_subject segv; exit $?'"),
              Gives(139, "write_to_null"));
  EXPECT_THAT(sh("mockdriver run sh -c 'kill -ABRT $$'"), Gives(134, "died of SIGABRT [crash]"));
}

TEST_F(Crashes, PassOnlyIfTheyAreExpected) {
  EXPECT_THAT(sh("mockdriver run --expect crash:write_to_null verdict_subject segv"),
              Gives(0, "1 expected finding"));
  EXPECT_EQ(sh("mockdriver run --expect crash:elsewhere verdict_subject segv").status, 139);
  EXPECT_EQ(sh("mockdriver run --fail-on none verdict_subject segv").status, 139);
}

TEST_F(Crashes, ThatASweepCausesShowTheirStack) {
  EXPECT_THAT(sh("mockdriver sweep --save s.toml planted ze_throws_through_entry_point bug"),
              Gives(1, "thread 1 crashed at:"));
}

TEST_F(Crashes, AHangComesWithTheSame) {
  const Ran ran =
      sh("mockdriver run --timeout 2 --timing manual --report r.json -- "
         "sh -c 'verdict_subject thread pending sleep; true'");
  EXPECT_THAT(ran, Gives(124, "still running at the timeout [hang]"));
  EXPECT_THAT(ran.err, AllOf(HasSubstr("thread 1 was at:\n    sleep_for_ever"),
                             HasSubstr("thread 2 was at:\n    sleep_for_ever"),
                             HasSubstr("pending: fill#1")));
  EXPECT_THAT(sh("mockdriver run --timeout 0.1 --expect hang tail -f /dev/null"),
              Gives(0, "it had not called the driver"));
}

}  // namespace
}  // namespace mockdriver
