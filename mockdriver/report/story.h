#pragma once

// The thread switches of a traced run, for people to read.

#include <cstdint>
#include <string>
#include <vector>

#include "mockdriver/core/vocabulary.h"
#include "mockdriver/ledger/snapshot.h"
#include "mockdriver/report/stack.h"

namespace mockdriver::report {

struct ThreadSwitch {
  std::uint64_t from = 0;
  std::uint64_t to = 0;
  core::SwitchReason reason = core::SwitchReason::kPreempted;
  std::string function;  ///< The driver's or the C library's, in which it happened; may be empty.
  ledger::StackId stack = ledger::StackId::kNone;
  bool departs = false;  ///< The plain order would have had another thread run.
  std::uint64_t time = 0;
};

/// For a record of the type kSwitch or kDeparture.
ThreadSwitch switch_in(const ledger::Snapshot& snapshot, const ledger::TraceRecord& record);

/// Such as "thread 1 is stopped at pthread_mutex_lock, and thread 2 runs".
std::string describe(const ThreadSwitch& change);

struct StoryLine {
  ThreadSwitch change;
  Stack stack;
  std::uint64_t skipped_before = 0;  ///< Switches since the line before, which are not told.
};

/// All switches if they are few. Otherwise the last departures, each with what followed from it,
/// and the last switches of all.
std::vector<StoryLine> story_of(const ledger::Snapshot& snapshot);

/// The frames that say best where a stack is: the innermost one outside the standard library and,
/// unless that is it, the innermost line of the user's own.
Stack telling_frames(const Stack& stack);

}  // namespace mockdriver::report
