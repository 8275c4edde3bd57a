#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "mockdriver/core/vocabulary.h"
#include "mockdriver/ledger/snapshot.h"

namespace mockdriver::search {

/// What one process did, as far as a search cares. Without a trace only the totals are known.
struct History {
  struct Call {
    std::string name;
    std::uint64_t nth = 0;
    std::uint32_t thread = 1;  ///< Counts from 1 in the order of first calls.
    ledger::StackId stack = ledger::StackId::kNone;
    std::size_t site = 0;        ///< Index in `sites`.
    std::int32_t ruled_out = 0;  ///< An error that no driver could answer it with; or 0.
  };

  struct Command {
    core::CommandKind kind = core::CommandKind::kMarker;
    std::uint64_t nth = 0;
    std::size_t submitted_in = 0;  ///< Index in `calls`.
    core::Nanoseconds started = 0;
    core::Nanoseconds ended = 0;
  };

  struct Completion {
    std::size_t command = 0;  ///< Index in `commands`.
    std::size_t call = 0;     ///< The call that it fell in, or else the next one.
    bool failed = false;
  };

  /// Of two with the same `key`, the one that comes at the earlier call can do all that the other
  /// can.
  struct NextState {
    std::uint64_t key = 0;
    std::size_t call = 0;
  };

  struct Choice {
    std::uint32_t taken = 0;
    std::uint32_t options = 0;
    std::uint64_t state = 0;      ///< See states.h; 0 if it is not known.
    std::vector<NextState> next;  ///< One for each option; or none.
  };

  /// A switch of threads that was made, or that could have been.
  struct Turn {
    core::Switch change;
    std::uint64_t sites = 0;  ///< A hash of where each of the two threads stood.
    std::string function;     ///< That the first was in.
    bool ends_call = false;
    bool was_made = false;
  };

  std::string program;  ///< Its file name.
  std::string command_line;
  std::map<std::string, std::uint64_t> call_counts;

  std::vector<Call> calls;
  /// For each distinct stack, a hash of each frame that is the same in every process.
  std::vector<std::vector<std::uint64_t>> sites;
  std::vector<Command> commands;  ///< Only those whose timing a schedule decides.
  std::vector<Completion> completions;
  std::vector<Choice> choices;
  std::vector<Turn> turns;
  std::uint32_t threads = 0;             ///< Those that called the driver.
  std::vector<core::Switch> departures;  ///< From the plain order of threads.
  bool has_threads = false;              ///< Under `turns`, more than one ran.
  bool truncated = false;                ///< The trace reached its limit.
};

History history_of(const ledger::Snapshot& snapshot);

/// The `process` glob for a rule that is meant for `processes[index]`; empty if it is the only one.
std::string process_glob(const std::vector<History>& processes, std::size_t index);

}  // namespace mockdriver::search
