// What fails a run and what does not, as a user meets it.

#include "mockdriver/ledger/rules.h"
#include "tests/cli/shell.h"

namespace mockdriver {
namespace {

class Verdicts : public ShellTest {
 protected:
  /// The status, and the rule of each finding that is not folded. A wrapper may follow the options.
  std::string verdict(const std::string& options, const std::string& steps) {
    sh("mockdriver run --report r.json " + options + " verdict_subject " + steps);
    return json(R"([.exit, .findings[].rule] | join(" "))");
  }
};

TEST_F(Verdicts, WhatTheProgramCanStillReachIsAWarning) {
  for (const char* step : {"keep", "keep-thread-local", "keep-own-heap", "keep-through-realloc"}) {
    EXPECT_EQ(verdict("", step), "0 leak/reachable") << step;
  }
  EXPECT_EQ(verdict("--threads turns", "keep"), "0 leak/reachable");
  EXPECT_EQ(verdict("--heap-leaks", "keep"), "0 leak/reachable");
  EXPECT_THAT(sh("mockdriver run cli_subject_asan keep"), Gives(0, "can still reach it"));
  EXPECT_THAT(sh("mockdriver run cli_subject_asan leak"), Gives(1, "leak/lost"));
}

TEST_F(Verdicts, ButCountsWhenLeaksAreAskedFor) {
  EXPECT_EQ(verdict("--fail-on leak", "keep"), "1 leak/reachable");
  EXPECT_EQ(verdict("--expect leak", "keep"), "0 leak/reachable");
  EXPECT_EQ(verdict("--fail-on leak/lost", "keep"), "0 leak/reachable");
}

TEST_F(Verdicts, WhatIsLostIsOneErrorWithAllThatItHolds) {
  for (const char* step : {"lose", "lose-with-global", "lose-each-frame", "lose-structure"}) {
    EXPECT_EQ(verdict("", step), "1 leak/lost") << step;
  }
  EXPECT_EQ(json("[.findings[0] | .object, (.folded[] | .object, .rule)]"),
            R"(["cl_command_queue","cl_context","leak/held","cl_mem","leak/lost"])");
  EXPECT_EQ(verdict("", "lose-cycle"), "1 leak/cycle");
}

TEST_F(Verdicts, AThreadsStackCountsUntilTheThreadEnds) {
  for (const char* mode : {"--threads free", "--threads turns"}) {
    EXPECT_EQ(verdict(mode, "keep-on-live-thread"), "0 leak/reachable") << mode;
    EXPECT_EQ(verdict(mode, "lose-on-joined-thread"), "1 leak/lost") << mode;
  }
}

TEST_F(Verdicts, WhatABlocksLastOwnerLeftInItKeepsNothingReachable) {
  for (const std::string way : {"malloc", "new", "aligned-alloc", "posix-memalign", "realloc"}) {
    EXPECT_EQ(verdict("", "lose-under-" + way), "1 leak/lost") << way;
    EXPECT_EQ(verdict("--checks all", "lose-under-" + way), "1 leak/lost") << way;
  }
}

TEST_F(Verdicts, BlocksAreNotClearedForOneWhoLooksForUnwrittenBytes) {
  EXPECT_THAT(sh("MALLOC_PERTURB_=1 mockdriver run -- verdict_subject lose-under-malloc"),
              Gives(0, "leak/reachable"));
  REQUIRE_TOOL("valgrind");
  EXPECT_THAT(sh("mockdriver run -- valgrind -q verdict_subject branch-on-unwritten").err,
              HasSubstr("depends on uninitialised value"));
}

TEST_F(Verdicts, ALeakIsNoErrorWhereTheAllocatorsBlocksCannotBeSearched) {
  REQUIRE_LIBRARY("libjemalloc.so.2");
  const std::string jemalloc = "env LD_PRELOAD=libjemalloc.so.2";
  for (const char* step : {"keep", "lose", "lose-structure"}) {
    EXPECT_EQ(verdict(jemalloc, step), "0 leak/unproven") << step;
  }
  EXPECT_EQ(verdict(jemalloc, "keep-thread-local"), "0 leak/reachable");
  EXPECT_EQ(verdict(jemalloc, "many"), "0");
  EXPECT_EQ(verdict("--fail-on leak " + jemalloc, "lose"), "1 leak/unproven");
  REQUIRE_TOOL("valgrind");
  EXPECT_EQ(verdict("valgrind -q", "keep"), "0 leak/unproven");
}

TEST_F(Verdicts, ThreadSanitizersBlocksAreSearched) {
  EXPECT_THAT(sh("mockdriver run verdict_subject_tsan keep"), Gives(0, "leak/reachable"));
  EXPECT_THAT(sh("mockdriver run verdict_subject_tsan lose"), Gives(1, "leak/lost"));
}

TEST_F(Verdicts, AWarningOrASuppressionHidesNoErrorOfItsOwn) {
  EXPECT_EQ(verdict("", "keep lose"), "1 leak/lost leak/reachable");
  write("k.toml", "[[suppress]]\nrule = 'leak/lost'\nobject = 'cl_command_queue'");
  EXPECT_EQ(verdict("--suppress k.toml", "lose-structure"), "1 leak/lost");
}

TEST_F(Verdicts, WhatOnlyALeakHoldsIsHiddenWithIt) {
  EXPECT_EQ(verdict("--write-suppressions k.toml", "lose-cycle"), "1 leak/cycle");
  EXPECT_THAT(read("k.toml"), Not(HasSubstr("cl_context")));
  EXPECT_EQ(verdict("--suppress k.toml", "lose-cycle"), "0");
  EXPECT_EQ(verdict("--suppress k.toml", "lose-cycle lose"), "1 leak/lost");
  EXPECT_EQ(verdict("--expect leak/cycle", "lose-cycle"), "0 leak/cycle");
}

TEST_F(Verdicts, SmallGrowthFailsOnlyWhenItIsAskedFor) {
  EXPECT_EQ(verdict("", "ten-events"), "0 growth/unproven");
  EXPECT_EQ(json(".findings[0].fields"),
            R"({"rounds":10,"rise":8,"surplus":8,"doubts":["small-surplus"]})");
  EXPECT_EQ(verdict("--fail-on growth", "ten-events"), "1 growth/unproven");
  EXPECT_EQ(verdict("--expect growth", "ten-events"), "0 growth/unproven");
}

TEST_F(Verdicts, ARaceThatIsStillPendingAtExitIsFoundAndIsData) {
  EXPECT_EQ(verdict("--timing lazy", "race"), "1 race/fill-after-fill");
  EXPECT_EQ(json(".findings[0] | [.fields, (.parties[0] | .part, .fields)]"),
            R"([{"bytes":64,"object":"mem#1","offset":0},"submitted",{"command":"fill#2",)"
            R"("command_kind":"fill","queue":"command_queue#2","access":"writes"}])");
}

TEST_F(Verdicts, RulesGoWhereKindsDo) {
  EXPECT_EQ(verdict("--expect race/fill-after-fill:race_with_no_wait", "race"),
            "0 race/fill-after-fill");
  EXPECT_EQ(verdict("--expect race/copy-after-fill", "race"), "1 race/fill-after-fill");
  for (const std::string key : {"rule", "kind"}) {
    write("k.toml", "[[suppress]]\n" + key + " = 'race/fill-*'");
    EXPECT_EQ(verdict("--suppress k.toml", "race"), "0");
  }
  EXPECT_THAT(sh("mockdriver run --expect leak/lots true"), Gives(125, "leak/lost"));
  write("k.toml", "[[suppress]]\nrule = 'leak/lots'");
  EXPECT_THAT(sh("mockdriver check k.toml"), Gives(125, "k.toml:2"));
  EXPECT_THAT(sh("mockdriver run --known ignore true"), Gives(125, "--known"));
}

TEST_F(Verdicts, AMissingFlushOfTheProgramsOwnIsAnErrorThoughItsWaitMayGoOn) {
  const std::string command = " --timing lazy verdict_subject no-flush";
  const Ran stuck = sh("mockdriver run" + command);
  EXPECT_THAT(stuck, Gives(1, "deadlock/missing-flush"));
  EXPECT_EQ(stuck.out, "the wait gave -5\n");
  const Ran flushed = sh("mockdriver run --known warn" + command);
  EXPECT_THAT(flushed, Gives(1, "deadlock/missing-flush"));
  EXPECT_EQ(flushed.out, "the wait gave 0\n");
}

TEST_F(Verdicts, SweepFailsNoMappingOfHostMemoryForWantOfAddresses) {
  EXPECT_THAT(sh("mockdriver sweep --call clEnqueueMapBuffer --every-error --report r.json -- "
                 "verdict_subject map"),
              Gives(0, "handled"));
  // Four errors for the first call, of which three can last, and three for the second.
  EXPECT_EQ(json(".sweep.responses"), R"({"handled":10})");
}

TEST_F(Verdicts, EveryRuleAndKindIsExplainedWithItsSeverity) {
  for (const ledger::RuleInfo& rule : ledger::all_rules()) {
    constexpr std::array kWeights = {"error", "counted warning", "warning"};
    const std::string id(rule.id);
    EXPECT_THAT(sh("mockdriver explain '" + id + "'").out,
                ::testing::StartsWith('`' + id + "` (" +
                                      kWeights.at(static_cast<std::size_t>(rule.weight)) + "): "));
  }
  for (const std::string_view kind : ledger::kFindingKindNames) {
    EXPECT_THAT(sh("mockdriver explain " + std::string(kind)).out,
                HasSubstr(std::string(kind) + '/'));
  }
  EXPECT_THAT(sh("mockdriver explain race/copy-after-fill").out,
              AllOf(HasSubstr("nothing orders"), HasSubstr("Usual fix"), Not(HasSubstr("atomic"))));
  EXPECT_THAT(sh("mockdriver explain opencl-queue-cycle").out, HasSubstr("To reproduce: "));
  EXPECT_THAT(sh("mockdriver explain raec"), Gives(125, "race"));
}

TEST_F(Verdicts, TheRepeatLineHoldsTheVariablesThatDecideTheRun) {
  const std::string variables = "ONEAPI_DEVICE_SELECTOR='*:gpu' SYCL_A='a b' UR_B=1 ZE_C=2 ";
  EXPECT_THAT(sh("OTHER=1 " + variables + "mockdriver run verdict_subject lose"),
              Gives(1, "to repeat this run: " + variables + "mockdriver run -- verdict_subject"));
  EXPECT_THAT(sh(variables + "mockdriver explore --save s.toml verdict_subject lose"),
              Gives(1, variables + "mockdriver replay s.toml"));
}

TEST_F(Verdicts, NoOldReportOutlivesARunThatHasStarted) {
  const auto signalled = [&](const std::string& verb, const std::string& signal) {
    write("r.json", "old");
    return sh("rm -f p; mkfifo p\nmockdriver " + verb +
              " --report r.json -- sh -c 'echo >p; verdict_subject sleep' & read <p\nkill -" +
              signal + " $!; wait $!");
  };
  for (const char* verb : {"sweep", "explore"}) {
    EXPECT_THAT(signalled(verb, "TERM"), Gives(143, "interrupted by SIGTERM"));
    EXPECT_EQ(json("[.verdict, .ending]"), R"(["fail","interrupt"])");
  }
  EXPECT_EQ(signalled("run", "KILL").status, 137);
  EXPECT_EQ(sh("ls").out, "p\n");
  EXPECT_EQ(sh("mockdriver run --report r.json verdict_subject start; ls -A").out, "p\nr.json\n");
}

TEST_F(Verdicts, AProgramThatGivesUpRootIsStillJudged) {
  if (sh("setpriv --reuid 65534 test -r \"$BUILD/lib/libmockdriver.so\"").status != 0) {
    GTEST_SKIP() << "it needs root, and a build that others can read";
  }
  const std::string run = "chmod 755 $TMPDIR; mockdriver run verdict_subject ";
  EXPECT_THAT(sh(run + "drop-root race"), Gives(1, "[race]"));
  EXPECT_THAT(sh(run + "start drop-root many lose"), Gives(1, "leak/lost"));
  EXPECT_THAT(sh(run + "start drop-root segv"), Gives(139, "write_to_null"));
}

}  // namespace
}  // namespace mockdriver
