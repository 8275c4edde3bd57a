#include "mockdriver/testing/matchers.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <sstream>
#include <utility>

#include "mockdriver/os/glob.h"
#include "mockdriver/testing/support.h"

namespace mockdriver::testing {
namespace {

/// A matcher from its two descriptions, and a test that says why on `out` where that is not null.
template <typename T>
struct Described {
  using is_gtest_matcher = void;

  bool MatchAndExplain(const T& value, std::ostream* out) const { return test(value, out); }
  void DescribeTo(std::ostream* out) const { *out << description; }
  void DescribeNegationTo(std::ostream* out) const { *out << negation; }

  std::string description;
  std::string negation;
  std::function<bool(const T&, std::ostream*)> test;
};

std::string finding_phrase(const std::string& kind, const std::string& text) {
  check_finding_kind(kind);
  return fmt::format("finding of kind {}{}", kind, text.empty() ? "" : " about '" + text + "'");
}

void explain_findings(const std::vector<Finding>& findings, std::ostream* out) {
  if (out == nullptr) return;
  *out << (findings.empty() ? "which has no findings" : "which has:");
  for (const Finding& finding : findings) *out << '\n' << finding.text();
}

void explain_live_objects(const std::string& kind, std::ostream& out) {
  out << "where the live objects are:";
  bool any = false;
  for (const auto& count : Owned<mockdriver_object_counts>(mockdriver_objects)) {
    if (count.created == count.destroyed || !os::glob_matches(kind, count.kind)) continue;
    out << fmt::format("{} {} {} ({} created, {} destroyed)", any ? "," : "",
                       count.created - count.destroyed, count.kind, count.created, count.destroyed);
    any = true;
  }
  if (!any) out << " none";
}

void explain_state(const Owned<mockdriver_commands>& commands, bool complete, std::ostream& out) {
  if (commands.empty()) {
    out << (complete ? "which the host signalled" : "which no submitted command signals");
    return;
  }
  constexpr std::array kStates = {"queued and not flushed", "submitted", "running", "complete"};
  out << "where " << commands.begin()->description << " is " << kStates.at(commands.begin()->state);
}

bool is_complete(const Operation& operation, std::ostream* out) {
  Driver::require_mock("it asks whether a command is complete");
  if (operation.id != 0) {
    const Owned<mockdriver_commands> command(mockdriver_command_by_id, operation.id);
    const bool complete = command.begin()->state == MOCKDRIVER_COMPLETE;
    if (out != nullptr) explain_state(command, complete, *out);
    return complete;
  }
  int complete = 0;
  check(mockdriver_event_is_complete(operation.event, &complete));
  if (out != nullptr) {
    explain_state(Owned<mockdriver_commands>(mockdriver_command_of, operation.event), complete != 0,
                  *out);
  }
  return complete != 0;
}

}  // namespace

::testing::Matcher<const Driver&> HasNoFindings() {
  return Described<Driver>{
      "has no findings", "has findings", [](const Driver& driver, std::ostream* out) {
        std::vector<Finding> errors = driver.findings();
        std::erase_if(errors, [](const Finding& finding) { return !finding.is_error; });
        explain_findings(errors, out);
        return errors.empty();
      }};
}

::testing::Matcher<const Driver&> HasFinding(const std::string& kind, const std::string& text) {
  const std::string phrase = finding_phrase(kind, text);
  return Described<Driver>{
      "has a " + phrase, "has no " + phrase, [=](const Driver& driver, std::ostream* out) {
        const bool at_end = kind == "leak" || kind == "unmatched_rule";
        const std::vector<Finding> findings = at_end ? driver.final_findings() : driver.findings();
        explain_findings(findings, out);
        return std::ranges::any_of(
            findings, [&](const Finding& finding) { return finding_matches(finding, kind, text); });
      }};
}

::testing::Matcher<const Finding&> IsFinding(const std::string& kind, const std::string& text) {
  const std::string phrase = finding_phrase(kind, text);
  return Described<Finding>{"is a " + phrase, "is not a " + phrase,
                            [=](const Finding& finding, std::ostream* /*out*/) {
                              return finding_matches(finding, kind, text);
                            }};
}

::testing::Matcher<const Driver&> HasLiveObjects(const std::string& kind,
                                                 const ::testing::Matcher<std::uint64_t>& count) {
  std::ostringstream description;
  std::ostringstream negation;
  const std::string subject = kind == "*" ? "has a number of live objects that "
                                          : "has a number of live " + kind + " that ";
  count.DescribeTo(&(description << subject));
  count.DescribeNegationTo(&(negation << subject));
  return Described<Driver>{description.str(), negation.str(),
                           [=](const Driver& driver, std::ostream* out) {
                             const bool matches = count.Matches(driver.live_objects(kind));
                             if (out != nullptr) explain_live_objects(kind, *out);
                             return matches;
                           }};
}

::testing::Matcher<const Driver&> HasNoLiveObjects(const std::string& kind) {
  return HasLiveObjects(kind, std::uint64_t{0});
}

::testing::Matcher<Operation> IsComplete() {
  return Described<Operation>{"is complete", "is not complete", is_complete};
}

::testing::Matcher<Operation> IsPending() {
  return Described<Operation>{
      "is pending", "is not pending",
      [](const Operation& operation, std::ostream* out) { return !is_complete(operation, out); }};
}

::testing::Matcher<Operation> HappensBefore(const Operation& later) {
  const Command second = resolve(later);
  return Described<Operation>{"is guaranteed to complete before " + second.description + " starts",
                              "may not complete before " + second.description + " starts",
                              [=](const Operation& earlier, std::ostream* out) {
                                const Command first = resolve(earlier);
                                int ordered = 0;
                                check(mockdriver_happens_before(first.id, second.id, &ordered));
                                if (out != nullptr) {
                                  *out << "where " << (ordered != 0 ? "a" : "no")
                                       << " chain of queue order, events, "
                                       << "barriers and host waits leads from " << first.description
                                       << " to it";
                                }
                                return ordered != 0;
                              }};
}

}  // namespace mockdriver::testing
