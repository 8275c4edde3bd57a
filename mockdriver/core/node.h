#pragma once

// A command's place in the graph. Private to core.

#include <array>
#include <cstdint>
#include <limits>
#include <memory>
#include <vector>

#include "mockdriver/core/command.h"
#include "mockdriver/core/queue.h"

namespace mockdriver::core {

class CommandHeap;

/// Completed commands are dealt into chains, within which each precedes the next.
struct ChainPlace {
  std::uint64_t chain = 0;
  std::uint64_t position = 0;

  [[nodiscard]] bool at_or_after(const ChainPlace& other) const {
    return chain != 0 && chain == other.chain && position >= other.position;
  }
};

struct Command::Node : Pooled {
  struct Predecessor {
    CommandRef command;
    ChainPlace place;  ///< Filled in at completion.
  };
  struct Successor {
    CommandRef command;
    bool inherits_failure = false;
  };
  struct Watcher {
    State state;
    Callback callback;
  };
  struct Links {
    Command* older = nullptr;
    Command* newer = nullptr;
  };

  QueueName queue;
  std::uint64_t nth = 0;
  ledger::StackId stack = ledger::StackId::kNone;
  std::string_view name;
  Plan plan;

  // Until it completes.
  Ref<Work> work;
  Ref<FailureLog> failures;
  SmallVector<Successor> successors;
  Signals waits;  ///< Those not yet met.
  Signals sets;
  Signals resets;
  Objects keeps;
  std::vector<Watcher> watchers;
  Links pending;
  std::uint32_t incomplete_predecessors = 0;
  std::uint32_t failed_polls = 0;
  bool listening = false;  ///< Its predecessors are complete, so that signals now count.
  bool admitted = false;   ///< Nothing blocks it; the scheduler has it.
  bool deadlock_reported = false;
  CommandHeap* heap = nullptr;
  std::size_t heap_index = 0;
  std::uint64_t heap_key = 0;
  Nanoseconds due = 0;
  std::uint64_t visit = 0;

  // Until it is forgotten.
  SmallVector<Predecessor> before;
  Objects needs;
  Links observation;  ///< In the history's list of unobserved commands, and then of observed ones.
  CommandRef overtakes;  ///< The one before it in its queue, if it does not wait for that.
  std::uint64_t submitted_at = 0;  ///< In host time.
  std::uint64_t not_before = 0;    ///< The latest host time that it is known to follow.
  std::uint64_t completion = std::numeric_limits<std::uint64_t>::max();
  ChainPlace place;
  bool chain_goes_on = false;
  /// The nearest earlier member of its chain that has other predecessors; null for such a member.
  CommandRef junction;
  /// What earlier searches from it have found; made by the first that finds anything.
  std::unique_ptr<std::array<ChainPlace, 3>> known_ancestors;
  std::uint64_t search = 0;
};

}  // namespace mockdriver::core
