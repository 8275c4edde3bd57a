#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "mockdriver/core/command.h"
#include "mockdriver/core/queue.h"

namespace mockdriver::core {

class History;
class Host;
class Listener;
class Memory;
class SharedSignal;

/// Commands, the host's threads and the virtual clock. Every method needs a Lock. Waits and
/// scheduling points give the lock up meanwhile, so hold a Ref to what you use afterwards.
class Engine {
 public:
  /// Holds the engine's lock and, under `turns`, the turn.
  class Lock {
   public:
    explicit Lock(Engine& engine);
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock();

    /// False in a signal handler that has interrupted this thread inside the engine, which is then
    /// half-way through something and must not be used.
    explicit operator bool() const { return host_ != nullptr; }

   private:
    Host* host_;
  };

  /// Gives a Lock up for a scope. Touch no Ref meanwhile.
  class Unlock {
   public:
    explicit Unlock(Engine& engine);
    Unlock(const Unlock&) = delete;
    Unlock& operator=(const Unlock&) = delete;
    ~Unlock();

   private:
    Host& host_;
  };

  Engine(const Schedule& schedule, Listener& listener);
  ~Engine();

  /// Bracket one call into the driver. begin_call() lets virtual time pass; catch_up() completes
  /// what the policy completes at once, and delivers callbacks.
  void begin_call();
  void catch_up();

  [[nodiscard]] Nanoseconds now() const;
  [[nodiscard]] bool device_lost() const;
  Memory& memory();
  History& history();
  Host& host();

  /// Most commands go through a Queue instead.
  CommandRef submit(Submission&& submission, QueueName queue = {});
  void flush(Command& command);

  /// A command that only complete_host_command() completes: a user event. `owner` names it.
  CommandRef host_command(ledger::StackId stack, QueueName owner);
  void complete_host_command(Command& command, Failure failure = {});
  void set(Signal& signal);
  void reset(Signal& signal);
  /// From now on it follows what other processes do to `signal`.
  void share(const SharedSignal& signal);

  /// The host's waits and queries. Success is an observation: it orders all that is submitted
  /// later. A timeout of 0 polls. A command that failed is done too: look at Command::failure().
  WaitResult wait(std::span<const CommandRef> commands, Nanoseconds timeout = kForever);
  WaitResult wait(const CommandRef& command, Nanoseconds timeout = kForever) {
    return wait(std::span(&command, 1), timeout);
  }
  WaitResult wait(Signal& signal, Nanoseconds timeout = kForever);
  bool poll(const CommandRef& command) { return wait(command, 0) == WaitResult::kDone; }
  bool poll(Signal& signal) { return wait(signal, 0) == WaitResult::kDone; }
  /// Waits for every command that needs `object`, as a blocking free does.
  WaitResult wait_for_users(const Object& object);

  /// What stands before `commands`, which another driver runs.
  ledger::Stall describe_wait(std::span<const CommandRef> commands, const char* waiter,
                              OutsideCause cause);

  /// Delivers `callback` once `command` has reached `state`, which it may have already. Delivery
  /// for kComplete is an observation.
  void when(Command& command, Command::State state, Callback callback);
  /// Delivers `callback` as this call ends; safe in destructors.
  void post(Callback callback);

  /// Ends one hold of the command's Plan.
  void release(Command& command);
  /// Fails every pending and future command.
  void lose_device();

  // What a test steers by hand.

  /// Incomplete commands, oldest first.
  [[nodiscard]] std::vector<CommandRef> pending() const;
  /// Completes `command` and what it depends on, whatever the policy, flushed or not. False if a
  /// hold or the host stands in the way. The host does not observe this.
  bool complete(Command& command);
  /// Completes all that can complete, and returns how many did.
  std::uint64_t complete_all();
  /// The same for a run that is over: no callback is delivered, and no thread is woken.
  void wind_down();
  /// Moves the clock. Under `timed` and `manual`, commands whose time is up complete.
  void advance(Nanoseconds duration);
  /// Changes the policy for pending and future commands.
  void reschedule(const Schedule& schedule);
  /// Abandons all pending commands and callbacks, and starts the clock and the counts afresh.
  void restart(const Schedule& schedule);

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace mockdriver::core
