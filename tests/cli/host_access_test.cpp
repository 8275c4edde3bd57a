// The checks that watch the program itself, beside all else that a program does.

#include "tests/cli/shell.h"

namespace mockdriver {
namespace {

class HostChecks : public ShellTest {
 protected:
  /// The program's output, and the rule of each finding.
  std::string verdict(const std::string& command, const std::string& flags = "") {
    const Ran ran = sh("mockdriver run --checks all --report r.json " + flags + " -- " + command);
    return ran.out + json(R"([.findings[].rule] - ["unsupported/beyond-device"] | join(" "))");
  }
};

TEST_F(HostChecks, ACorrectProgramGoesOnAsBefore) {
  for (const std::string mode : {"neighbours", "system-calls", "own-handler", "threads",
                                 "takes-address-of-malloc", "forks", "polls-declared-flag"}) {
    for (const char* flags :
         {"--timing instant", "--timing lazy", "--threads turns", "--heap-leaks"}) {
      EXPECT_EQ(verdict("host_access_subject " + mode, flags), "right\n") << mode << ' ' << flags;
    }
    for (const char* build : {"host_access_subject_asan ", "host_access_subject_static_asan ",
                              "host_access_subject_no_pie "}) {
      EXPECT_EQ(verdict(build + mode), "right\n") << build << mode;
    }
  }
}

TEST_F(HostChecks, FineGrainedSvmIsBeyondTheRealDevice) {
  EXPECT_THAT(sh("mockdriver run -- host_access_subject neighbours"),
              Gives(0, "this uses fine_grain_svm, which works here but not on the real device"));
  EXPECT_THAT(sh("mockdriver run --device pocl -- host_access_subject neighbours"),
              Gives(0, "no findings"));
}

TEST_F(HostChecks, AnEarlyAccessIsFoundWheneverTheCommandRan) {
  for (const std::string mode : {"wide-load", "writes-result-to-file", "reads-whole-page"}) {
    for (const char* flags : {"--timing instant", "--timing lazy", "--timing random --seed 3"}) {
      EXPECT_EQ(verdict("host_access_subject " + mode, flags), "right\nhost_access/early-load")
          << mode << ' ' << flags;
    }
  }
  EXPECT_EQ(json(".findings[0] | [.fields.offset, .parties[].part]"),
            R"([8191,"accessed","submitted","created"])");
}

TEST_F(HostChecks, APolledFlagMustBeDeclared) {
  EXPECT_THAT(sh("mockdriver run --checks all host_access_subject polls-flag"),
              Gives(1, "say so with --polled-flags"));
  EXPECT_EQ(verdict("host_access_subject polls-flag", "--polled-flags"), "right\n");
  EXPECT_EQ(verdict("host_access_subject reads-whole-page", "--polled-flags"),
            "right\nhost_access/early-load");
}

TEST_F(HostChecks, ACrashIsStillACrashWithItsStack) {
  EXPECT_THAT(sh("mockdriver run --checks all host_access_subject crashes"),
              AllOf(Gives(139, "died of SIGSEGV"), Gives(139, "crashes at ")));
}

TEST_F(HostChecks, WhatWasNotCheckedIsSaid) {
  EXPECT_THAT(sh("mockdriver run --checks all host_access_subject many-accesses"),
              Gives(0, "did not check all accesses"));
}

TEST_F(HostChecks, WorkBesideAddressSanitizer) {
  for (const std::string build :
       {"host_access_subject_asan ", "host_access_subject_static_asan "}) {
    SCOPED_TRACE(build);
    EXPECT_EQ(verdict(build + "frees-staging"), "right\nhost_access/early-free");
    EXPECT_EQ(verdict(build + "writes-result-to-file"), "right\nhost_access/early-load");
    EXPECT_EQ(verdict(build + "overruns-vector"), "right\nout_of_bounds/command");
    EXPECT_EQ(verdict(build + "collects"), "right\nheap_growth/unproven");
    EXPECT_THAT(sh("mockdriver run --checks all " + build + "crashes"),
                Gives(1, "AddressSanitizer: SEGV"));
  }
}

TEST_F(HostChecks, GdbStopsOnlyAtAFinding) {
  REQUIRE_TOOL("gdb");
  const std::string gdb =
      "gdb -nx -batch --readnever -ex run -ex continue --args host_access_subject ";
  EXPECT_THAT(verdict(gdb + "neighbours"), AllOf(HasSubstr("right\n"), Not(HasSubstr("SIGSEGV"))));
  EXPECT_THAT(verdict(gdb + "reads-whole-page"), AllOf(HasSubstr("SIGSEGV"), HasSubstr("right\n"),
                                                       HasSubstr("host_access/early-load")));
}

TEST_F(HostChecks, AContainerOfTheProgramsOwnIsAnErrorOnlyInMarkedRounds) {
  EXPECT_EQ(verdict("host_access_subject collects"), "right\nheap_growth/unproven");
  EXPECT_EQ(json(R"(.findings[] | select(.kind == "heap_growth") | [.fields.doubts, .folded])"),
            R"([["own-container"],[]])");
  EXPECT_EQ(verdict("host_access_subject sweeps-sizes"), "right\nheap_growth/unproven");
  EXPECT_EQ(verdict("host_access_subject collects-in-marked-rounds"), "right\nheap_growth/steady");
}

}  // namespace
}  // namespace mockdriver
