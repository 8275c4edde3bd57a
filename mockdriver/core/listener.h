#pragma once

#include <cstdint>
#include <cstdlib>
#include <span>
#include <string_view>

#include "mockdriver/core/command.h"

namespace mockdriver::core {

struct HostThread;
struct ThreadChoice;

/// A way in which wall time has had a say in the run, which may therefore not repeat.
enum class Lapse : std::uint8_t {
  kDeviceStep,       ///< A command was completed, or run on, because the host spun or slept.
  kStalledCallback,  ///< Under `free`, a thread went on without a callback that was blocked.
  kSetAside,         ///< A thread lost its turn because it spun or was in a system call.
  kUnseenThread,     ///< A thread joined in that had started without us.
  kSharedWait,       ///< A thread waited for something that another process shares.
};

struct CallbackPlan {
  Nanoseconds delay = 0;
  bool on_calling_thread = false;
};

/// How the engine consults the scenario and feeds the checks and the ledger. It is called with the
/// lock held. The defaults change nothing.
class Listener {
 public:
  virtual ~Listener() = default;

  /// `plan` starts with the work's own duration.
  virtual void submitted(Command& /*command*/, std::span<const Ref<Object>> /*needs*/,
                         Plan& /*plan*/) {}
  virtual void ordered(const Command& /*earlier*/, const Command& /*later*/) {}
  virtual void completed(Command& /*command*/, std::span<const Access> /*accesses*/) {}

  /// The next two are called only while this is set.
  bool watches_memory = false;
  /// Its work is about to run, or to run on.
  virtual void starting(Command& /*command*/) {}
  /// The lock is about to be given up, so the program's code may run.
  virtual void leaving() {}

  virtual CallbackPlan plan_callback() { return {}; }
  /// Whether a wait that times out must also last its timeout in wall time.
  [[nodiscard]] virtual bool wall_timeouts() const { return false; }
  /// Whether a wait that lacks only a flush gets one, and goes on.
  [[nodiscard]] virtual bool flushes_when_stuck() const { return false; }

  /// A wait succeeded, or a poll showed something new.
  virtual void synchronized(bool /*blocking*/) {}
  /// While this is set, first_choice() is called before the schedule has its first say.
  bool awaits_first_choice = false;
  virtual void first_choice() {}
  void before_choice() {
    if (awaits_first_choice) [[unlikely]] {
      first_choice();
    }
  }
  /// A script took `option`. The options are those of `ready` by age, perhaps after one for none.
  virtual void chose(std::uint32_t /*option*/, std::uint32_t /*options*/,
                     std::span<Command* const> /*ready*/) {}
  /// A script or the plain order had `choice`, and gave the turn to `next`.
  virtual void chose_thread(const ThreadChoice& /*choice*/, const HostThread& /*next*/) {}
  /// `departs` if the plain order would have had another thread than `to` run.
  virtual void switched(HostThread& /*from*/, const HostThread& /*to*/, SwitchReason /*reason*/,
                        bool /*departs*/) {}
  /// Whether the current thread is loading or unloading a library.
  virtual bool in_dynamic_linker(HostThread& /*thread*/) { return false; }
  virtual void lost_control(Lapse /*lapse*/) {}
  /// No wait can fail to break this deadlock, so it must end the process.
  [[noreturn]] virtual void deadlocked(const ledger::Finding& /*finding*/) { std::abort(); }
  virtual void found(ledger::Finding /*finding*/) {}  // NOLINT(performance-unnecessary-value-param)
  /// What cannot go on at present; empty once something has.
  virtual void stuck(const ledger::Stall& /*stall*/) {}
};

}  // namespace mockdriver::core
