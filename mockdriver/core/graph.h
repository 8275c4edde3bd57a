#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "mockdriver/core/callback_queue.h"
#include "mockdriver/core/history.h"
#include "mockdriver/core/scheduler.h"
#include "mockdriver/core/shared_signals.h"

namespace mockdriver::core {

/// The pending commands and what blocks each. It hands those that nothing blocks to the scheduler,
/// and completes one when it is told to.
class Graph {
 public:
  Graph(Scheduler& scheduler, History& history, CallbackQueue& callbacks, Listener& listener)
      : scheduler_(scheduler), history_(history), callbacks_(callbacks), listener_(listener) {}

  CommandRef submit(Submission&& submission, QueueName queue);
  CommandRef host_command(ledger::StackId stack, QueueName owner);
  void complete_host_command(Command& command, Failure failure);
  void flush(Command& command);
  void release(Command& command);
  void set(Signal& signal);
  static void reset(Signal& signal);

  void share(const SharedSignal& signal);
  [[nodiscard]] bool has_shared_signals() const { return !shared_.empty(); }
  /// Takes over what other processes have done to them. True if they have set one.
  [[gnu::cold]] bool read_shared_signals();
  /// The commands that will change one.
  std::vector<CommandRef> pending_shared_writers();

  void watch(Command& command, Command::State state, Callback callback);
  void post(Callback callback, CommandRef observes);

  /// Does the work of an admitted command, which completes unless the work suspends itself.
  void complete(Command& command);
  [[nodiscard]] bool has_suspended() const { return !suspended_.empty(); }
  /// Gives all suspended work one slice. True if any of it ended.
  [[gnu::cold]] bool resume_suspended();
  /// Fails a command where it stands, whatever blocks it.
  void abort(Command& command);
  void lose_device();
  /// Aborts everything, and starts again with a working device.
  void restart();

  [[nodiscard]] bool device_lost() const { return device_lost_; }
  [[nodiscard]] Command* oldest_pending() const { return oldest_; }
  [[nodiscard]] std::vector<CommandRef> pending() const;
  /// Pending commands that a callback waits for, by id.
  [[nodiscard]] const std::map<std::uint64_t, Command*>& watched() const { return watched_; }
  /// Moves at every change.
  [[nodiscard]] std::uint64_t changes() const { return changes_; }
  /// Moves at a change to what a WaitGraph has marked as awaited.
  [[nodiscard]] std::uint64_t awaited_changes() const { return awaited_changes_; }
  /// For a change that may concern any wait.
  void note_sweeping_change() { note_change(true); }
  [[nodiscard]] const TimingPolicy::Traits& timing() const { return scheduler_.timing(); }
  /// A mark that no Node::visit has yet.
  std::uint64_t new_visit() { return ++visits_; }

 private:
  void note_change(bool awaited) {
    ++changes_;
    awaited_changes_ += awaited ? 1 : 0;
  }
  CommandRef new_command(CommandKind kind, ledger::StackId stack, QueueName queue);
  void add_predecessor(Command& command, const CommandRef& earlier, bool inherits_failure);
  void pass_signal(Command& command, const Signal& signal);
  /// Passes the signals that are set, and waits for the rest.
  void listen(Command& command);
  void try_admit(Command& command, Nanoseconds time);
  void set_state(Command& command, Command::State state) {
    command.state_ = state;
    if (!command.node()->watchers.empty()) tell_watchers(command);
  }
  void tell_watchers(Command& command);
  void set_signal(Signal& signal, Command* setter, Nanoseconds time);
  static void clear_signal(Signal& signal);
  void execute(Command& command);
  /// False if the work is not done yet.
  bool run_work(Command& command);
  [[gnu::cold]] void suspend(Command& command);
  void fail(Command& command);
  void write_signals(Command& command);
  void retire(Command& command);
  void unlink(Command& command);
  /// Completes the batch marks that are ready, and after a loss of the device everything.
  void settle() {
    if (!busy_ && (!immediate_.empty() || device_lost_)) settle_now();
  }
  void settle_now();

  Scheduler& scheduler_;
  History& history_;
  CallbackQueue& callbacks_;
  Listener& listener_;

  Command* oldest_ = nullptr;
  Command* newest_ = nullptr;
  std::map<std::uint64_t, Command*> watched_;
  /// Admitted commands that only mark a batch, and so complete at once under every policy.
  std::vector<CommandRef> immediate_;
  std::vector<CommandRef> suspended_;
  std::vector<Ref<SharedSignals>> shared_;
  std::vector<CommandRef> shared_writers_;  ///< Until they are observed.
  std::vector<Access> accesses_;
  std::array<std::uint64_t, kCommandKindNames.size()> counts_{};
  std::uint64_t changes_ = 0;
  std::uint64_t awaited_changes_ = 0;
  std::uint64_t visits_ = 0;
  bool device_lost_ = false;
  bool busy_ = false;
};

}  // namespace mockdriver::core
