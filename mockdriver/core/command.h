#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "mockdriver/core/access.h"
#include "mockdriver/core/failure.h"
#include "mockdriver/core/object.h"
#include "mockdriver/core/signal.h"
#include "mockdriver/core/small_vector.h"
#include "mockdriver/core/vector_clock.h"
#include "mockdriver/core/vocabulary.h"
#include "mockdriver/ledger/finding.h"

namespace mockdriver::core {

class Command;
using CommandRef = Ref<Command>;
using Commands = SmallVector<CommandRef>;
using Objects = SmallVector<Ref<Object>, 2>;
using Signals = SmallVector<Ref<Signal>>;

/// Names a command's queue, or a user event: "command_queue#2".
struct QueueName {
  const char* label = nullptr;  ///< A string literal.
  std::uint64_t serial = 0;
};

/// How a finding names a command. `queue` and `kernel` may be empty.
ledger::Fields command_fields(CommandKind kind, std::uint64_t nth, std::string_view kernel,
                              const std::string& queue);

struct Execution;

/// The rest of some work that has stopped to wait for the host or for other work.
class Continuation {
 public:
  virtual ~Continuation() = default;

  /// Runs one more slice. True once the work is done, and its accesses are noted.
  virtual bool resume(Execution& execution) = 0;
};

/// Where a command's work notes what it touched.
struct Execution {
  Command& command;
  std::vector<Access>& accesses;
  /// Work that is not done sets this, and its command stays incomplete.
  std::unique_ptr<Continuation> rest;

  void read(Range range) { accesses.push_back({range, AccessMode::kRead}); }
  void write(Range range) { accesses.push_back({range, AccessMode::kWrite}); }
};

/// What is known of some work's accesses before it runs.
struct Forecast {
  std::vector<Access> accesses;  ///< It will make these.
  std::vector<Range> reachable;  ///< It may touch any of these.
};

/// What a command does. A recorded list runs the same Work at each execution. The base does
/// nothing, as suits barriers, markers and signals.
class Work : public Counted {
 public:
  Work(CommandKind work_kind, ledger::StackId recorded_at) : kind(work_kind), stack(recorded_at) {}

  /// A kernel's name, which rules match; otherwise empty. The text outlives the Work.
  [[nodiscard]] virtual std::string_view name() const { return {}; }
  [[nodiscard]] virtual Forecast forecast() const { return {}; }
  /// Runs at completion, under the engine's lock.
  virtual void perform(Execution& /*execution*/) {}

  const CommandKind kind;
  const ledger::StackId stack;
  Nanoseconds duration = 2000;
  /// What the program must not destroy until it has observed the completion.
  Objects needs;
};

/// One execution of some Work, with all that it waits for and sets.
struct Submission {
  Ref<Work> work;
  Commands after;   ///< Order only.
  Commands inputs;  ///< Order, and their failure fails this command.
  /// Each must be set at some moment after `after` and `inputs` have completed.
  Signals waits;
  Signals sets;
  Signals resets;
  /// Like Work::needs, for this execution: its events, list and queue in Level Zero.
  Objects needs;
  /// Kept alive until it completes, as OpenCL does. The program may release these at any time.
  Objects keeps;
  VectorClock follows;       ///< What it follows through commands that need no edge any more.
  Ref<FailureLog> failures;  ///< Where to note it if it fails; may be null.
  /// False: stays queued until Engine::flush. Only `lazy` waits for that; other policies flush at
  /// once.
  bool flushed = true;
};

/// What the scenario asks for one command.
struct Plan {
  Nanoseconds duration = 0;
  bool slow = false;  ///< Its duration must pass before it completes, under every policy.
  Failure failure;
  bool skip = false;
  bool lose_device = false;
  bool not_ready_once = false;
  bool hang = false;
  std::uint32_t holds = 0;   ///< Each needs one Engine::release.
  std::string_view held_by;  ///< Names the rule in wait graphs.
};

class Command : public Counted {
 public:
  enum class State : std::uint8_t { kQueued, kSubmitted, kRunning, kComplete };

  struct Times {
    Nanoseconds queued = 0;
    Nanoseconds submitted = 0;
    Nanoseconds started = 0;
    Nanoseconds ended = 0;
  };

  Command();
  ~Command() override;

  /// Counts from 1 in the order of submission.
  [[nodiscard]] std::uint64_t id() const { return id_; }
  [[nodiscard]] CommandKind kind() const { return kind_; }
  /// Reading these is not an observation: use Engine::poll for the program's queries.
  [[nodiscard]] State state() const { return state_; }
  [[nodiscard]] bool complete() const { return state_ == State::kComplete; }
  [[nodiscard]] bool observed() const { return observed_at_ != 0; }
  /// What follows from its completion: all that its observer knew then.
  [[nodiscard]] const VectorClock& known_when_observed() const { return known_when_observed_; }
  /// Whether the host saw it complete before it saw the same of the one before it in its queue.
  [[nodiscard]] bool observed_out_of_turn() const { return observed_out_of_turn_; }
  [[nodiscard]] Failure failure() const { return failure_; }
  [[nodiscard]] const Times& times() const { return times_; }

  /// The rest are empty once the host has observed it and nothing can race with it any more.
  [[nodiscard]] std::string_view kernel_name() const;
  [[nodiscard]] QueueName queue() const;
  [[nodiscard]] std::string queue_name() const;
  [[nodiscard]] ledger::StackId stack() const;
  /// Such as "kernel#3 'scale' on command_queue#1".
  [[nodiscard]] std::string describe() const;
  /// Its submission, for a finding.
  [[nodiscard]] ledger::Party party() const;
  /// Counts from 1 among the commands of its kind.
  [[nodiscard]] std::uint64_t nth() const;
  /// Under `turns`, the thread that observed it first.
  [[nodiscard]] ThreadNumber observer() const;

  /// Null once it has completed.
  [[nodiscard]] const Work* work() const;
  /// The latest host time that it is known to follow. That is final once it has completed.
  [[nodiscard]] std::uint64_t not_before() const;
  /// Whether it has yet to get past `signal`.
  [[nodiscard]] bool waits_for(const Signal& signal) const;
  [[nodiscard]] bool resets_signal() const;
  /// It will complete without doing its work.
  void skip();
  /// Whether the history still holds it.
  [[nodiscard]] bool remembered() const { return node_ != nullptr; }
  /// Null once it is no longer remembered.
  [[nodiscard]] const Plan* plan() const;

  /// Its place in the graph; private to core (node.h).
  struct Node;
  [[nodiscard]] Node* node() const { return node_.get(); }

 private:
  friend class Graph;
  friend class History;

  CommandKind kind_ = CommandKind::kMarker;
  State state_ = State::kQueued;
  bool observed_out_of_turn_ = false;
  Failure failure_;
  std::uint64_t id_ = 0;
  std::uint64_t observed_at_ = 0;
  VectorClock known_when_observed_;
  Times times_;
  std::unique_ptr<Node> node_;
};

/// Runs with no lock of ours held, and so must not copy or drop a Ref. It is destroyed under the
/// lock, so it may capture them.
using Callback = std::function<void()>;

/// What holds a command up that the engine does not know of, such as "waits for event#1"; or empty.
using OutsideCause = std::function<std::string(const Command&)>;

enum class WaitResult : std::uint8_t {
  kDone,
  kNotReady,
  kDeadlock,  ///< Already reported. Return the API's device error.
};

}  // namespace mockdriver::core
