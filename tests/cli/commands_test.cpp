#include "tests/cli/shell.h"

namespace mockdriver {
namespace {

using RunCommand = ShellTest;
using Commands = ShellTest;

constexpr const char* kFailSecondEvent = R"(format = 1

[[rule]]
call = "zeEventCreate"
nth = 2
fail = "ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY"
)";

TEST_F(RunCommand, ACleanProgramPassesAndSeesOnlyTheMock) {
  const Ran ran =
      sh("OCL_ICD_VENDORS=/etc/OpenCL/vendors ZE_ENABLE_NULL_DRIVER=1 "
         "mockdriver run --report r.json -- cli_subject list use");
  EXPECT_THAT(ran, Gives(0, "pass: no findings"));
  EXPECT_EQ(ran.out, "1 driver, 1 platform, Intel(R) Arc(TM) A770 Graphics\n");
  EXPECT_EQ(json("[.format, .verdict, .exit, .calls.zeEventCreate, .objects.ze_event, .findings]"),
            R"([1,"pass",0,1,{"created":1,"destroyed":1,"peak":1},[]])");
  EXPECT_EQ(sh("echo in | mockdriver run --quiet sh -c 'cli_subject; cat' 2>&1").out, "in\n");
}

TEST_F(RunCommand, ALeakNamesTheInlinedFunctionAndItsLine) {
  const Ran ran = sh("mockdriver run --seed 3 --report r.json -- cli_subject leak");
  EXPECT_THAT(ran, Gives(1, "to repeat this run: mockdriver run --seed 3 -- cli_subject leak\n"));
  EXPECT_THAT(ran.err,
              ContainsRegex("subject.cpp:[0-9]+: error: context#2 is alive at exit .leak.\n"
                            "  created at:\n    make_context at .*subject.cpp:[0-9]+\n"
                            "    leak_context at .*\n    main at .*\n  rule: leak/lost\n\n"));
  EXPECT_EQ(json("[.verdict, .program_exit, .seed, (.findings[] | .kind, .object, .count)]"),
            R"(["fail",0,3,"leak","ze_context",1])");
}

TEST_F(RunCommand, TheSameRunGivesTheSameBytesAlsoBesideOthers) {
  EXPECT_EQ(sh(R"(for i in 1 2 3 4 5 6; do
                    mockdriver run --report $i.json --junit $i.xml -- cli_subject leak misuse 2>$i.txt &
                  done; wait
                  for i in 2 3 4 5 6; do for e in json xml txt; do cmp 1.$e $i.$e; done; done 2>&1
                  grep -c 'error:' 1.txt)")
                .out,
            "2\n");
}

TEST_F(RunCommand, OneReportCoversAScriptAndMergesEqualFindings) {
  write("suite",
        "cli_subject leak; cli_subject use; cli_subject leak leak; cli_subject fail; true");
  EXPECT_THAT(sh("chmod +x suite; mockdriver run --report r.json ./suite"),
              Gives(1, "in process: cli_subject leak\n  in process: cli_subject leak leak\n"));
  EXPECT_EQ(json("[.processes[] | [.argv[1:], .exit]]"),
            R"([[["fail"],7],[["leak"],0],[["leak","leak"],0],[["use"],0]])");
  EXPECT_EQ(
      json(R"([.findings[] | select(.stack[0] | contains("make_context")) | .count, .processes])"),
      "[3,[1,2]]");
}

TEST_F(RunCommand, OptionsDecideWhichFindingsFail) {
  const std::pair<std::string, int> cases[] = {
      {"--fail-on none", 0},
      {"--fail-on race,deadlock", 0},
      {"--fail-on race --fail-on LEAK", 1},
      {"--error-exitcode=42", 42},
      {"--expect leak", 0},
      {"--expect 'leak:*leak_context*'", 0},
      {"--expect leak:make_context", 0},
      {"--expect leak:use_event", 1},
      {"--expect leak --expect race", 1},
  };
  for (const auto& [options, status] : cases) {
    EXPECT_EQ(sh("mockdriver run " + options + " -- cli_subject leak").status, status) << options;
  }
  EXPECT_THAT(sh("mockdriver run true"), Gives(0, "[driver_unused]"));
  EXPECT_THAT(sh("mockdriver run --fail-on errors,driver_unused true"), Gives(1, "1 warning"));
}

TEST_F(RunCommand, SaysWhenAHeapLeakIsAskedForButNotLookedFor) {
  EXPECT_THAT(sh("mockdriver run --fail-on heap_leak cli_subject"), Gives(0, "under --heap-leaks"));
  EXPECT_THAT(sh("mockdriver run --expect heap_leak cli_subject"), Gives(1, "under --heap-leaks"));
}

TEST_F(RunCommand, ADashIsStandardOutput) {
  EXPECT_EQ(sh("mockdriver run --report - cli_subject | jq -r .verdict; ls").out, "pass\n");
}

TEST_F(RunCommand, AFlagOverridesItsVariableWhichOverridesTheScenario) {
  write("s.toml", "seed = 1\ndevice = 'arc-b580'");
  const auto seed = [&](const std::string& command) {
    EXPECT_THAT(sh(command + " --report r.json cli_subject list").out, HasSubstr("B580"));
    return json(".seed");
  };
  EXPECT_EQ(seed("MOCKDRIVER_SCENARIO=s.toml mockdriver run"), "1");
  EXPECT_EQ(seed("MOCKDRIVER_SEED=2 mockdriver run --scenario s.toml"), "2");
  EXPECT_EQ(seed("MOCKDRIVER_SEED=2 mockdriver run --scenario s.toml --seed 3"), "3");
  EXPECT_THAT(sh("MOCKDRIVER_EXPECT='leak;invalid_usage' mockdriver run cli_subject leak misuse"),
              Gives(0, "2 expected findings"));
}

TEST_F(RunCommand, AScenarioCanMakeTheDeviceClockWrap) {
  EXPECT_EQ(sh("mockdriver run -- cli_subject clock").out, "rose\n");
  sh("echo 'device_clock = -1000' > wrap.toml");
  EXPECT_EQ(sh("mockdriver run --scenario wrap.toml -- cli_subject clock").out, "wrapped\n");
}

TEST_F(RunCommand, RulesApplyAndMustFire) {
  write("s.toml", kFailSecondEvent);
  EXPECT_THAT(sh("mockdriver run --scenario s.toml cli_subject use use"),
              Gives(3, "cli_subject exited with status 3"));
  EXPECT_THAT(sh("mockdriver run --scenario s.toml cli_subject use"),
              Gives(1, "s.toml:3: error: this rule never fired"));
}

TEST_F(RunCommand, AUsersProfileSurvivesAChangeOfFolder) {
  write("mine.toml", "base = 'arc-a770'\nname = 'Mine'");
  EXPECT_THAT(sh("mockdriver run --device mine.toml sh -c 'cd /; cli_subject list'").out,
              HasSubstr(", Mine"));
}

TEST_F(RunCommand, AWrittenSuppressionFileHidesOldFindingsOnly) {
  EXPECT_EQ(sh("mockdriver run --write-suppressions k.toml cli_subject leak").status, 1);
  EXPECT_THAT(sh("mockdriver run --suppress k.toml cli_subject leak"), Gives(0, "1 suppressed"));
  EXPECT_THAT(sh("mockdriver run --suppress k.toml cli_subject leak misuse"), Gives(1, "1 error"));
  EXPECT_THAT(sh("mockdriver run --suppress k.toml cli_subject use"),
              Gives(0, "k.toml:4: note: unused suppression"));
}

TEST_F(RunCommand, AwkwardArgumentsStayTextInEveryFormat) {
  REQUIRE_TOOL("xmllint");
  sh(R"(mockdriver run --report r.json --junit r.xml cli_subject leak $'<a&"\x01\xff]]>')");
  EXPECT_EQ(json(".processes[0].argv[2]"), "<a&\"\x01\xef\xbf\xbd]]>");
  EXPECT_EQ(sh("xmllint --xpath 'concat(//testsuite/@tests, //failure/@type)' r.xml").out,
            "2leak\n");
}

TEST_F(RunCommand, BadInputIsRefusedBeforeTheProgramStarts) {
  write("bad.toml", "\n[[rule]]\ncomand = 'copy'");
  write("good.toml", "seed = 1");
  write("k.toml", "[[suppress]]\nkind = 'leaks'");
  const std::pair<std::string, std::string> cases[] = {
      {"--scenario bad.toml", "bad.toml:3: unknown key 'comand'; did you mean 'command'?"},
      {"--scenario gone.toml", "gone.toml: cannot be read: No such file"},
      {"--device good.toml", "good.toml:1: unknown key 'seed'"},
      {"--suppress k.toml", "k.toml:2: unknown kind of finding 'leaks'; did you mean 'leak'?"},
      {"--timming lazy", "unknown option '--timming'; did you mean '--timing'?"},
      {"--save s.toml", "--save is no option of 'run', only of 'explore', 'sweep'"},
      {"--fail-on ,", "--fail-on: ',' lists nothing"},
      {"--timing soon", "--timing: unknown timing 'soon'; expected instant, lazy"},
      {"--seed -1", "--seed: '-1' is not a whole number"},
      {"--seed", "--seed needs a value"},
      {"--timeout 0", "--timeout: the limit must be above 0"},
      {"--error-exitcode 256", "256 is not from 1 to 255"},
      {"--fail-on none,leak", "'none' cannot go with"},
      {"--report gone/r.json", "--report: cannot write 'gone/r.json': No such file"},
      {"--junit .", "Is a directory"},
      {"--scenario good.toml --report ./good.toml", "is another of this command's files"},
  };
  for (const auto& [options, message] : cases) {
    const Ran ran = sh("mockdriver run " + options + " -- echo started");
    EXPECT_THAT(ran, Gives(125, message));
    EXPECT_EQ(ran.out, "");
  }
  EXPECT_THAT(sh("MOCKDRIVER_HEAP_LEAKS=2 mockdriver run true"), Gives(125, "must be 1 or 0"));
  EXPECT_THAT(sh("mockdriver run"), Gives(125, "no program to run"));
  EXPECT_THAT(sh("mockdriver rnu"), Gives(125, "did you mean 'run'?"));
}

TEST_F(Commands, EnvAndReportJudgeRunsWithNoWrapper) {
  write("s.toml", kFailSecondEvent);
  const Ran ran = sh(R"sh(eval "$(mockdriver env --scenario s.toml --ledger-dir "it's here")"
                          (cd /; cli_subject leak; cli_subject use)
                          mockdriver report "it's here" --report r.json)sh");
  EXPECT_THAT(ran, Gives(1, "in 2 processes"));
  EXPECT_EQ(json("[.findings[].kind]"), R"(["leak","unmatched_rule"])");
  EXPECT_THAT(sh("env $(mockdriver env --syntax plain --device arc-b580) cli_subject list").out,
              HasSubstr("B580"));
}

TEST_F(Commands, WallTimeoutsLastAndKeepTheSchedule) {
  const std::string run = "mockdriver run --report r.json ";
  ASSERT_EQ(sh(run + "-- cli_subject time-out").status, 0);
  const std::string plain = json("[.schedule_hash, .virtual_time_ns]");
  EXPECT_EQ(sh(run + "--wall-timeouts -- cli_subject time-out").out, "lasted\n");
  EXPECT_EQ(json("[.schedule_hash, .virtual_time_ns]"), plain);
  EXPECT_EQ(sh("env $(mockdriver env --syntax plain --wall-timeouts) cli_subject time-out").out,
            "lasted\n");
}

TEST_F(Commands, ReportNeverPassesAnIncompleteRecord) {
  const std::string env = "eval \"$(mockdriver env --ledger-dir d)\"\n";
  EXPECT_THAT(sh(env + "mkfifo p; cli_subject block >p & read <p; mockdriver report d; s=$?\n"
                       "kill $!; wait; exit $s"),
              Gives(125, "is still running"));
  EXPECT_THAT(sh("mockdriver report d"), Gives(0, "1 process"));
  EXPECT_THAT(sh("truncate -s 100 d/*; mockdriver report d"), Gives(125, "cannot be read"));
  EXPECT_THAT(sh("mockdriver report gone"), Gives(125, "cannot read the folder 'gone'"));
}

TEST_F(Commands, CheckTellsTheKindsOfFileApartAndGoesOnAfterABadOne) {
  EXPECT_EQ(sh(R"(mockdriver check "$SOURCE"/fixtures/{devices,scenarios}/*.toml)").status, 0);
  write("bad.toml", "timing = 1");
  write("k.toml", "[[suppress]]\nkind = 'leak'");
  const Ran ran =
      sh("mockdriver devices arc-b580 >p.toml; mockdriver check bad.toml k.toml p.toml");
  EXPECT_THAT(ran, Gives(125, "bad.toml:1: 'timing' must be a string"));
  EXPECT_EQ(
      ran.out,
      "k.toml: ok: 1 suppression\np.toml: ok: the profile of Intel(R) Arc(TM) B580 Graphics\n");
  EXPECT_THAT(sh("mockdriver devices").out, AllOf(HasSubstr("arc-a770"), HasSubstr("arc-b580")));
}

TEST_F(Commands, TheDocsCoverEveryOption) {
  const Ran ran = sh(R"sh(for command in run env report; do mockdriver $command --help; done |
    grep -oE '^  --[a-z-]+' | sort -u | while read option; do
      grep -rqF -e "\`$option" "$SOURCE/docs" && echo documented || echo "$option" >&2
    done)sh");
  EXPECT_THAT(ran.out, HasSubstr("documented"));
  EXPECT_EQ(ran.err, "");
}

TEST_F(Commands, BashCompletesCommandsOptionsAndValues) {
  EXPECT_EQ(sh(R"sh(eval "$(mockdriver completion bash)"
                    try() { COMP_WORDS=(mockdriver "$@"); COMP_CWORD=$#; _mockdriver; echo $COMPREPLY; }
                    try dev; try run --heap; try run --timing la)sh")
                .out,
            "devices\n--heap-leaks\nlazy\n");
}

TEST_F(Commands, TheManualPageIsWellFormed) {
  REQUIRE_TOOL("groff");
  const Ran ran = sh("mockdriver manual | groff -man -ww -Tascii -P-cbou");
  EXPECT_EQ(ran.err, "");
  EXPECT_THAT(ran.out, HasSubstr("--fail-on KIND,..."));
}

}  // namespace
}  // namespace mockdriver
