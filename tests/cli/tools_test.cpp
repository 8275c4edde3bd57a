// Beside sanitizers, valgrind and debuggers.

#include "tests/cli/shell.h"

namespace mockdriver {
namespace {

using HeapLeaks = ShellTest;
using OtherTools = ShellTest;

TEST_F(HeapLeaks, AreLookedForOnlyWhenAsked) {
  EXPECT_THAT(sh("mockdriver run cli_subject lose"), Gives(0, "no findings"));
  EXPECT_THAT(sh("mockdriver run --heap-leaks cli_subject use list"), Gives(0, "no findings"));
  EXPECT_THAT(sh("mockdriver run --heap-leaks --report r.json cli_subject lose lose"),
              Gives(1,
                    "48 bytes in 2 blocks of host memory lost [heap_leak]\n"
                    "  allocated at:\n    lose_block at "));
  EXPECT_EQ(json("[.program_exit, (.findings[] | .kind, .count, .bytes)]"),
            R"([0,"heap_leak",2,48])");
}

TEST_F(HeapLeaks, ACycleIsOneFindingThatSaysSo) {
  EXPECT_THAT(sh("mockdriver run --heap-leaks --write-suppressions k.toml cli_subject lose-cycle"),
              Gives(1, "56 bytes in 2 blocks of host memory lost, all indirect"));
  EXPECT_EQ(sh("mockdriver run --heap-leaks --suppress k.toml cli_subject lose-cycle").status, 0);
}

TEST_F(HeapLeaks, AStackLeadsThroughUnloadedCode) {
  EXPECT_THAT(sh("mockdriver run --heap-leaks cli_subject lose-in-plugin").err,
              ContainsRegex("lose_in_unloaded_code at .*plugin.cpp:6\n    lose_in_plugin at "));
}

TEST_F(HeapLeaks, TheDriversRecordsKeepNoBlockAlive) {
  sh("mockdriver run --heap-leaks --report r.json cli_subject lose-copied");
  EXPECT_EQ(json("[.findings[].bytes] | add"), "200");
}

TEST_F(HeapLeaks, LeakedDriverObjectsAreNotHeapLeaksToo) {
  sh("mockdriver run --heap-leaks --report r.json cli_subject leak fail");
  EXPECT_EQ(json("[.exit, ([.findings[].kind] | unique)]"), R"([7,["leak"]])");
}

TEST_F(HeapLeaks, OneScriptMayMixProgramsWithAndWithoutASanitizer) {
  sh("mockdriver run --heap-leaks --report r.json sh -c 'cli_subject lose && cli_subject_asan "
     "lose'");
  EXPECT_EQ(json("[.exit, .program_exit, ([.findings[].bytes] | add)]"), "[1,0,48]");
}

TEST_F(HeapLeaks, AForkedChildIsNotChargedWithItsParents) {
  sh("mockdriver run --heap-leaks --report r.json cli_subject lose fork");
  EXPECT_EQ(json("[.findings[].bytes]"), "[24]");
}

TEST_F(HeapLeaks, WorkWithNoWrapper) {
  EXPECT_THAT(sh("eval \"$(mockdriver env --heap-leaks --ledger-dir d)\"\n"
                 "cli_subject lose && mockdriver report d"),
              Gives(1, "24 bytes in 1 block"));
}

TEST_F(HeapLeaks, ACheckThatCannotRunIsAnError) {
  EXPECT_THAT(sh("mockdriver run --heap-leaks gdb cli_subject"), Gives(125, "under gdb"));
  EXPECT_THAT(sh("mockdriver run --heap-leaks env -u LD_PRELOAD cli_subject"),
              Gives(125, "ran without our LD_PRELOAD"));
  EXPECT_THAT(sh("MOCKDRIVER_LSAN_LIBRARY=gone.so mockdriver run --heap-leaks cli_subject"),
              Gives(125, "runtime was not found"));
}

TEST_F(OtherTools, AddressSanitizerStillReportsItsOwnErrors) {
  EXPECT_THAT(sh("mockdriver run cli_subject_asan use list"), Gives(0, "no findings"));
  EXPECT_THAT(sh("mockdriver run --heap-leaks cli_subject_asan overflow"),
              Gives(1, "AddressSanitizer: heap-buffer-overflow"));
}

TEST_F(OtherTools, ValgrindWorksButExcludesHeapLeaks) {
  REQUIRE_TOOL("valgrind");
  EXPECT_THAT(sh("mockdriver run --expect leak:leak_context -- "
                 "valgrind -q --error-exitcode=9 cli_subject leak"),
              Gives(0, "1 expected finding"));
  EXPECT_THAT(sh("mockdriver run --heap-leaks env valgrind -q --tool=none cli_subject"),
              Gives(125, "cannot run under valgrind"));
}

TEST_F(OtherTools, GdbWorksButExcludesHeapLeaks) {
  REQUIRE_TOOL("gdb");
  const std::string gdb = "gdb -nx -batch --readnever -ex run --args cli_subject leak";
  EXPECT_THAT(sh("mockdriver run " + gdb), Gives(1, "leak_context at"));
  EXPECT_THAT(sh("mockdriver run --heap-leaks env " + gdb), Gives(125, "under a debugger"));
}

}  // namespace
}  // namespace mockdriver
