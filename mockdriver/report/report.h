#pragma once

// The verdict on a run. Nothing here holds a pid, a wall time or a temporary path, so the same run
// gives the same report.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "mockdriver/ledger/finding.h"
#include "mockdriver/report/outcome.h"
#include "mockdriver/report/search_summary.h"
#include "mockdriver/report/stack.h"
#include "mockdriver/report/story.h"

namespace mockdriver::report {

inline constexpr int kTimeoutStatus = 124;
inline constexpr int kOwnErrorStatus = 125;

/// One of a finding's parties, for people to read.
struct Party {
  std::string role;
  Stack stack;
};

struct KnownBug {
  std::string id;
  std::string cause;
  std::string versions;
  std::string reproducer;
  bool by_design = false;  ///< It only looks like a bug, and so is always a warning.
};

/// Why a finding is expected though no option says so.
enum class Excuse : std::uint8_t {
  kNone,
  kTakenByTest,
  kExpectedFailure,  ///< Its process failed, and whatever ran that passed.
};

struct Finding {
  std::string id;  ///< From the kind, object and function names, so it survives a rebuild.
  std::string rule;
  ledger::Finding facts;
  ledger::Severity severity = ledger::Severity::kError;  ///< Its rule's, unless it is known.
  std::string message;
  std::vector<Party> parties;          ///< One for each of `facts.parties`.
  std::uint64_t merged = 1;            ///< How many equal findings this stands for.
  std::vector<std::size_t> processes;  ///< Indices into Report::processes.
  std::vector<std::string> tests;
  std::optional<KnownBug> known;
  Excuse excuse = Excuse::kNone;
  bool expected = false;
  bool fails = false;           ///< It is a reason why the run failed.
  std::vector<Finding> folded;  ///< Those that have the same cause. They have none of their own.

  [[nodiscard]] ledger::FindingKind kind() const { return facts.kind(); }
  [[nodiscard]] bool is_error() const { return severity == ledger::Severity::kError; }
  /// Whether it tells how a process ended.
  [[nodiscard]] bool is_ending() const {
    return kind() == ledger::FindingKind::kCrash || kind() == ledger::FindingKind::kHang;
  }
  [[nodiscard]] Stack stack() const { return parties.empty() ? Stack() : parties.front().stack; }
  /// "file:line" of a scenario rule, for a finding with no stack.
  [[nodiscard]] std::string location() const { return facts.fields[ledger::field::kLocation]; }
  [[nodiscard]] std::uint64_t bytes() const { return facts.fields[ledger::field::kBytes]; }
  /// A heap leak of blocks that only other lost blocks point to.
  [[nodiscard]] bool indirect() const {
    return facts.rule == ledger::Rule::kHeapIndirect || facts.rule == ledger::Rule::kHeapCycle;
  }
};

struct ProcessSummary {
  std::vector<std::string> argv;
  std::optional<int> exit;
  std::uint64_t schedule_hash = 0;
  std::uint64_t virtual_time = 0;
  /// Set only for a process that was stopped from outside or crashed.
  std::string wait_graph;
  std::string running_kernel;
  Stack running_kernel_stack;
  std::vector<StoryLine> story;  ///< Only if the run was traced, and something went wrong.
};

struct ObjectCounts {
  std::uint64_t created = 0;
  std::uint64_t destroyed = 0;
  std::uint64_t peak = 0;  ///< In any one process.
};

struct SuppressionUse {
  std::string location;
  std::string text;
  bool builtin = false;
  std::uint64_t findings = 0;
};

struct Report {
  int exit = 0;  ///< The run passed if this is 0.
  int program_exit = 0;
  Outcome::Ending ending = Outcome::Ending::kExited;
  std::string ending_text;
  std::vector<std::string> command;
  std::string repeat;      ///< A shell command that repeats the run; may be empty.
  bool can_debug = false;  ///< With --gdb, that command would stop at a finding.

  std::uint64_t seed = 0;
  std::uint64_t schedule_hash = 0;
  std::uint64_t virtual_time = 0;  ///< This and the counts are sums over the processes.
  std::uint64_t helper_steps = 0;
  std::uint64_t skipped_kernels = 0;
  core::ThreadMode threads = core::ThreadMode::kFree;
  std::uint64_t thread_switches = 0;
  ledger::Checks checks_off;  ///< In any of the processes.
  bool repeats = true;        ///< Wall time had no say in it, as far as the driver can tell.
  std::vector<ProcessSummary> processes;  ///< By command line, since start order can vary.
  std::map<std::string, std::uint64_t> calls;
  std::map<std::string, ObjectCounts> objects;

  std::vector<Finding> findings;  ///< Errors first.
  std::uint64_t suppressed = 0;
  std::vector<SuppressionUse> suppressions;
  std::vector<std::string> unmet_expectations;
  std::vector<std::string> errors;
  std::vector<std::string> notes;

  std::optional<ShardSummary> shard;
  std::optional<ExploreSummary> explore;
  std::optional<SweepSummary> sweep;
  std::optional<ReplaySummary> replay;

  [[nodiscard]] bool passed() const { return exit == 0; }
  /// With those that are folded under others.
  [[nodiscard]] std::vector<const Finding*> all_findings() const {
    std::vector<const Finding*> all;
    for (const Finding& finding : findings) {
      all.push_back(&finding);
      for (const Finding& other : finding.folded) all.push_back(&other);
    }
    return all;
  }
  [[nodiscard]] std::uint64_t total_calls() const {
    std::uint64_t total = 0;
    for (const auto& [name, count] : calls) total += count;
    return total;
  }
};

}  // namespace mockdriver::report
