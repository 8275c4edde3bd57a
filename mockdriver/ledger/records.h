#pragma once

// The fixed-size records that the driver updates in place, so that they are right whenever the
// process dies. The ledger is read by the build that wrote it: it is not a stored format.

#include <array>
#include <cstdint>

#include "mockdriver/ledger/checks.h"
#include "mockdriver/ledger/doubts.h"
#include "mockdriver/ledger/finding.h"
#include "mockdriver/os/process_memory.h"

namespace mockdriver::ledger {

/// An interned string of one process.
enum class TextId : std::uint32_t { kNone = 0 };

/// Where a record lies in the ledger, in units of 8 bytes.
enum class RecordId : std::uint32_t { kNone = 0 };

/// A command that has not completed. A free record has the id 0.
struct PendingRecord {
  std::uint64_t id = 0;
  std::uint64_t nth = 0;
  std::uint64_t queue_serial = 0;
  TextId queue_label = TextId::kNone;
  TextId kernel = TextId::kNone;
  StackId stack = StackId::kNone;
  std::uint32_t kind = 0;  ///< A core::CommandKind.
};

/// What is known of the process as a whole.
struct Summary {
  std::int32_t pid = 0;
  std::int32_t parent_pid = 0;
  std::uint64_t started = 0;  ///< Monotonic wall time; only for putting processes in order.
  std::uint32_t exited = 0;   ///< It reached exit(), rather than exec, _exit or a fatal signal.
  std::int32_t exit_status = 0;
  std::uint64_t seed = 0;
  std::uint64_t virtual_time = 0;
  std::uint64_t schedule_hash = 0;
  std::uint64_t helper_steps = 0;  ///< Commands completed because the host spun or slept.
  std::uint64_t skipped_kernels = 0;

  std::uint32_t took_turns = 0;
  TextId turns_obstacle = TextId::kNone;  ///< Why its threads could not, though they should have.
  std::uint64_t thread_switches = 0;
  std::uint32_t several_callers = 0;  ///< More than one of the program's threads called the driver.
  std::uint32_t deadlocked = 0;       ///< The driver ended it, after a finding that says why.
  /// In the middle of a call, a signal handler called the driver and got an error, or exited.
  std::uint32_t refused_in_handler = 0;
  // See core::Lapse.
  std::uint32_t waited_for_outsider = 0;
  std::uint64_t stalled_callbacks = 0;
  std::uint64_t threads_set_aside = 0;
  std::uint64_t unseen_threads = 0;

  TextId program = TextId::kNone;  ///< The executable, as stacks name it.
  TextId working_folder = TextId::kNone;
  TextId test = TextId::kNone;  ///< The test that it runs, if it was told.
  std::uint32_t marked_rounds = 0;
  Checks checks;
  std::uint64_t pages_given_up = 0;            ///< By `host_access`, after their first access.
  std::uint32_t debugged = 0;                  ///< So `host_access` left shared pages alone.
  TextId first_injected_call = TextId::kNone;  ///< The first that a rule failed.
  StackId first_injected_stack = StackId::kNone;

  std::uint64_t pending_count = 0;
  /// A command takes the place of its id if that is free, so these are among the oldest.
  std::array<PendingRecord, 8> pending{};

  TextId running_kernel = TextId::kNone;  ///< Set while a kernel's body runs.
  StackId running_kernel_stack = StackId::kNone;
  std::uint32_t incomplete = 0;  ///< The errno that stopped the ledger from growing, or 0.
  /// Stack ids go on counting after a fork or a restart, so that an old id names no new stack.
  std::uint32_t first_stack = 1;
};

struct CallRecord {
  TextId name = TextId::kNone;
  std::uint64_t count = 0;
};

/// A thread that has called the driver.
struct ThreadRecord {
  struct Call {
    TextId name = TextId::kNone;
    TextId error = TextId::kNone;
  };

  std::uint32_t number = 0;
  std::int32_t id = 0;  ///< The kernel's.
  os::StackHint stack;
  std::size_t latest = 0;
  std::array<Call, 8> calls{};  ///< A ring. Calls in a row to one entry point count as one.
};

struct KindRecord {
  TextId name = TextId::kNone;
  std::uint64_t created = 0;
  std::uint64_t destroyed = 0;
  std::uint64_t peak = 0;
};

struct RuleRecord {
  std::uint64_t index = 0;  ///< In the scenario's list of rules.
  std::uint64_t fired = 0;
};

/// A place where the program ends a round of work: a wait, a destruction or an explicit mark.
struct BoundaryRecord {
  std::uint64_t crossings = 0;
};

/// The objects of one kind that one call stack creates. checks/growth.h explains the rounds.
struct SiteRecord {
  TextId kind = TextId::kNone;
  TextId label = TextId::kNone;
  StackId stack = StackId::kNone;
  std::uint16_t reference_counted = 0;
  std::uint16_t on_heap = 0;  ///< It is host memory, and counts bytes: see checks/heap_growth.h.
  std::uint64_t live = 0;
  std::uint64_t epoch = 0;  ///< The process's epoch at the latest creation.
  std::uint32_t round = 0;
  std::uint32_t rises = 0;            ///< Rounds that began with more live objects than any before.
  std::uint32_t weak_rises = 0;       ///< Those among them that are weak evidence.
  Doubts doubts;                      ///< Why those are.
  std::uint32_t repeated_rises = 0;   ///< Those after a round that was like an earlier one.
  std::uint32_t rises_in_blocks = 0;  ///< On the heap, those with more blocks than the one before.
  std::uint64_t least_bytes = 0;      ///< Of any one of its objects.
  std::uint64_t most_bytes = 0;
  RecordId boundary = RecordId::kNone;   ///< What ended the round before the latest rise.
  std::uint64_t boundary_crossings = 0;  ///< Its crossings at that time.
  std::uint64_t longest_gap = 0;         ///< The most crossings between two rises.
  std::uint32_t round_of_last_rise = 0;
  std::uint32_t most_rounds_between_rises = 0;
  std::uint64_t thread = 0;  ///< The one that creates here, or 0 if several do.
  std::uint64_t live_at_first_rise = 0;
  std::uint64_t live_at_last_rise = 0;
  std::uint64_t peak = 0;
  std::uint64_t destroyed_idle = 0;  ///< Destroyed in this round, and unused since an earlier one.
  std::uint64_t destroyed_polled = 0;  ///< Those among them that were `polled`.
};

/// One live object. A free record has no site.
struct ObjectRecord {
  RecordId site = RecordId::kNone;
  RecordId parent = RecordId::kNone;  ///< The object that this one keeps alive.
  std::uint64_t serial = 0;
  std::uint32_t references = 0;  ///< Those that the program holds.
  std::uint32_t retains : 31 = 0;
  bool polled : 1 = false;  ///< Its last use was a query that found it complete.
  std::uint32_t last_used_round = 0;
  std::array<StackId, 3> retained_at{};  ///< The latest distinct stacks that retained it.
};

/// What a look through the program's memory found of one live object: see checks/ownership.h. An
/// object with no entry is lost, and nothing points to it.
struct CensusEntry {
  RecordId object = RecordId::kNone;
  /// The first object of a lost structure that holds this one. It has an entry for each.
  RecordId owner = RecordId::kNone;
  bool reachable = false;
  bool unproven = false;  ///< It only counts as reachable.
  bool in_cycle = false;
  bool accounted_for = false;  ///< There is a pointer to it for each of the program's references.
  bool parent_reachable = false;
};

/// A trace ends after this many records, so that an endless loop cannot fill the disk.
inline constexpr std::uint64_t kLongestTrace = 4'000'000;

/// One thing that happened, in a run that asked for a trace.
struct TraceRecord {
  enum class Type : std::uint8_t {
    kCall,      ///< `name` is the entry point, `nth` its count, `id` the thread; `stack`.
    kReturn,    ///< `name`, `id` the thread, `value` the result, `nth` 1 if a rule injected it.
    kSubmit,    ///< Command `id`: `name`, `kind`, `nth` of its kind, `value` its queue's TextId;
                ///< `stack`.
    kEdge,      ///< Command `id` comes after command `value`.
    kComplete,  ///< Command `id` ran from `value` to `time`; `nth` is 1 if it failed; `wait` has
                ///< the bits of Effect.
    kLive,      ///< `value` objects of kind `name` are alive.
    kFinding,   ///< The finding with index `id` occurred.
    kChoice,    ///< The `random` policy took option `id` of `value`.
    kSwitch,  ///< Thread `id`, at its point `nth` and `wait` in the function `name`, hands the turn
              ///< to thread `value`; `kind` is a core::SwitchReason; `stack`.
    kDeparture,    ///< The same, where the plain order would have had another thread run.
    kRuledOut,     ///< No driver could answer the latest call with the error `value`.
    kOption,       ///< The next kChoice could complete command `id`. They come oldest first.
    kAlternative,  ///< As kDeparture, but it did not happen; `kind` is 1 at the end of a call.
  };
  enum Effect : std::uint8_t {
    kShowsInMemory = 1,   ///< It touched what the host can.
    kDependsOnOrder = 2,  ///< With another command, even if they do not race.
  };

  Type type = Type::kCall;
  std::uint8_t kind = 0;  ///< Mostly a core::CommandKind.
  std::uint16_t wait = 0;
  TextId name = TextId::kNone;
  StackId stack = StackId::kNone;
  std::uint64_t time = 0;  ///< Virtual, in nanoseconds.
  std::uint64_t id = 0;
  std::uint64_t nth = 0;
  std::int64_t value = 0;

  [[nodiscard]] bool is_switch() const { return type == Type::kSwitch || type == Type::kDeparture; }
};

}  // namespace mockdriver::ledger
