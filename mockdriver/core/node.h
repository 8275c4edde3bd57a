#pragma once

// What the engine keeps about a command until it is forgotten, in one part for each job. Private to
// core.

#include <array>
#include <cstdint>
#include <limits>
#include <memory>
#include <vector>

#include "mockdriver/core/command.h"
#include "mockdriver/core/queue.h"

namespace mockdriver::core {

class CommandHeap;

struct CommandLinks {
  Command* older = nullptr;
  Command* newer = nullptr;
};

/// Completed commands are dealt into chains, within which each precedes the next.
struct ChainPlace {
  std::uint64_t chain = 0;
  std::uint64_t position = 0;

  [[nodiscard]] bool at_or_after(const ChainPlace& other) const {
    return chain != 0 && chain == other.chain && position >= other.position;
  }
};

/// How findings and rules name it.
struct NodeLabel {
  QueueName queue;
  std::uint64_t nth = 0;
  std::string_view name;
  ledger::StackId stack = ledger::StackId::kNone;
};

/// What happens when it runs.
struct NodeEffects {
  struct Watcher {
    Command::State state;
    Callback callback;
  };

  Plan plan;
  Ref<Work> work;
  std::unique_ptr<Continuation> continuation;  ///< Set while its work is suspended.
  Ref<FailureLog> failures;
  Signals sets;
  Signals resets;
  Objects keeps;
  std::vector<Watcher> watchers;
};

/// What it waits for, and what waits for it. The Graph's part.
struct NodeDependencies {
  struct Successor {
    CommandRef command;
    bool inherits_failure = false;
  };

  SmallVector<Successor> successors;
  Signals waits;  ///< Those not yet met.
  CommandLinks pending;
  std::uint64_t visit = 0;
  std::uint32_t incomplete_predecessors = 0;
  std::uint32_t failed_polls = 0;
  bool listening = false;  ///< Its predecessors are complete, so that signals now count.
  bool admitted = false;   ///< Nothing blocks it; the scheduler has it.
  bool awaited = false;    ///< A blocked thread depends on it.
  bool deadlock_reported = false;
};

/// Where it stands among the admitted commands. The Scheduler's part.
struct NodeSlot {
  CommandHeap* heap = nullptr;
  std::size_t heap_index = 0;
  std::uint64_t heap_key = 0;
  Nanoseconds due = 0;
};

/// What is guaranteed to precede it. The History's part.
struct NodeAncestry {
  struct Predecessor {
    CommandRef command;
    ChainPlace place;  ///< Filled in at completion.
  };

  SmallVector<Predecessor> before;
  Objects needs;
  CommandLinks observation;  ///< In the list of unobserved commands, and then of observed ones.
  CommandRef overtakes;      ///< The one before it in its queue, if it does not wait for that.
  std::uint64_t submitted_at = 0;  ///< In host time.
  std::uint64_t not_before = 0;    ///< The latest host time that it is known to follow.
  VectorClock follows;             ///< The same for each thread, under `turns`.
  std::uint64_t completion = std::numeric_limits<std::uint64_t>::max();
  ChainPlace place;
  /// The nearest earlier member of its chain that has other predecessors; null for such a member.
  CommandRef last_merge;
  /// What earlier searches from it have found; made by the first that finds anything.
  std::unique_ptr<std::array<ChainPlace, 3>> known_ancestors;
  std::uint64_t search = 0;
  ThreadNumber observer = ThreadNumber::kNone;  ///< The first; none if all threads count as one.
  bool chain_goes_on = false;
};

struct Command::Node : Pooled, NodeLabel, NodeEffects, NodeDependencies, NodeSlot, NodeAncestry {};

}  // namespace mockdriver::core
