// --real and --capture as a user meets them, and the mock against a real driver.

#include <algorithm>
#include <sstream>
#include <string_view>

#include "tests/cli/shell.h"

namespace mockdriver {
namespace {

/// Puts the second driver library in the place of the machine's drivers, for both APIs.
constexpr const char* kOnSecondDriver =
    "export ZE_ENABLE_ALT_DRIVERS=$BUILD/lib/libsecond_driver.so "
    "OCL_ICD_VENDORS=$BUILD/lib/libsecond_driver.so "
    "OCL_ICD_FILENAMES=$BUILD/lib/libsecond_driver.so "
    "SECOND_MOCKDRIVER_DEVICE=arc-b580\n";

class RealOption : public ShellTest {
 protected:
  Ran on_second(const std::string& command) { return sh(kOnSecondDriver + command); }
};

TEST_F(RealOption, ListsTheDevicesOfBothApis) {
  EXPECT_THAT(on_second("mockdriver devices").out,
              AllOf(ContainsRegex("level_zero:0 +Intel.*B580.*libsecond_driver.so"),
                    ContainsRegex("opencl:0 +Intel.*B580"), HasSubstr("arc-a770")));
}

TEST_F(RealOption, RefusesADeviceThatIsNotThereAndListsThoseThatAre) {
  const Ran ran = on_second("mockdriver run --real=A770 -- echo started");
  EXPECT_THAT(ran, AllOf(Gives(125, "no real device matches 'A770'"), Gives(125, "opencl:0")));
  EXPECT_EQ(ran.out, "");
  EXPECT_THAT(
      sh("OCL_ICD_VENDORS=$PWD ZE_ENABLE_ALT_DRIVERS=absent.so mockdriver run --real -- true"),
      AllOf(Gives(125, "no real device was found"), Gives(125, "cannot load absent.so")));
  EXPECT_THAT(on_second("mockdriver run --real B580 -- true"), Gives(127, "write --real=B580"));
  EXPECT_THAT(on_second("MOCKDRIVER_REAL=A770 forward_test"), Gives(125, "matches 'A770'"));
}

TEST_F(RealOption, RefusesByNameWhatCannotHold) {
  const std::pair<const char*, const char*> cases[] = {
      {"timing = 'instant'", "the timing 'instant'"},
      {"device_clock = 0", "'device_clock'"},
      {"[[rule]]\ncommand = 'kernel'\nskip = true", "s.toml:2: 'skip'"},
      {"[[rule]]\ncommand = 'kernel'\nnot_ready_once = true", "'not_ready_once'"},
      {"[[rule]]\ncommand = 'copy'\nfail = 'CL_OUT_OF_RESOURCES'", "'fail'"},
      {"[[rule]]\ncommand = 'copy'\nhold_until = { command = 'fill' }", "'hold_until.command'"},
      {"[[rule]]\ncall = 'clFinish'\nlose_device = true", "'lose_device'"},
      {"[[rule]]\nmemory_budget = '1MiB'", "'memory_budget'"}};
  for (const auto& [text, name] : cases) {
    write("s.toml", std::string("format = 1\n") + text);
    const Ran ran = on_second("mockdriver run --real --scenario s.toml -- echo started");
    EXPECT_THAT(ran, Gives(125, std::string(name) + " cannot hold on a real device"));
    EXPECT_EQ(ran.out, "");
  }
  EXPECT_THAT(on_second("mockdriver run --real --device arc-a770 -- true"), Gives(125, "--device"));
  EXPECT_THAT(on_second("mockdriver explore --real -- adapter_workload opencl"),
              Gives(125, "order of completion cannot be chosen"));
}

TEST_F(RealOption, ReadsYesAndNoInItsVariableAsTheCommandDoes) {
  const std::string test = " forward_test --gtest_filter=*OpenCl.FailsACall*";
  EXPECT_EQ(on_second("MOCKDRIVER_REAL=true" + test).status, 0);
  EXPECT_THAT(on_second("MOCKDRIVER_REAL=off" + test).out, HasSubstr("set MOCKDRIVER_REAL"));
  EXPECT_THAT(on_second("mockdriver run --real=no -- true"), Gives(125, "name or whole id"));
}

TEST_F(RealOption, SweepsWithErrorsOtherThanALostDevice) {
  on_second(
      "mockdriver sweep --real --call zeEventQueryStatus --nth 1 --every-error --report r.json -- "
      "adapter_workload level_zero");
  EXPECT_EQ(json("[.errors, .sweep.faults > 0]"), "[[],true]");
}

TEST_F(RealOption, ShowsOnlyTheApiThatWasNamed) {
  EXPECT_EQ(on_second("mockdriver run --real=opencl:0 -- adapter_workload opencl").status, 0);
  EXPECT_NE(on_second("mockdriver run --real=opencl:0 -- adapter_workload level_zero").status, 0);
  EXPECT_NE(on_second("mockdriver run --real=level_zero -- adapter_workload opencl").status, 0);
}

// The second driver keeps a ledger too, and so judges what forwarding and gates do to it.
TEST_F(RealOption, CountsWhatTheMockCountsAndUsesTheDriverCorrectly) {
  write("slow.toml", "format = 1\n[[rule]]\ncommand = '*'\ntakes = '1ms'");
  for (const std::string configuration : {"level_zero", "level_zero_batched", "opencl"}) {
    const std::string program = " -- adapter_workload " + configuration;
    ASSERT_THAT(sh("mockdriver run --device arc-b580 --timing instant --report r.json" + program),
                Gives(0, ""));
    const std::string objects = json(".objects");
    ASSERT_THAT(on_second("SECOND_MOCKDRIVER_TIMING=instant mockdriver run --real --report r.json" +
                          program),
                Gives(0, ""));
    EXPECT_EQ(json(".objects | map_values(.created)"),
              sh("echo '" + objects + "' | jq -cj 'map_values(.created)'").out);
    EXPECT_EQ(json(".findings"), "[]");
    EXPECT_THAT(on_second("mkdir " + configuration + "; SECOND_MOCKDRIVER_LEDGER_DIR=$PWD/" +
                          configuration + " mockdriver run --real --scenario slow.toml" + program +
                          " && mockdriver report " + configuration),
                Gives(0, ""));
  }
}

TEST_F(RealOption, PassesOnATableThatIsNewerThanItsHeaders) {
  const Ran ran =
      on_second("mockdriver run --real -- env LD_PRELOAD=$BUILD/lib/libze_loader_newer.so true");
  EXPECT_THAT(ran, Gives(0, "slot 2 of zeGetFutureProcAddrTable was passed on unchecked"));
  EXPECT_EQ(ran.out, "-1\n17\n-1\n");
}

TEST_F(RealOption, ShowsTheWaitGraphAtATimeout) {
  EXPECT_THAT(on_second("mockdriver run --real --timeout 3 -- cli_subject wait-behind-barrier"),
              AllOf(Gives(124, "the host waits for"), Gives(124, "barrier#1"),
                    Gives(124, "which no submitted command signals")));
}

TEST_F(RealOption, CapturesAProfileThatImpersonatesTheDevice) {
  ASSERT_THAT(on_second("mockdriver devices --capture B580 >captured.toml"), Gives(0, ""));
  // Extensions are listed as the driver advertises them, and in its order. No query tells the
  // other two.
  const std::string compared = " | grep -Ev '^(  \"|]|beyond_real|implicit_counters)'";
  EXPECT_EQ(sh("mockdriver devices captured.toml" + compared).out,
            sh("mockdriver devices arc-b580" + compared).out);
  EXPECT_THAT(sh("mockdriver run --device captured.toml -- adapter_workload level_zero"),
              Gives(0, ""));
  EXPECT_THAT(on_second("mockdriver devices --capture A770"), Gives(125, "no real device matches"));
}

/// On the machine's own OpenCL driver.
class RealOpenCl : public ShellTest {
 protected:
  void SetUp() override {
    if (sh("mockdriver run --real=opencl -- true").status == 0) return;
    if (std::getenv("CI")) FAIL() << "there is no OpenCL driver";
    GTEST_SKIP() << "there is no OpenCL driver";
  }
};

TEST_F(RealOpenCl, CatchesTheQueueEventCycleAndPassesItsFix) {
  const std::string run = "mockdriver run --real=opencl --report r.json -- ";
  EXPECT_THAT(sh(run + "adapter_workload opencl"), Gives(0, ""));
  EXPECT_EQ(json(".findings"), "[]");
  const Ran ran = sh(run + "queue_event_cycle_pre_fix_test --gtest_filter=*/InOrder");
  EXPECT_THAT(ran.out, AllOf(HasSubstr("command_queue#1 is alive"), HasSubstr("event#1 is alive")));
  EXPECT_EQ(ran.status, 1);
}

TEST_F(RealOpenCl, TellsTheDriversHeapLeaksFromThePrograms) {
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
  GTEST_SKIP() << "the real driver is not built for a sanitizer";
#endif
  // PoCL leaks in its compiler, unless it finds the kernel in its cache.
  const std::string run =
      "POCL_KERNEL_CACHE=0 mockdriver run --real=opencl --heap-leaks --report r.json -- ";
  EXPECT_EQ(sh(run + "everyday_opencl optional-kernel").status, 0);
  EXPECT_THAT(json(R"([.findings[] | select(.kind == "heap_leak") | .rule])"),
              ::testing::AnyOf("[]", R"(["heap_leak/in-real-driver"])"));
  // PoCL 6 leaves a stale pointer to the cycle on a stack.
  sh("LSAN_OPTIONS=use_stacks=0:use_registers=0 " + run +
     "queue_event_cycle_pre_fix_test --gtest_filter=*/InOrder");
  EXPECT_THAT(
      json(R"([.findings[] | ., .folded[] | select(.severity == "error" and .kind == "heap_leak")
                       | .parties[].stack[]])"),
      HasSubstr("make_queue"));
}

TEST_F(RealOpenCl, NamesTheRuleThatHoldsARunUntilItTimesOut) {
  write("s.toml", "format = 1\n[[rule]]\ncommand = 'copy'\nhang = true");
  EXPECT_THAT(
      sh("mockdriver run --real=opencl --scenario s.toml --timeout 4 -- random_programs 1 1"),
      AllOf(Gives(124, "copy#"), Gives(124, "held by the rule at s.toml:2")));
}

// What NVIDIA's driver answers where the specification asks for the mock's error.
constexpr std::string_view kNvidiaAnswers[] = {"fill_an_odd_size 0",
                                               "fill_at_an_odd_offset 0",
                                               "fill_with_null crash",
                                               "map_nothing 0",
                                               "misaligned_sub_buffer 0",
                                               "null_in_wait_list -58",
                                               "overlapping_sub_buffers crash",
                                               "rect_with_no_rows 0",
                                               "status_set_on_a_command 0",
                                               "sub_buffer_of_a_sub_buffer 0",
                                               "sub_buffer_past_the_end 0",
                                               "use_and_copy_host_ptr 0",
                                               "user_event_set_to_running 0",
                                               "user_event_set_twice 0",
                                               "wait_for_a_failed_event 0",
                                               "wait_in_two_contexts 0"};

bool has_nvidias_command_type(const std::string& line) {
  return line.ends_with(" marker type: 16387") || line.ends_with(" barrier type: 16387");
}

std::vector<std::string> lines_of(const Ran& ran) {
  EXPECT_EQ(ran.status, 0) << ran.err;
  std::istringstream text(ran.out);
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  return lines;
}

TEST_F(RealOpenCl, AgreesWithTheMockOnRandomPrograms) {
  // The programs make mistakes on purpose, and those are invalid_usage or out_of_bounds.
  const std::string run =
      "mockdriver run --fail-on leak,race,deadlock,use_after_destroy,destroy_in_flight ";
  const std::string profile = sh("mockdriver devices --capture opencl").out;
  const bool on_nvidia = profile.find("NVIDIA CUDA") != std::string::npos;
  const bool on_pocl = profile.find("Portable Computing Language") != std::string::npos;
  const char* const seeds = std::getenv("MOCKDRIVER_SEEDS");
  std::string program = std::string(" -- random_programs 1 ") + (seeds ? seeds : "60");
  // docs/reference/real-devices.md says how each fails.
  if (on_nvidia) program += " migrate";
  if (on_pocl) program += " copy_rect_of_part";

  const std::string mistakes = "mockdriver run --fail-on none ";
  const auto our_answers = lines_of(sh(mistakes + "-- random_programs mistakes"));
  for (const auto& answer : lines_of(sh(mistakes + "--real=opencl -- random_programs mistakes"))) {
    if (on_nvidia && std::ranges::count(kNvidiaAnswers, answer) != 0) {
      program += " " + answer.substr(0, answer.find(' '));
    } else {
      EXPECT_THAT(our_answers, ::testing::Contains(answer));
    }
  }

  const auto theirs = lines_of(sh(run + "--real=opencl" + program));
  ASSERT_GT(theirs.size(), 100U);
  for (const char* timing : {"lazy", "instant", "random"}) {
    const auto ours = lines_of(sh(run + "--timing " + timing + program));
    for (std::size_t i = 0; i < std::min(ours.size(), theirs.size()); ++i) {
      if (on_nvidia && has_nvidias_command_type(theirs[i])) continue;
      ASSERT_EQ(ours[i], theirs[i]) << "under " << timing;
    }
    EXPECT_EQ(ours.size(), theirs.size());
  }
}

}  // namespace
}  // namespace mockdriver
