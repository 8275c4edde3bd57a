#include "mockdriver/scenario/scenario.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <random>

#include "mockdriver/core/random.h"
#include "mockdriver/os/files.h"
#include "mockdriver/scenario/catalog.h"
#include "mockdriver/scenario/profile.h"
#include "mockdriver/scenario/toml.h"
#include "tests/paths.h"

namespace mockdriver::scenario {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;

constexpr std::string_view kEveryRule = R"(format = 1
device = "arc-b580"
timing = "random"
seed = "18446744073709551615"
choices = [0, 2, 1]
device_clock = -5

[[rule]]
command = "kernel"
name = "*sc\"ale*"
nth = 2
takes = "1.5ms"
skip = true

[[rule]]
command = "barrier"
hold_until = { call = "zeEventQueryStatus", nth = 3 }

[[rule]]
call = "zeEvent*"
process = "graph"
from = 40
probability = 0.25
fail = "ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY"

[[rule]]
command = "*"
hold_until = { command = "copy" }
not_ready_once = true
fail = "CL_OUT_OF_RESOURCES"

[[rule]]
command = "fill"
hang = true

[[rule]]
call = "clFinish"
lose_device = true

[[rule]]
memory_budget = "64 MiB"

[[rule]]
fail_build = "line 1\nline 2"

[[rule]]
callback = { delay = "2us", thread = "caller" }
)";

template <typename Parse>
std::string refusal_of(const Parse& parse) {
  try {
    parse();
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

std::string refusal(std::string_view text) {
  return refusal_of([&] { parse_scenario(text, "s.toml"); });
}

std::string profile_refusal(const std::string& text) {
  return refusal_of([&] { parse_profile("base = 'arc-a770'\n" + text, "p.toml"); });
}

std::string rewritten(std::string_view text) { return to_toml(parse_scenario(text, "s.toml")); }

TEST(Scenario, ReadsEveryKey) {
  const Scenario scenario = parse_scenario(kEveryRule, "s.toml");
  EXPECT_EQ(scenario.device, "arc-b580");
  EXPECT_EQ(scenario.schedule.timing, core::Timing::kRandom);
  EXPECT_EQ(scenario.schedule.seed, UINT64_MAX);
  EXPECT_TRUE(scenario.schedule.scripted);
  EXPECT_THAT(scenario.schedule.choices, ElementsAre(0, 2, 1));
  EXPECT_EQ(scenario.device_clock, -5);
  const std::vector<Rule>& rules = scenario.rules;
  ASSERT_EQ(rules.size(), 9U);
  EXPECT_EQ(rules[0].location, "s.toml:8");
  EXPECT_EQ(rules[0].name, "*sc\"ale*");
  EXPECT_EQ(rules[0].occurrence.nth, 2U);
  EXPECT_EQ(rules[0].takes, 1'500'000U);
  EXPECT_TRUE(rules[0].skip);
  EXPECT_EQ(rules[1].hold_until->call, "zeEventQueryStatus");
  EXPECT_EQ(rules[1].hold_until->nth, 3U);
  EXPECT_EQ(rules[2].process, "graph");
  EXPECT_EQ(rules[2].occurrence.from, 40U);
  EXPECT_EQ(rules[2].occurrence.probability, 0.25);
  EXPECT_EQ(rules[2].fail, 0x70000003);
  EXPECT_EQ(rules[3].command, std::nullopt);
  EXPECT_EQ(rules[3].hold_until->command, core::CommandKind::kCopy);
  EXPECT_EQ(rules[3].fail, -5);
  EXPECT_TRUE(rules[3].not_ready_once && rules[4].hang && rules[5].lose_device);
  EXPECT_EQ(rules[6].memory_budget, 64U << 20U);
  EXPECT_EQ(rules[7].build_log, "line 1\nline 2");
  EXPECT_EQ(rules[8].callback_delay, 2000U);
  EXPECT_EQ(rules[8].callback_thread, CallbackThread::kCaller);
}

TEST(Scenario, WritesWhatItRead) {
  const std::string once = rewritten(kEveryRule);
  EXPECT_EQ(rewritten(once), once);
  EXPECT_EQ(std::ranges::count(once, '\n'), std::ranges::count(kEveryRule, '\n'));
  EXPECT_THAT(once, HasSubstr("takes = \"1500us\""));

  const std::string copy = to_toml_with_locations(parse_scenario(kEveryRule, "s.toml"));
  EXPECT_EQ(parse_scenario(copy, "copy.toml").rules[0].location, "s.toml:8");
}

TEST(Scenario, ReadsFilesAsWindowsSavesThem) {
  std::string crlf;
  std::string utf16 = "\xff\xfe";
  for (const char c : kEveryRule) {
    crlf += c == '\n' ? "\r\n" : std::string(1, c);
    utf16 += {c, '\0'};
  }
  EXPECT_EQ(rewritten("\xef\xbb\xbf" + crlf), rewritten(kEveryRule));
  std::erase(crlf, '\n');
  EXPECT_EQ(rewritten(crlf), rewritten(kEveryRule));
  EXPECT_EQ(rewritten(utf16), rewritten(kEveryRule));
  EXPECT_EQ(rewritten(utf16 + '\n'), rewritten(kEveryRule));
  for (std::size_t i = 0; i < utf16.size(); i += 2) std::swap(utf16[i], utf16[i + 1]);
  EXPECT_EQ(rewritten(utf16), rewritten(kEveryRule));
}

TEST(Scenario, ReadsUtf16BeyondAscii) {
  const auto bytes = [](std::u16string_view text) {
    return std::string(reinterpret_cast<const char*>(text.data()), 2 * text.size());
  };
  EXPECT_EQ(rewritten(bytes(u"\ufeff[[rule]]\nfail_build = '\u00e9\u20ac\U0001f600'")),
            rewritten("[[rule]]\nfail_build = '\u00e9\u20ac\U0001f600'"));
  EXPECT_EQ(refusal(bytes(u"\ufeffseed = 1\n# \xdc00.")), "s.toml:2: not valid UTF-16");
}

TEST(Scenario, IgnoresLetterCaseInNames) {
  EXPECT_EQ(rewritten("timing='LAZY'\ndevice='Arc_B580'\n[[rule]]\ncall='CLFINISH'\n"
                      "fail='cl_out_of_resources'\n[[rule]]\ncommand='Copy '\ntakes='1MS'"),
            rewritten("timing='lazy'\ndevice='arc-b580'\n[[rule]]\ncall='clFinish'\n"
                      "fail='CL_OUT_OF_RESOURCES'\n[[rule]]\ncommand='copy'\ntakes='1ms'"));
}

TEST(Scenario, NamesTheLineAndTheCauseOfEachMistake) {
  const std::pair<std::string, std::string> mistakes[] = {
      {"format = 2", ":1: format 2 is not known"},
      {"\ntimming = 'lazy'", ":2: unknown key 'timming'; did you mean 'timing'?"},
      {"timing = 'lasy'", ":1: unknown timing 'lasy'; did you mean 'lazy'?"},
      {"timing = lazy", ":1: not valid TOML"},
      {"seed\u00a0= 1", "the line has a no-break space"},
      {"timing = \u201clazy\u201d", "the line has curly quotes"},
      {"device = 'a770'", ":1: unknown device 'a770'; did you mean 'arc-a770'?"},
      {"device = 'gone.toml'", ":1: the device profile 'gone.toml' does not exist"},
      {"seed = -1", ":1: 'seed' must be at least 0"},
      {"choices = [1]", ":1: 'choices' needs timing"},
      {"[rule]\ncall = 'clFinish'", ":1: 'rule' must be an array: write [[rule]]"},
      {"[[rule]]\nnth = 1", ":1: a rule needs one of"},
      {"[[rule]]\ncall = 'clFinish'", ":1: this rule does nothing"},
      {"[[rule]]\ncommand = 'copy'\nhang = false", ":1: this rule does nothing"},
      {"[[rule]]\ncall = 'clFinish'\nseed = 1", ":3: 'seed' must come before the first [[rule]]"},
      {"[[rule]]\ncall = 'zeEventCraete'", "did you mean 'zeEventCreate'?"},
      {"[[rule]]\ncall = 'clFinish'\nfail = 'OUT_OF_RESOURCES'", "mean 'CL_OUT_OF_RESOURCES'?"},
      {"[[rule]]\ncall = 'clFinish'\nfail = 'CL_SUCCESS'", ":3: 'CL_SUCCESS' is not an error"},
      {"[[rule]]\ncall = '*Create*'\nfail = 'CL_OUT_OF_RESOURCES'", "belongs to the other API"},
      {"[[rule]]\ncall = 'clFinish'\ncommand = 'copy'", ":3: 'command' cannot go with 'call'"},
      {"[[rule]]\ncall = 'clFinish'\ntakes = '1ms'", ":3: 'takes' does not apply to a 'call' rule"},
      {"[[rule]]\ncommand = 'copy'\nnth = 1\nfrom = 2", ":4: 'from' cannot go with 'nth'"},
      {"[[rule]]\ncommand = 'copy'\nnth = 0", ":3: 'nth' must be at least 1"},
      {"[[rule]]\ncommand = 'copy'\nprobability = nan", ":3: 'probability' must be above 0"},
      {"[[rule]]\ncommand = 'copy'\nskip = true", ":3: 'skip' applies only to kernels"},
      {"[[rule]]\ncommand = 'copy'\nhang = true\ntakes = '1s'",
       ":4: 'takes' cannot go with 'hang'"},
      {"[[rule]]\ncommand = 'copy'\ntakes = 5", ":3: 'takes' must be a duration with its unit"},
      {"[[rule]]\ncommand = 'copy'\ntakes = '1,5ms'", ":3: '1,5ms' is not a duration"},
      {"[[rule]]\ncommand = 'copy'\ntakes = '0.5ns'", ":3: '0.5ns' is not a whole number of ns"},
      {"[[rule]]\ncommand = 'copy'\ntakes = '9999999h'", ":3: '9999999h' is too large"},
      {"[[rule]]\ncommand = 'copy'\nhold_until = { nth = 1 }", ":3: 'hold_until' needs a call"},
      {"[[rule]]\nmemory_budget = 1\nnth = 2", ":3: 'nth' does not apply"},
      {"[[rule]]\nhang = true\ndevice_clock = 0", ":3: 'device_clock' must come before"},
      {std::string("\nELF\0", 5), ":2: not valid TOML: a NUL byte"},
      {"seed = 1\n[=]", ":2: not valid TOML"},
  };
  for (const auto& [text, message] : mistakes) {
    EXPECT_THAT(refusal(text), AllOf(StartsWith("s.toml:"), HasSubstr(message))) << text;
  }
}

TEST(Scenario, RefusesDeepNestingAndHugeFiles) {
  std::string deep_key = "a";
  for (int i = 0; i < 100'000; ++i) deep_key += ".'a'";
  EXPECT_THAT(refusal(deep_key + " = 1"), HasSubstr("nested more than 16 levels"));
  EXPECT_EQ(refusal("\n[" + deep_key + "]"), "s.toml:2: a key is nested more than 16 levels deep");
  for (const std::string tail : {"", ".", " ", "=", "=1", "='a'", ".'b'=1.5", "]", "\n"}) {
    for (const std::string head : {"", "[", "[[", "x = {"}) {
      EXPECT_THAT(refusal(head + "a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a" + tail),
                  StartsWith("s.toml:1: "));
    }
  }
  EXPECT_THAT(refusal("a = {" + deep_key + " = 1}"), HasSubstr("nested more than 16 levels"));
  EXPECT_THAT(refusal("a = " + std::string(100'000, '[')), HasSubstr("depth of 16"));
  EXPECT_EQ(refusal("# " + deep_key + "\n[[rule]]\nfail_build = \"" + deep_key + '"'), "accepted");
  EXPECT_EQ(refusal_of([] { load_scenario("/dev/zero"); }),
            "/dev/zero: larger than the limit of 16 MiB");
  EXPECT_THAT(refusal_of([] { load_scenario("/dev/null"); }), HasSubstr("the file is empty"));
  EXPECT_EQ(refusal_of([] { load_scenario("/"); }), "/: cannot be read: Is a directory");
}

TEST(Scenario, ADamagedFileIsRefusedOrReadsBackTheSame) {
  constexpr std::string_view kNoise = "[]{}=\"'.,\n#-_0123456789ex:T\\ \xff";
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same files every time
  for (int round = 0; round < 600; ++round) {
    std::string text(kEveryRule);
    for (auto edits = 1 + (random() % 3); edits > 0; --edits) {
      text.replace(random() % text.size(), random() % 3, 1, kNoise[random() % kNoise.size()]);
    }
    if (const std::string why = refusal(text); why != "accepted") {
      ASSERT_THAT(why, StartsWith("s.toml:")) << text;
    } else {
      ASSERT_EQ(rewritten(rewritten(text)), rewritten(text)) << text;
    }
  }
}

TEST(Scenario, VariablesOverrideTheFile) {
  setenv(kScenarioVariable, MOCKDRIVER_SOURCE_DIR "/fixtures/scenarios/out-of-memory.toml", 1);
  setenv(kTimingVariable, "Instant", 1);
  setenv(kDeviceVariable, "", 1);
  const Scenario scenario = scenario_from_environment();
  EXPECT_EQ(scenario.schedule.timing, core::Timing::kInstant);
  EXPECT_EQ(scenario.schedule.seed, 7U);
  EXPECT_EQ(scenario.rules.size(), 2U);
  setenv(kSeedVariable, "x", 1);
  EXPECT_THAT(refusal_of(scenario_from_environment), StartsWith("MOCKDRIVER_SEED: 'x' is not"));
  for (const char* name : {kScenarioVariable, kTimingVariable, kSeedVariable}) unsetenv(name);
}

TEST(Scenario, WallTimeoutsAreOffUnlessAKeyOrVariableAsks) {
  EXPECT_FALSE(scenario_from_environment().wall_timeouts);
  EXPECT_TRUE(parse_scenario(rewritten("wall_timeouts = true"), "s.toml").wall_timeouts);
  setenv(kWallTimeoutsVariable, "on", 1);
  EXPECT_TRUE(scenario_from_environment().wall_timeouts);
  setenv(kWallTimeoutsVariable, "2", 1);
  EXPECT_EQ(refusal_of(scenario_from_environment), "MOCKDRIVER_WALL_TIMEOUTS: '2' is not 1 or 0");
  unsetenv(kWallTimeoutsVariable);
}

TEST(Recording, FoldsLoopsAndReadsBackAnyCalls) {
  const char* loop = "zeInit ( zeEventCreate*64 zeEventDestroy@2*64 )*100";
  EXPECT_EQ(calls_text(parse_calls(loop)), loop);
  core::Random random(2);
  for (int round = 0; round < 200; ++round) {
    std::vector<RecordedCall> calls(random.below(120));
    for (RecordedCall& call : calls) {
      call = {random.chance(0.5) ? "clFlush" : "clFinish", random.chance(0.1) ? 2U : 1U};
    }
    EXPECT_TRUE(parse_calls(calls_text(calls)) == calls) << round;
  }
}

TEST(Recording, RefusesBadCallsWithTheirPlace) {
  for (const char* calls : {"( a", "a )", "a*0", "( )*9", "a@0", "a-b", "*2", "a*x", "a*100001",
                            "( ( a*99999 )*99999 )*18446744073709551615"}) {
    const std::string text = std::string("format = 1\n[[replay.process]]\ncalls = '") + calls + "'";
    EXPECT_THAT(refusal(text), StartsWith("s.toml:3: ")) << calls;
  }
}

TEST(Profile, TheDefaultIsAnArcA770) {
  const Profile profile = load_profile(Scenario().device);
  EXPECT_EQ(profile.name, "Intel(R) Arc(TM) A770 Graphics");
  EXPECT_EQ(profile.device_id, 22176U);
  EXPECT_EQ(profile.ip_version, 0x030dc008U);
  EXPECT_THAT(profile.level_zero.driver_numbers, ElementsAre(1, 15, 39183));
  EXPECT_EQ(profile.compute_units(), 512U);
  EXPECT_EQ(load_profile("arc-b580").ip_version, 0x05004000U);
}

TEST(Profile, TheSmallOneLacksNoFeatureOfTheDefault) {
  const Profile small = load_profile("small");
  const Profile usual = load_profile(Scenario().device);
  EXPECT_EQ(small.compute_units(), 1U);
  EXPECT_TRUE(small.fp16 && small.fp64 && small.images);
  EXPECT_EQ(small.opencl.extensions, usual.opencl.extensions);
  EXPECT_EQ(small.level_zero.extensions, usual.level_zero.extensions);
}

TEST(Profile, ATimersFrequencyNeedNotGiveAWholePeriod) {
  const Profile profile = parse_profile("base = 'arc-a770'\ntimer_frequency = '19.2MHz'", "p.toml");
  EXPECT_EQ(profile.ticks_per_second(), 19'200'000U);
  EXPECT_EQ(profile.timer_resolution_ns, 52U);
  EXPECT_EQ(profile.ticks_in(3'600'000'000'000), 3600ULL * 19'200'000);
  EXPECT_EQ(profile.nanoseconds_in(192), 10'000U);
}

TEST(Profile, AStrictOneLacksWhatIsBeyondTheRealDevice) {
  const Profile strict = load_profile("arc-a770-strict");
  const Profile usual = load_profile("arc-a770");
  EXPECT_TRUE(usual.fp64 && usual.fine_grain_svm);
  EXPECT_FALSE(strict.fp64 || strict.fine_grain_svm);
  EXPECT_THAT(usual.opencl.extensions, ::testing::Contains("cl_khr_command_buffer"));
  EXPECT_THAT(strict.opencl.extensions, Not(::testing::Contains("cl_khr_command_buffer")));
}

TEST(Profile, WritesWhatItRead) {
  for (const std::string& name : builtin_profile_names()) {
    const std::string text = to_toml(load_profile(name));
    EXPECT_EQ(to_toml(parse_profile(text, "p.toml")), text);
  }
}

TEST(Profile, PathsAreRelativeToTheFileThatNamesThem) {
  const os::TemporaryFolder folder;
  os::make_private_folder(folder / "devices");
  os::write_file(folder / "s.toml", "device = 'devices/two.toml'");
  os::write_file(folder / "devices/two.toml", "base = 'small.toml'\ndevices = 2");
  os::write_file(folder / "devices/small.toml",
                 "base = 'arc-a770'\nglobal_memory = '1GiB'\n"
                 "opencl.remove_extensions = ['cl_khr_icd']");
  const Profile profile = load_profile(load_scenario(folder / "s.toml").device);
  EXPECT_EQ(profile.devices, 2U);
  EXPECT_EQ(profile.max_allocation, 1U << 30U);
  EXPECT_EQ(profile.vendor_id, 0x8086U);
  EXPECT_THAT(profile.opencl.extensions, Not(::testing::Contains("cl_khr_icd")));

  os::write_file(folder / "devices/small.toml", "base = 'two.toml'");
  EXPECT_THAT(refusal_of([&] { load_profile(folder / "devices/two.toml"); }), HasSubstr("circle"));
}

TEST(Profile, RefusesAnImpossibleDevice) {
  EXPECT_THAT(profile_refusal("devices = 0"), HasSubstr("p.toml:2: 'devices' must be at least 1"));
  EXPECT_THAT(profile_refusal("ip_version = '12.55'"), HasSubstr("three numbers"));
  EXPECT_THAT(profile_refusal("max_allocation = '1TiB'"), HasSubstr("larger than 'global_memory'"));
  EXPECT_THAT(profile_refusal("sub_group_sizes = [12]"), HasSubstr("power of two"));
  EXPECT_THAT(profile_refusal("[[queue_group]]\ncompute = false"), HasSubstr("compute = true"));
  EXPECT_THAT(refusal_of([] { parse_profile("name = 'x'", "p.toml"); }),
              HasSubstr("'vendor' is missing"));
}

TEST(Catalog, ListsWhatACorrectCallMayReturnLikeliestFirst) {
  const auto errors = [](std::string_view call) {
    std::vector<std::string> names;
    for (const std::int32_t code : runtime_errors(call)) {
      names.push_back(error_name(api_of(call), code));
    }
    return names;
  };
  EXPECT_TRUE(std::ranges::is_sorted(known_calls()));
  EXPECT_THAT(errors("zeEventCreate"),
              ElementsAre("ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY",
                          "ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY", "ZE_RESULT_ERROR_DEVICE_LOST"));
  EXPECT_EQ(errors("zeModuleCreate").at(0), "ZE_RESULT_ERROR_MODULE_BUILD_FAILURE");
  EXPECT_EQ(errors("zeEventHostSynchronize").at(0), "ZE_RESULT_ERROR_DEVICE_LOST");
  EXPECT_EQ(errors("clEnqueueReadBuffer").at(0), "CL_MEM_OBJECT_ALLOCATION_FAILURE");
  EXPECT_THAT(errors("clFinish"), ElementsAre("CL_OUT_OF_RESOURCES", "CL_OUT_OF_HOST_MEMORY"));
  EXPECT_THAT(errors("clSVMFree"), IsEmpty());
  EXPECT_THAT(errors("nonsense"), IsEmpty());
  EXPECT_THAT(errors("zexCounterBasedEventCreate2"), Not(IsEmpty()));
  EXPECT_EQ(error_name(Api::kOpenCl, -1), "CL_DEVICE_NOT_FOUND");
  EXPECT_EQ(error_name(Api::kOpenCl, 1), "1");
}

}  // namespace
}  // namespace mockdriver::scenario
