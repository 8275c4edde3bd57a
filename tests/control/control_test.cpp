#include "mockdriver/control/control.h"

#include <gmock/gmock.h>

#include <string>

#include "tests/testing/devices.h"

namespace mockdriver::testing {
namespace {

using ::testing::HasSubstr;

class Control : public ::testing::Test {
 protected:
  Control() {
    EXPECT_EQ(mockdriver_install(), MOCKDRIVER_OK);
    EXPECT_EQ(mockdriver_reset("timing = 'lazy'"), MOCKDRIVER_OK);
  }
};

std::string refusal(mockdriver_status status) {
  return status == MOCKDRIVER_BAD_INPUT ? mockdriver_last_error() : "not refused";
}

std::size_t count_findings(unsigned flags) {
  const mockdriver_finding_list* list = nullptr;
  EXPECT_EQ(mockdriver_findings(flags, &list), MOCKDRIVER_OK);
  const std::size_t count = list->count;
  mockdriver_free(list);
  return count;
}

TEST_F(Control, ListsPendingCommandsOldestFirst) {
  ClDevice cl;
  int value = 0;
  cl.read(0, &value, cl.fill(0, 1));
  const mockdriver_commands* list = nullptr;
  ASSERT_EQ(mockdriver_pending(&list), MOCKDRIVER_OK);
  ASSERT_EQ(list->count, 2);
  EXPECT_STREQ(list->items[0].kind, "fill");
  EXPECT_STREQ(list->items[1].description, "copy#1 on command_queue#1");
  EXPECT_EQ(list->items[1].state, MOCKDRIVER_QUEUED);
  EXPECT_EQ(mockdriver_complete(list->items[1].id), MOCKDRIVER_OK);
  EXPECT_EQ(mockdriver_complete(list->items[0].id), MOCKDRIVER_OK);
  EXPECT_EQ(value, 1);
  mockdriver_free(list);
}

TEST_F(Control, WillNotCompleteACommandThatWaitsForTheHost) {
  ZeDevice ze;
  const mockdriver_commands* list = nullptr;
  ASSERT_EQ(mockdriver_command_of(ze.fill(0, 1, ze.events[1]), &list), MOCKDRIVER_OK);
  EXPECT_EQ(mockdriver_complete(list->items[0].id), MOCKDRIVER_BLOCKED);
  EXPECT_EQ(mockdriver_complete_all(), 0);
  zeEventHostSignal(ze.events[1]);
  EXPECT_EQ(mockdriver_complete(list->items[0].id), MOCKDRIVER_OK);
  mockdriver_free(list);
}

TEST_F(Control, CostsNoVirtualTimeAndCountsAsNoCall) {
  ASSERT_EQ(mockdriver_reset("timing = 'timed'"), MOCKDRIVER_OK);
  mockdriver_advance(40);
  count_findings(0);
  std::uint64_t calls = 1;
  EXPECT_EQ(mockdriver_call_count("*", &calls), MOCKDRIVER_OK);
  EXPECT_EQ(calls, 0);
  EXPECT_EQ(mockdriver_now(), 40);
}

TEST_F(Control, ALiveObjectIsALeakOnlyAtTheEnd) {
  const ClDevice cl;
  std::uint64_t live = 0;
  EXPECT_EQ(mockdriver_live_objects("cl_*", &live), MOCKDRIVER_OK);
  EXPECT_EQ(live, 3);
  EXPECT_EQ(count_findings(0), 0);
  EXPECT_EQ(count_findings(MOCKDRIVER_AT_END | MOCKDRIVER_TAKE), 3);
  EXPECT_EQ(count_findings(MOCKDRIVER_AT_END), 0);
}

TEST_F(Control, ObjectsFromBeforeAResetStayUsableAndUncounted) {
  {
    ClDevice cl;
    cl.fill(1, 1);
    ASSERT_EQ(mockdriver_reset(nullptr), MOCKDRIVER_OK);
    int value = 0;
    cl_event read = cl.read(0, &value, cl.fill(0, 4));
    EXPECT_EQ(clWaitForEvents(1, &read), CL_SUCCESS);
    EXPECT_EQ(value, 4);
  }
  EXPECT_EQ(count_findings(MOCKDRIVER_AT_END), 0);
}

TEST_F(Control, RefusesBadInputAndSaysWhy) {
  const ClDevice cl;
  int answer = 0;
  EXPECT_THAT(refusal(mockdriver_reset("timing = 'soon'")), HasSubstr("scenario:1"));
  EXPECT_THAT(refusal(mockdriver_reset("device = 'arc-b580'")), HasSubstr("MOCKDRIVER_DEVICE"));
  EXPECT_THAT(refusal(mockdriver_add_rules("\n[[rule]]\ncall = 'zeNo'")), HasSubstr("rules:3"));
  EXPECT_THAT(refusal(mockdriver_add_rules("seed = 1")), HasSubstr("seed"));
  EXPECT_THAT(refusal(mockdriver_add_rules(nullptr)), HasSubstr("null"));
  EXPECT_THAT(refusal(mockdriver_set_timing(nullptr, 0)), HasSubstr("null"));
  EXPECT_THAT(refusal(mockdriver_pending(nullptr)), HasSubstr("null"));
  EXPECT_THAT(refusal(mockdriver_complete(99)), HasSubstr("command 99"));
  EXPECT_THAT(refusal(mockdriver_event_is_complete(nullptr, &answer)), HasSubstr("handle"));
  EXPECT_THAT(refusal(mockdriver_event_is_complete(&answer, &answer)), HasSubstr("handle"));
  EXPECT_THAT(refusal(mockdriver_event_is_complete(cl.queue, &answer)), HasSubstr("queue#1"));
  EXPECT_THAT(refusal(mockdriver_intercept("clFlsh", nullptr, nullptr)), HasSubstr("clFlush"));
  mockdriver_free(nullptr);

  std::uint64_t live = 0;
  mockdriver_live_objects("*", &live);
  EXPECT_EQ(live, 3) << "a refused reset changes nothing";
}

TEST_F(Control, AnEntryPointTakesOneStandInAtATime) {
  const ClDevice cl;
  int seen = 0;
  const auto count = reinterpret_cast<mockdriver_function>(
      +[](void* context, cl_int (*real)(cl_command_queue), cl_command_queue queue) {
        ++*static_cast<int*>(context);
        return real(queue);
      });
  ASSERT_EQ(mockdriver_intercept("clFlush", count, &seen), MOCKDRIVER_OK);
  EXPECT_THAT(refusal(mockdriver_intercept("clFlush", count, &seen)), HasSubstr("already"));
  EXPECT_EQ(clFlush(cl.queue), CL_SUCCESS);
  ASSERT_EQ(mockdriver_intercept("clFlush", nullptr, nullptr), MOCKDRIVER_OK);
  EXPECT_EQ(clFlush(cl.queue), CL_SUCCESS);
  EXPECT_EQ(seen, 1);
}

}  // namespace
}  // namespace mockdriver::testing
