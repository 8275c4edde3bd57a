#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <string>

#include "mockdriver/testing/driver.h"

namespace mockdriver::testing {

/// No error finding so far. Live objects are not leaks yet.
::testing::Matcher<const Driver&> HasNoFindings();

/// A finding of this kind whose message, call or object holds `text`. For "leak" and
/// "unmatched_rule", as if the test ended now. It still fails the test unless it is expected.
::testing::Matcher<const Driver&> HasFinding(const std::string& kind, const std::string& text = {});

/// The same for one finding, as in `EXPECT_THAT(driver.take_findings(),
/// ElementsAre(IsFinding(..)))`.
::testing::Matcher<const Finding&> IsFinding(const std::string& kind, const std::string& text = {});

/// `kind` is a glob: `HasLiveObjects("ze_event", Le(64))`.
::testing::Matcher<const Driver&> HasLiveObjects(const std::string& kind,
                                                 const ::testing::Matcher<std::uint64_t>& count);
::testing::Matcher<const Driver&> HasNoLiveObjects(const std::string& kind = "*");

/// For an event, a fence or a Command. Unlike the API's queries, it neither moves time nor counts
/// as the host observing the completion.
::testing::Matcher<Operation> IsComplete();
::testing::Matcher<Operation> IsPending();

/// The specification guarantees that the subject completes before `later` starts, whichever order
/// this run takes. Ask before the program has waited for `later`.
::testing::Matcher<Operation> HappensBefore(const Operation& later);

}  // namespace mockdriver::testing
