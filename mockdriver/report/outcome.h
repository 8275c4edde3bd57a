#pragma once

// What a run left behind, before anything is judged or symbolised.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "mockdriver/ledger/snapshot.h"
#include "mockdriver/report/stack.h"

namespace mockdriver::report {

/// The lost blocks that one stack allocated.
struct LostBlocks {
  bool indirect = false;  ///< Other lost blocks point to them.
  std::uint64_t blocks = 0;
  std::uint64_t bytes = 0;
  RawStack stack;  ///< From the caller of the allocator.
};

struct StackDump {
  struct Thread {
    int id = 0;
    RawStack stack;
  };

  int signal = 0;               ///< The one that the process died of; or 0.
  std::vector<Thread> threads;  ///< The first is the one that got it.
};

/// An empty file with a ledger's name and this marks a process that was running at the timeout.
inline constexpr const char* kHungExtension = ".hung";

/// One process that used the driver.
struct Process {
  ledger::Snapshot snapshot;
  /// As a shell gives it. Unset where it is not known: exec, _exit or a signal in a grandchild.
  std::optional<int> exit;
  std::vector<LostBlocks> lost;
  StackDump dump;
  bool hung = false;
  std::string test;  ///< Empty if it is not known.
  bool under_test_runner = false;
};

struct RuleLabel {
  std::string location;
  std::string text;
};

struct Outcome {
  enum class Ending : std::uint8_t { kExited, kSignalled, kTimedOut, kInterrupted, kNotStarted };

  std::vector<std::string> command;  ///< Empty if the ledgers were left by runs with no wrapper.
  Ending ending = Ending::kExited;
  /// As a shell gives it: 128 + the signal, 124 after a timeout, 126 or 127 if it did not start.
  int status = 0;
  std::string ending_text;  ///< Such as "was killed by SIGSEGV"; empty if it exited with 0.
  std::uint64_t seed = 0;
  std::vector<RuleLabel> rules;     ///< The scenario's, each of which must fire.
  std::vector<Process> processes;   ///< In the order in which they started.
  std::vector<std::string> errors;  ///< Why the record is incomplete. With any, it cannot pass.
  std::vector<std::string> notes;
  /// Why some process could not take turns, though it should have; or empty. Also an error.
  std::string turns_obstacle;
  bool heap_checked = false;  ///< Lost host memory was looked for.

  std::string standard_output;  ///< If captured: the first 16 MiB of each.
  std::string standard_error;
  double seconds = 0;  ///< Wall time, which no report may show.
};

/// Adds the ledgers in `folders`, and any heap checks and stacks beside them. A process that is
/// still running, a ledger that is damaged or cut short, and a heap that `heap_leaks` asked for but
/// that was not checked each add an error.
void read_ledgers(const std::vector<std::string>& folders, bool heap_leaks, Outcome& outcome);

}  // namespace mockdriver::report
