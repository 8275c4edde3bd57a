// Runs that go wrong. ShellTest checks that none leaves a process or a file behind.

#include "tests/cli/shell.h"

namespace mockdriver {
namespace {

using Endings = ShellTest;

/// Starts `mockdriver run OPTIONS` as the job $!, and goes on once the program has blocked.
std::string blocked_run(const std::string& options) {
  return "set -m; rm -f p; mkfifo p\nmockdriver run " + options + " >p & read <p\n";
}

TEST_F(Endings, AKilledProgramKeepsItsFindingsAndIsNotChargedWithLeaks) {
  EXPECT_THAT(sh("mockdriver run --report r.json cli_subject misuse leak crash"),
              Gives(137, "cli_subject was killed by SIGKILL"));
  EXPECT_EQ(json("[.program_exit, .processes[0].exit, .findings[].kind]"),
            R"([137,137,"invalid_usage"])");
}

TEST_F(Endings, ACrashThatAScriptSwallowsIsNoted) {
  EXPECT_THAT(sh("mockdriver run sh -c 'cli_subject leak crash; true'"),
              Gives(0, "note: cli_subject leak crash ended by a signal, exec or _exit"));
}

TEST_F(Endings, AProgramThatCannotStartGivesTheShellsStatus) {
  EXPECT_THAT(sh("mockdriver run ./gone"), Gives(127, "./gone cannot be run: No such file"));
  EXPECT_THAT(sh("touch plain; mockdriver run ./plain"), Gives(126, "Permission denied"));
}

TEST_F(Endings, ATimeoutEndsEveryProcessAndShowsTheWait) {
  const Ran ran =
      sh("mockdriver run --timeout 1.5 --report r.json -- "
         "sh -c 'setsid tail -f /dev/null & cli_subject wait'");
  EXPECT_THAT(ran, Gives(124, "timed out after 1.5 s"));
  EXPECT_THAT(ran.err, AllOf(HasSubstr("cli_subject wait was waiting:"), HasSubstr("event#1")));
  EXPECT_EQ(json("[.exit, .ending]"), R"([124,"timeout"])");
}

TEST_F(Endings, AnEndlessKernelIsNamedAtTheTimeoutAndCanBeSkipped) {
  // The first run also fills the compiler's cache, so that the second reaches the kernel in time.
  sh(R"(printf '[[rule]]\ncommand = "kernel"\nname = "end*"\nskip = true' > skip.toml)");
  sh("mockdriver run --scenario skip.toml --report r.json -- cli_subject endless-kernel");
  EXPECT_EQ(json("[.ending, .skipped_kernels]"), R"(["exit",1])");
  EXPECT_THAT(sh("mockdriver run --timeout 1.5 --report r.json -- cli_subject endless-kernel"),
              Gives(124, "timed out"));
  EXPECT_THAT(json(".processes[0].running_kernel"), HasSubstr("endless"));
}

TEST_F(Endings, ASignalEndsTheRunWithAReport) {
  const std::string run = blocked_run("--report r.json cli_subject misuse block");
  EXPECT_THAT(sh(run + "kill -INT -- -$!; wait $!"), Gives(130, "interrupted by SIGINT"));
  EXPECT_THAT(sh(run + "kill -TERM $!; wait $!"), Gives(143, "interrupted by SIGTERM"));
  EXPECT_EQ(json("[.ending, .findings[].kind]"), R"(["interrupt","invalid_usage"])");
}

TEST_F(Endings, KillingMockdriverItselfStillCleansUp) {
  EXPECT_EQ(sh(blocked_run("cli_subject block") + "kill -KILL $!; wait $!").status, 137);
}

TEST_F(Endings, AChildThatOutlivesItsParentIsWaitedFor) {
  EXPECT_THAT(sh("mockdriver run --linger 60 sh -c 'cli_subject leak &'"), Gives(1, "[leak]"));
}

TEST_F(Endings, AChildThatGoesOnTooLongIsKilled) {
  EXPECT_THAT(sh("mockdriver run --linger 0 sh -c 'cli_subject; tail -f /dev/null &'"),
              Gives(0, "was still running 0 s after the program ended, and was killed"));
  EXPECT_THAT(sh("mkfifo p; mockdriver run --linger 0 sh -c 'cli_subject block >p & read x <p'"),
              Gives(125, "so its ledger is incomplete"));
}

TEST_F(Endings, ALedgerWithNoRoomNeverPasses) {
  const std::string run = "mockdriver run --fail-on none bash -c ";
  EXPECT_THAT(sh(run + "'ulimit -f 128; cli_subject leak-many'"), Gives(125, "is incomplete"));
  EXPECT_THAT(sh(run + "'(ulimit -f 1; cli_subject) 2>/dev/null; true'"), Gives(125, "ledger"));
  EXPECT_THAT(sh(run + "'cli_subject; rm -r \"$MOCKDRIVER_LEDGER_DIR\"'"), Gives(125, "are lost"));
  EXPECT_THAT(sh("TMPDIR=gone mockdriver run true"), Gives(125, "temporary folder in 'gone'"));
}

TEST_F(Endings, AReportThatCannotBeWrittenFailsTheRunAndCostsNoOther) {
  EXPECT_THAT(sh("mockdriver run --report /dev/full --junit r.xml cli_subject"),
              Gives(125, "cannot write '/dev/full': No space left on device"));
  EXPECT_THAT(read("r.xml"), HasSubstr("</testsuites>"));

  write("r.json", "old");
  EXPECT_EQ(sh("(ulimit -S -f 1; mockdriver run --report r.json -- "
               "bash -c 'ulimit -S -f unlimited; cli_subject leak misuse') 2>&1 | tail -1; ls -A")
                .out,
            "mockdriver: error: cannot write 'r.json': File too large\nr.json\nr.xml\n");
  EXPECT_EQ(read("r.json"), "old");
}

TEST_F(Endings, ARunsFilesArePrivate) {
  EXPECT_EQ(sh(R"(umask 0; mockdriver run sh -c 'cli_subject; cd "$MOCKDRIVER_LEDGER_DIR"
                                                 stat -c %a . *.ledger')")
                .out,
            "700\n600\n");
}

}  // namespace
}  // namespace mockdriver
