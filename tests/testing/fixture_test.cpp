#include <gtest/gtest-spi.h>

#include <cstdlib>
#include <functional>
#include <thread>

#include "mockdriver/testing/testing.h"
#include "tests/testing/devices.h"

namespace mockdriver::testing {
namespace {

using ::testing::_;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::DoDefault;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Le;
using ::testing::Not;
using ::testing::Return;
using ::testing::SizeIs;
using namespace std::chrono_literals;

/// The failures that `body` would give a test of its own.
std::vector<std::string> failures_of(const std::function<void()>& body) {
  ::testing::TestPartResultArray results;
  try {
    const ::testing::ScopedFakeTestPartResultReporter reporter(&results);
    body();
  } catch (const ::testing::AssertionException&) {  // NOLINT(bugprone-empty-catch): as GoogleTest
  }
  std::vector<std::string> messages;
  messages.reserve(static_cast<std::size_t>(results.size()));
  for (int i = 0; i < results.size(); ++i) {
    messages.emplace_back(results.GetTestPartResult(i).message());
  }
  return messages;
}

std::vector<std::string> failures_of_test(const std::function<void(Driver&, ClDevice&)>& body) {
  return failures_of([&] {
    Driver driver;
    ClDevice cl;
    body(driver, cl);
  });
}

[[gnu::noinline]] void release_twice(const ClDevice& cl) {
  cl_mem buffer = cl.new_buffer();
  clReleaseMemObject(buffer);
  EXPECT_EQ(clReleaseMemObject(buffer), CL_INVALID_MEM_OBJECT);
}

TEST(Verdict, HasTheChecksThatTheVariableNamesForEachTestAnew) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "ThreadSanitizer holds signals back";
#endif
  const auto reads_result = [](bool waits) {
    return failures_of([&] {
      const Driver driver;
      ZeDevice ze;
      ze_event_handle_t filled = ze.fill(0, 7);
      if (waits) zeEventHostSynchronize(filled, UINT64_MAX);
      EXPECT_EQ(*static_cast<volatile int*>(ze.cells) == 7, waits);
    });
  };
  setenv("MOCKDRIVER_CHECKS", "all", 1);
  EXPECT_THAT(reads_result(false), ElementsAre(HasSubstr("[host_access]")));
  EXPECT_THAT(reads_result(true), IsEmpty());
  unsetenv("MOCKDRIVER_CHECKS");
  EXPECT_THAT(reads_result(false), IsEmpty());
}

TEST(Verdict, PassesATestThatCleansUp) {
  EXPECT_THAT(failures_of_test([](Driver&, ClDevice& cl) { cl.fill(0, 1); }), IsEmpty());
}

TEST(Verdict, FailsATestThatLeaksAndShowsWhere) {
  EXPECT_THAT(failures_of_test([](Driver&, ClDevice& cl) { cl.new_buffer(); }),
              Contains(AllOf(HasSubstr("mem#2 is alive"), HasSubstr("[leak]"),
                             HasSubstr("new_buffer"), Not(HasSubstr("Test::Run")))));
}

TEST(Verdict, FailsOnceForALeakAndWhatItHolds) {
  EXPECT_THAT(failures_of_test([](Driver&, ClDevice& cl) { cl.new_buffer(); }), SizeIs(1));
  EXPECT_THAT(failures_of_test([](Driver& driver, ClDevice& cl) {
                cl.new_buffer();
                driver.expect_finding("leak/lost", "cl_mem");
              }),
              IsEmpty());
}

TEST(Verdict, DoesNotChargeATestWithASingletonThatItMadeFirst) {
  EXPECT_THAT(failures_of([] {
                Driver driver;
                static auto* const singleton = new ClDevice;
                singleton->fill(0, 1);
                driver.expect_finding("leak/reachable", "cl_context");
              }),
              IsEmpty());
}

TEST(Verdict, FindsARaceThatNobodyWaitsFor) {
  ClDevice of_suite;
  const auto failures_of_two_fills = [&](std::size_t second_cell) {
    return failures_of([&] {
      Driver driver;
      driver.allow_finding("leak", "cl_event");
      of_suite.fill(0, 1);
      of_suite.fill(second_cell, 2);
    });
  };
  EXPECT_THAT(failures_of_two_fills(0), ElementsAre(HasSubstr("race/fill-after-fill")));
  EXPECT_THAT(failures_of_two_fills(1), IsEmpty());
}

TEST(Verdict, LeavesTheMemoryOfATestThatIsOverAlone) {
  ClDevice of_suite;
  int target = 0;
  {
    Driver driver;
    driver.allow_finding("leak", "cl_event");
    of_suite.read(0, &target, of_suite.fill(0, 7));
  }
  clFinish(of_suite.queue);
  EXPECT_EQ(target, 0);
}

TEST(Verdict, KeepsTheWorkThatASuiteLeftPending) {
  {
    const Driver earlier_test;
  }
  ClDevice of_suite;
  cl_event filled = of_suite.fill(0, 7);
  const Driver driver;
  int value = 0;
  EXPECT_EQ(clEnqueueReadBuffer(of_suite.queue, of_suite.buffer, CL_TRUE, 0, sizeof value, &value,
                                1, &filled, nullptr),
            CL_SUCCESS);
  EXPECT_EQ(value, 7);
}

TEST(Verdict, DoesNotChargeATestWithTheOneBefore) {
  ASSERT_THAT(failures_of_test([](Driver& driver, ClDevice& cl) {
                cl.new_buffer();
                release_twice(cl);
                driver.add_rules("[[rule]]\ncall = 'clCreateBuffer'\nfail = 'CL_OUT_OF_RESOURCES'");
                driver.advance(1s);
              }),
              SizeIs(3));

  const Driver driver;
  EXPECT_EQ(driver.now(), 0ns);
  EXPECT_EQ(driver.calls("*"), 0);
  EXPECT_THAT(driver, HasNoLiveObjects());
  EXPECT_NE(ClDevice().buffer, nullptr);
}

TEST(Verdict, AnExpectedFindingPassesAndMustOccur) {
  EXPECT_THAT(failures_of_test([](Driver& driver, ClDevice& cl) {
                driver.expect_finding("use_after_destroy", "clReleaseMemObject");
                release_twice(cl);
              }),
              IsEmpty());
  EXPECT_THAT(failures_of_test([](Driver& driver, ClDevice&) { driver.expect_finding("race"); }),
              ElementsAre(HasSubstr("expects a finding of kind race")));
  EXPECT_THAT(failures_of_test([](Driver& driver, ClDevice& cl) {
                driver.allow_finding("use_after_destroy", "clReleaseEvent");
                release_twice(cl);
              }),
              ElementsAre(AllOf(HasSubstr("does not expect"), HasSubstr("release_twice"))));
}

TEST(Verdict, ATakenFindingCountsAgainOnlyWhenItRecurs) {
  EXPECT_THAT(failures_of_test([](Driver& driver, ClDevice& cl) {
                for (int round = 0; round < 3; ++round) {
                  release_twice(cl);
                  EXPECT_THAT(driver.take_findings(),
                              ElementsAre(AllOf(IsFinding("use_after_destroy"),
                                                Field(&Finding::count, 1))));
                  EXPECT_THAT(driver, HasNoFindings());
                }
              }),
              IsEmpty());
}

TEST(Verdict, FailsATestWhoseRuleNeverFires) {
  EXPECT_THAT(failures_of_test([](Driver& driver, ClDevice&) {
                driver.fail_call("clCreateKernel", "CL_OUT_OF_RESOURCES");
              }),
              ElementsAre(AllOf(HasSubstr("unmatched_rule"), HasSubstr("clCreateKernel"))));
}

TEST(Verdict, AMisspellingEndsTheTestAndNamesTheCause) {
  const auto failure = [](const std::function<void(Driver&)>& mistake) {
    return failures_of([&] {
      Driver driver;
      mistake(driver);
      ADD_FAILURE() << "the test went on";
    });
  };
  const auto names = [](const char* text) { return ElementsAre(HasSubstr(text)); };
  EXPECT_THAT(failure([](Driver& d) { d.set_timing("lazzy"); }), names("'lazy'"));
  EXPECT_THAT(failure([](Driver& d) { d.expect_finding("leaks"); }),
              names("not a kind of finding"));
  EXPECT_THAT(failure([](Driver& d) { (void)d.live_objects("ze_evnt"); }), names("ze_event,"));
  EXPECT_THAT(failure([](Driver& d) { (void)d.pending("kernels"); }), names("kind of command"));
  EXPECT_THAT(failure([](Driver& d) { (void)d.calls("clFinsh"); }), names("clFinish"));
  EXPECT_THAT(failure([](Driver& d) { d.fail_call("clFlush", "CL_NOPE"); }), names("CL_NOPE"));
  EXPECT_THAT(failure([](Driver& d) { d.advance(-1ns); }), names("cannot go back"));
  EXPECT_THAT(failure([](Driver&) { const Driver second; }), names("one Driver at a time"));
}

TEST(Verdict, FailedMatchersExplainThemselves) {
  EXPECT_THAT(
      failures_of_test([](Driver& driver, ClDevice& cl) {
        cl_event first = cl.fill(0, 1);
        cl_event second = cl.fill(1, 2);
        EXPECT_THAT(first, IsComplete());
        EXPECT_THAT(first, HappensBefore(second));
        EXPECT_THAT(driver, HasLiveObjects("cl_event", Le(1U)));
        EXPECT_THAT(driver, HasFinding("race"));
        release_twice(cl);
        EXPECT_THAT(driver, HasNoFindings());
        driver.take_findings();
      }),
      ElementsAre(AllOf(HasSubstr("fill#1"), HasSubstr("not flushed")),
                  AllOf(HasSubstr("before fill#2"), HasSubstr("no chain"), HasSubstr("fill#1")),
                  HasSubstr("2 cl_event (2 created, 0 destroyed)"), HasSubstr("has no findings"),
                  AllOf(HasSubstr("use_after_destroy"), HasSubstr("release_twice"))));
}

TEST(Verdict, AnUnmetCallExpectationNamesTheEntryPoint) {
  EXPECT_THAT(failures_of_test([](Driver&, ClDevice& cl) {
                MOCK_DRIVER_CALLS(calls, clFinish);
                EXPECT_CALL(calls, clFinish).Times(0);
                clFinish(cl.queue);
              }),
              ElementsAre(HasSubstr("Function call: clFinish(")));
}

class Steering : public DriverTest {
 protected:
  ClDevice cl;
  ZeDevice ze;
};

TEST_F(Steering, WorkWaitsUntilTheProgramWaitsForIt) {
  cl_event first = cl.fill(0, 1);
  cl_event second = cl.fill(1, 2);
  clFlush(cl.queue);
  EXPECT_THAT(first, IsPending());
  clWaitForEvents(1, &second);
  EXPECT_THAT(second, IsComplete());
  EXPECT_THAT(first, IsPending());
}

TEST_F(Steering, CompletesOneCommandWithWhatItNeeds) {
  driver.set_timing("manual");
  int value = 0;
  cl_event filled = cl.fill(0, 7);
  cl_event other = cl.fill(1, 8);
  cl.read(0, &value, filled);
  const std::vector<Command> copies = driver.pending("copy");
  ASSERT_THAT(copies, SizeIs(1));
  EXPECT_THAT(copies[0], IsPending());

  driver.complete(copies[0]);
  EXPECT_EQ(value, 7);
  EXPECT_THAT(copies[0], IsComplete());
  EXPECT_THAT(other, IsPending());
  EXPECT_EQ(driver.complete_all(), 1);
}

TEST_F(Steering, OneClockServesBothApis) {
  driver.set_timing("manual");
  driver.add_rules("[[rule]]\ncommand = 'fill'\nnth = 1\ntakes = '5ms'");
  driver.add_rules("[[rule]]\ncommand = 'fill'\nnth = 2\ntakes = '9ms'");
  cl_event quick = cl.fill(0, 1);
  ze_event_handle_t slow = ze.fill(0, 2);
  driver.advance(4ms);
  EXPECT_THAT(quick, IsPending());
  driver.advance(2ms);
  EXPECT_THAT(quick, IsComplete());
  EXPECT_THAT(slow, IsPending());
  driver.advance(4ms);
  EXPECT_THAT(slow, IsComplete());
  EXPECT_EQ(ze.cells[0], 2);
}

TEST_F(Steering, AnEventThatTheHostSignalsIsComplete) {
  EXPECT_THAT(ze.events[3], IsPending());
  zeEventHostSignal(ze.events[3]);
  EXPECT_THAT(ze.events[3], IsComplete());
}

TEST_F(Steering, SeesOrderThroughEventsBeforeAnythingHasRun) {
  ze_event_handle_t first = ze.fill(0, 1);
  ze_event_handle_t second = ze.fill(1, 1, first);
  ze_event_handle_t third = ze.fill(2, 1, second);
  ze_event_handle_t apart = ze.fill(3, 1);
  for (int pass = 0; pass < 2; ++pass) {
    EXPECT_THAT(first, HappensBefore(third));
    EXPECT_THAT(third, Not(HappensBefore(first)));
    EXPECT_THAT(first, Not(HappensBefore(apart)));
    EXPECT_THAT(first, Not(HappensBefore(first)));
    driver.complete_all();
  }
}

TEST_F(Steering, OnlyACompletionThatTheHostObservedOrdersLaterWork) {
  cl_event first = cl.fill(0, 1);
  driver.complete(first);
  EXPECT_THAT(first, Not(HappensBefore(cl.fill(1, 1))));
  clWaitForEvents(1, &first);
  EXPECT_THAT(first, HappensBefore(ze.fill(0, 1)));
}

TEST_F(Steering, FailsTheNthCallFromNow) {
  driver.fail_call("clCreateBuffer", "CL_OUT_OF_RESOURCES", 2);
  std::array<cl_int, 3> errors{};
  for (cl_int& error : errors) {
    if (cl_mem buffer = cl.new_buffer(&error)) clReleaseMemObject(buffer);
  }
  EXPECT_THAT(errors, ElementsAre(CL_SUCCESS, CL_OUT_OF_RESOURCES, CL_SUCCESS));
  EXPECT_EQ(driver.objects("cl_mem").created, 3);
  EXPECT_EQ(driver.objects("cl_mem").peak, 2);
  EXPECT_EQ(driver.calls("clCreateBuf*"), 4);
}

TEST_F(Steering, MarkedRoundsShowGrowth) {
  std::vector<cl_mem> hoard;
  for (int round = 0; round < 20; ++round) {
    for (int i = 0; i < 16; ++i) hoard.push_back(cl.new_buffer());
    driver.mark_round();
  }
  EXPECT_THAT(driver, HasFinding("growth", "cl_mem"));
  EXPECT_THAT(driver, HasFinding("leak", "cl_mem"));
  for (cl_mem buffer : hoard) clReleaseMemObject(buffer);
  driver.expect_finding("growth");
}

TEST_F(Steering, AMockedCallDoesItsRealWorkByDefault) {
  MOCK_DRIVER_CALLS(calls, zeCommandListAppendMemoryFill, zeEventHostSynchronize, clFlush);
  EXPECT_CALL(calls, zeCommandListAppendMemoryFill(ze.list, ze.cells, _, 4, 4, _, 0, nullptr));
  EXPECT_CALL(calls, zeEventHostSynchronize)
      .WillOnce(Return(ZE_RESULT_NOT_READY))
      .WillOnce(DoDefault());

  ze_event_handle_t filled = ze.fill(0, 9);
  EXPECT_EQ(zeEventHostSynchronize(filled, UINT64_MAX), ZE_RESULT_NOT_READY);
  EXPECT_THAT(filled, IsPending());
  EXPECT_EQ(zeEventHostSynchronize(filled, UINT64_MAX), ZE_RESULT_SUCCESS);
  EXPECT_EQ(ze.cells[0], 9);
  EXPECT_EQ(clFlush(cl.queue), CL_SUCCESS);
}

TEST_F(Steering, AnActionCanSteerTheDriverAndThenMakeTheRealCall) {
  MOCK_DRIVER_CALLS(calls, zeEventQueryStatus);
  EXPECT_CALL(calls, zeEventQueryStatus).WillOnce([&](ze_event_handle_t event) {
    driver.complete(event);
    return calls.real_zeEventQueryStatus(event);
  });
  EXPECT_EQ(zeEventQueryStatus(ze.fill(0, 1)), ZE_RESULT_SUCCESS);
}

TEST_F(Steering, MockedCallsKeepTheirOrderAndTheirCallersStack) {
  MOCK_DRIVER_CALLS(calls, clCreateBuffer, clReleaseMemObject);
  const ::testing::InSequence in_sequence;
  EXPECT_CALL(calls, clCreateBuffer);
  EXPECT_CALL(calls, clReleaseMemObject).Times(2);
  release_twice(cl);
  const std::vector<Finding> findings = driver.take_findings();
  ASSERT_THAT(findings, SizeIs(1));
  EXPECT_THAT(findings[0].text(), AllOf(HasSubstr("release_twice"), Not(HasSubstr("Mocker"))));
}

TEST_F(Steering, MockedCallsMayComeFromSeveralThreads) {
  MOCK_DRIVER_CALLS(calls, clFlush);
  EXPECT_CALL(calls, clFlush(cl.queue)).Times(100);
  std::array<std::jthread, 4> threads;
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int i = 0; i < 25; ++i) clFlush(cl.queue);
    });
  }
}

class AnyPolicy : public EveryPolicyTest {
 protected:
  ClDevice cl;
};

TEST_P(AnyPolicy, RunsUnderItsPolicy) {
  int value = 0;
  cl_event read = cl.read(0, &value, cl.fill(0, 3));
  if (GetParam().timing == "instant") {
    EXPECT_EQ(value, 3);
  } else if (GetParam().timing == "lazy") {
    EXPECT_EQ(value, 0);
  }
  clWaitForEvents(1, &read);
  EXPECT_EQ(value, 3);
  EXPECT_THAT(driver, HasNoFindings());
}

TEST_P(AnyPolicy, SkipsOnARealDriverWhenItSteers) {
  cl_event filled = cl.fill(0, 3);
  driver.complete_all();
  EXPECT_THAT(filled, IsComplete());
}

INSTANTIATE_FOR_EVERY_POLICY(AnyPolicy, 2);

TEST(EveryPolicy, TakesItsSeedsFromTheEnvironmentFirst) {
  setenv("MOCKDRIVER_SEEDS", "1", 1);
  std::vector<std::string> names;
  for (const Policy& policy : every_policy(5)) names.push_back(name_of(policy));
  unsetenv("MOCKDRIVER_SEEDS");
  EXPECT_THAT(names, ElementsAre("instant", "lazy", "timed", "random_1"));
  EXPECT_THAT(every_policy(5), SizeIs(8));
}

}  // namespace
}  // namespace mockdriver::testing
