#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "mockdriver/report/formats.h"
#include "mockdriver/report/heap.h"
#include "mockdriver/report/judge.h"
#include "mockdriver/report/words.h"

namespace mockdriver::report {
namespace {

using ledger::FindingKind;
using ledger::Rule;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

Process process_with(const std::string& name, std::vector<ledger::Finding> findings = {}) {
  static std::int32_t pid = 0;
  return {.snapshot = {.summary = {.pid = ++pid}, .argv = {name}, .findings = std::move(findings)},
          .exit = 0};
}

ledger::Finding made(Rule rule) {
  return {.rule = rule, .object = "ze_event", .fields = {ledger::field::kRounds(9)}};
}

int exit_of(std::vector<ledger::Finding> findings, const Policy& policy = {}) {
  return judge({.processes = {process_with("a", std::move(findings))}}, policy).exit;
}

TEST(Judge, ErrorsFailAndWarningsDoNot) {
  EXPECT_EQ(exit_of({}), 0);
  EXPECT_EQ(exit_of({made(Rule::kRace)}), 1);
  EXPECT_EQ(exit_of({made(Rule::kRace)}, {.error_exit_code = 42}), 42);
  EXPECT_EQ(exit_of({made(Rule::kNotImplemented)}), 0);
}

TEST(Judge, FailOnPicksKindsButNotWeakEvidence) {
  const Policy policy{
      .fail_on = {.errors = false, .kinds = {FindingKind::kGrowth, FindingKind::kUnsupported}}};
  EXPECT_EQ(exit_of({made(Rule::kRace)}, policy), 0);
  EXPECT_EQ(exit_of({made(Rule::kSteadyGrowth)}, policy), 1);
  EXPECT_EQ(exit_of({made(Rule::kUnprovenGrowth)}, policy), 1);
  EXPECT_EQ(exit_of({made(Rule::kNotImplemented)}, policy), 1);
  const ledger::Finding weak = made(Rule::kDoubtfulGrowth);
  EXPECT_EQ(exit_of({weak}, policy), 0);
  EXPECT_EQ(exit_of({weak}, {.fail_on = {.warnings = true}}), 1);
}

TEST(Judge, AnExpectationExcusesOnlyItsOwnFinding) {
  const Policy policy{.expectations = {{"race"}}};
  EXPECT_EQ(exit_of({made(Rule::kRace)}, policy), 0);
  EXPECT_EQ(exit_of({}, policy), 1);
  EXPECT_EQ(exit_of({made(Rule::kRace), made(Rule::kEndlessWait)}, policy), 1);
}

TEST(Judge, TheProgramsStatusComesFirstAndThenAnIncompleteRecord) {
  Outcome outcome{.processes = {process_with("a", {made(Rule::kRace)})},
                  .errors = {"the disk is full"}};
  EXPECT_EQ(judge(outcome, {.fail_on = {.errors = false}}).exit, 125);
  outcome.status = 3;
  EXPECT_EQ(judge(outcome, {}).exit, 3);
}

TEST(Judge, ARuleMustFireInSomeProcess) {
  Outcome outcome{.rules = {{"s.toml:2", "first"}, {"s.toml:6", "second"}},
                  .processes = {process_with("a"), process_with("b")}};
  outcome.processes[0].snapshot.rules_fired = {{0, 0}, {1, 0}};
  outcome.processes[1].snapshot.rules_fired = {{0, 3}};
  const Report report = judge(outcome, {});
  ASSERT_EQ(report.findings.size(), 1U);
  EXPECT_THAT(to_text(report),
              HasSubstr("s.toml:6: error: this rule never fired: second [unmatched_rule]"));
}

TEST(Judge, EqualFindingsMergeWhicheverProcessStartedFirst) {
  const Process a = process_with("a", {made(Rule::kRace)});
  const Process b = process_with("b", {made(Rule::kRace), made(Rule::kEndlessWait)});
  const Report report = judge({.processes = {b, a}}, {});
  ASSERT_EQ(report.findings.size(), 2U);
  EXPECT_EQ(report.findings[0].facts.count, 2U);
  EXPECT_THAT(report.findings[0].processes, ElementsAre(0, 1));
  EXPECT_THAT(report.findings[1].processes, ElementsAre(1));
  EXPECT_EQ(to_json(report), to_json(judge({.processes = {a, b}}, {})));
}

TEST(Judge, ASuppressionAppliesToTheProcessesThatItNames) {
  const Policy policy{.suppressions = {{.kind = "race", .process = "a", .location = "k.toml:1"},
                                       {.kind = "*", .object = "cl_*", .location = "k.toml:5"}}};
  const Report report = judge({.processes = {process_with("bin/a", {made(Rule::kRace)}),
                                             process_with("bin/b", {made(Rule::kRace)})}},
                              policy);
  ASSERT_EQ(report.findings.size(), 1U);
  EXPECT_THAT(report.findings[0].processes, ElementsAre(1));
  EXPECT_EQ(report.suppressed, 1U);
  EXPECT_THAT(to_text(report),
              AllOf(HasSubstr("k.toml:5: note: unused suppression"), Not(HasSubstr("k.toml:1"))));
}

constexpr std::string_view kHeapLog = R"(module 1000 2000 1000 /lib/liblsan.so.0
module 2000 3000 2000 /lib/libstdc++.so.6
module 3000 4000 3000 /lib/libmockdriver.so
module 4000 5000 3800 /my lib/libadapter.so

Direct leak of 64 byte(s) in 1 object(s) allocated from:
    #0 0x1010  (/lib/liblsan.so.0+0x10)
    #1 0x2010  (/lib/libstdc++.so.6+0x10)
    #2 0x3010  (/lib/libmockdriver.so+0x10)
    #3 0x4010  (<unknown module>)

Indirect leak of 16 byte(s) in 2 object(s) allocated from:
    #0 0x1010 in malloc
    #1 0x4020 in callback adapter.cpp:3
    #2 0x3020 in deliver
)";

TEST(HeapLog, KeepsACallbacksBlocksAndDropsTheDriversOwn) {
  const HeapCheck check = parse_heap_log(std::string(kHeapLog) + "checked\n");
  EXPECT_THAT(check.failure, IsEmpty());
  ASSERT_EQ(check.lost.size(), 1U);
  EXPECT_TRUE(check.lost[0].indirect);
  EXPECT_EQ(check.lost[0].bytes, 16U);
  EXPECT_EQ(check.lost[0].blocks, 2U);
  EXPECT_EQ(check.lost[0].stack.at(0), (RawFrame{"/my lib/libadapter.so", 0x821}));
}

TEST(HeapLog, DropsWhatTheSanitizerAllocatesAsAThreadStarts) {
  const HeapCheck check = parse_heap_log(R"(module 1000 2000 1000 /lib/liblsan.so.0
module 2000 3000 2000 /lib/libc.so.6
Direct leak of 152 byte(s) in 1 object(s) allocated from:
    #0 0x1010 in malloc
    #1 0x2010 in pthread_getattr_np
    #2 0x1020 in GetThreadStackTopAndBottom
    #3 0x2020 in start_thread
checked
)");
  EXPECT_THAT(check.failure, IsEmpty());
  EXPECT_TRUE(check.lost.empty());
}

TEST(HeapLog, OneThatIsCutShortIsAFailure) {
  EXPECT_THAT(parse_heap_log(kHeapLog).failure, HasSubstr("did not finish"));
  EXPECT_THAT(parse_heap_log("").failure, HasSubstr("did not finish"));
}

TEST(HeapLog, OnlyTheLoadersOwnBlocksAreSuppressedByDefault) {
  Process process = process_with("a");
  process.lost = {
      {false, 1, 8, {{"/lib/libstdc++.so.6", 1}, {"/lib/libze_loader.so.1", 1}, {"/a", 1}}},
      {false, 1, 24, {{"/a", 2}, {"/lib/libOpenCL.so.1", 1}}}};
  const Report report = judge({.processes = {process}}, {});
  ASSERT_EQ(report.findings.size(), 1U);
  EXPECT_EQ(report.findings[0].bytes(), 24U);
}

TEST(Names, LoseTemplateArgumentsParametersAndReturnTypes) {
  const std::pair<std::string_view, std::string_view> names[] = {
      {"main", "main"},
      {"ns::Queue::submit(std::vector<int, std::allocator<int> > const&) const &",
       "ns::Queue::submit"},
      {"std::pair<int, int> ns::make<std::map<a, b> >(unsigned long)", "ns::make"},
      {"unsigned long const* call<int>(void (*)(int))", "call"},
      {"(anonymous namespace)::leak() [clone .cold]", "leak"},
      {"f(int)::{lambda(sycl::handler&)#1}::operator()(sycl::handler&) const",
       "f::{lambda#1}::operator()"},
      {"Foo<int>::operator<(Foo<int> const&)", "Foo::operator<"},
      {"std::ostream& operator<< <char>(std::ostream&, X<char>)", "operator<<"},
      {"operator new[](unsigned long)", "operator new[]"},
      {"Queue::name[abi:cxx11]() const", "Queue::name"},
      {"operator_table(int)", "operator_table"},
  };
  for (const auto& [whole, brief] : names) EXPECT_EQ(short_name(whole), brief);
}

TEST(Text, TrimsALongStackThatJsonKeepsWhole) {
  Stack stack = {{"std::vector<int>::push_back(int)", "", 0, {"/lib/a.so", 1}}};
  for (int i = 0; i < 12; ++i) {
    stack.push_back({"f" + std::to_string(i) + "<int>(int)", "/src/a.cpp", i + 1, {"/a", 1}});
  }
  const Report report{.findings = {{.rule = "leak/lost",
                                    .facts = {.rule = Rule::kLost, .parties = {{}}},
                                    .message = "event#1 is alive at exit",
                                    .parties = {{"created", stack}}}}};
  EXPECT_EQ(to_text(report.findings[0], {.folder = "/src"}),
            R"(a.cpp:1: error: event#1 is alive at exit [leak]
  created at:
    f0 at a.cpp:1
    f1 at a.cpp:2
    f2 at a.cpp:3
    f3 at a.cpp:4
    f4 at a.cpp:5
    ... 5 frames
    f10 at a.cpp:11
    f11 at a.cpp:12
  rule: leak/lost
)");
  EXPECT_THAT(to_json(report), AllOf(HasSubstr("\"f7<int>(int) at /src/a.cpp:8\""),
                                     HasSubstr("push_back(int) in a.so\"")));
}

TEST(Text, ShowsWhatAStoppedProcessWasDoing) {
  Process process = process_with("a");
  process.snapshot.stall.waits = {"the host waits for kernel#1"};
  process.snapshot.texts = {"spin"};
  process.snapshot.summary.running_kernel = ledger::TextId{1};
  process.snapshot.summary.helper_steps = 2;
  process.snapshot.summary.skipped_kernels = 1;
  EXPECT_THAT(to_text(judge({.processes = {process}}, {})),
              AllOf(HasSubstr("a was running the kernel spin"),
                    HasSubstr("a was waiting:\n  the host waits for kernel#1"),
                    HasSubstr("2 commands completed because"), HasSubstr("1 kernel skipped")));
}

TEST(Words, UsersTextStaysText) {
  EXPECT_EQ(printable("a\x1b[2J\xff \xc3\xa9"), "a\\x1b[2J\\xff \xc3\xa9");
  EXPECT_EQ(markup_escaped("<a b=\"c\">&\x01"), "&lt;a b=&quot;c&quot;&gt;&amp;\\x01");
  EXPECT_EQ(shell_line({"./a", "", "it's $HOME"}), R"(./a '' 'it'\''s $HOME')");
}

}  // namespace
}  // namespace mockdriver::report
