#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "mockdriver/core/access.h"
#include "mockdriver/core/history.h"
#include "mockdriver/core/ref.h"
#include "mockdriver/ledger/finding.h"
#include "mockdriver/os/threads.h"

namespace mockdriver::core {

/// What a thread has entered the engine for: a call into the driver, or into the C library.
class Activity {
 public:
  [[nodiscard]] virtual const char* name() const = 0;
  /// Only on the activity's own thread.
  virtual ledger::StackId stack() = 0;

  const bool is_driver_call;

 protected:
  explicit Activity(bool driver_call) : is_driver_call(driver_call) {}
  ~Activity() = default;
};

/// What a thread can wait for.
enum class WaitKind : std::uint8_t {
  // Those that a thread can hold.
  kMutex,
  kReadLock,
  kWriteLock,
  kOnce,

  kCondition,
  kSemaphore,
  kBarrier,
  kFutex,
  kThread,  ///< A join; the object is the HostThread.
  kClock,
  kDevice,
  kDelivery,  ///< Until the callback thread has caught up.
  kCallback,  ///< The callback thread, with nothing to do.
};

inline bool can_be_held(WaitKind kind) { return kind <= WaitKind::kOnce; }

struct Blocker {
  WaitKind kind = WaitKind::kClock;
  Address object = 0;  ///< What Host::wake() must name.
  Nanoseconds deadline = kForever;
  /// The deadline only says when to look again, so that reaching it early in wall time harms
  /// nobody.
  bool deadline_is_ours = false;
  /// Under `free`, where other threads act in wall time.
  std::optional<std::chrono::nanoseconds> wall_limit;
  /// For a device wait: what it waits for, in words that follow the thread's name.
  std::string_view description;
  /// For a device wait: any change may end it, and not only one to the commands that it awaits.
  bool restless = false;
  /// For a semaphore, which a signal handler can post behind our back: whether it can be taken.
  bool (*available)(Address) = nullptr;
};

enum class WakeReason : std::uint8_t {
  kWoken,  ///< Possibly for nothing: check, and block again.
  kTimedOut,
  kSignal,
  kDeadlock,  ///< Only in a device wait, which must now report it and fail.
};

/// One of the program's threads, or the one that runs its callbacks.
struct HostThread : Counted, Observer {
  enum class State : std::uint8_t {
    kRunning,   ///< Under `turns`, it has the turn.
    kRunnable,  ///< It waits for the turn.
    kBlocked,
    kAside,  ///< It lost the turn while it spun or was in a system call, and is still at that.
    kEnded,
  };
  struct Hold {
    WaitKind kind;
    Address object;
  };
  /// How many of its polls have failed on commands that were submitted since the poll before.
  struct FreshPolls {
    std::uint64_t last_command = 0;
    std::uint32_t in_a_row = 0;
    std::uint32_t in_all = 0;
    std::uint32_t to_force = 0;
  };

  [[nodiscard]] bool running() const { return state == State::kRunning; }
  [[nodiscard]] bool waits_for(WaitKind kind) const {
    return state == State::kBlocked && blocker.kind == kind;
  }

  State state = State::kRunning;
  bool takes_turns = false;
  bool runs_callbacks = false;  ///< It is the driver's own.
  bool in_callback = false;
  bool wants_to_yield = false;  ///< A poll failed in its present call.
  /// It sleeps where the engine knows that it will soon go on, so the watchdog leaves it alone.
  bool excused = false;
  os::ThreadId id = os::ThreadId::kNone;
  std::uint64_t points = 0;  ///< As in a Switch.
  std::uint16_t waits = 0;
  Activity* activity = nullptr;
  std::vector<Hold> holds;
  FreshPolls fresh_polls;

  // While it is blocked, and just after.
  Blocker blocker;
  WakeReason wake_reason = WakeReason::kWoken;
  ledger::StackId blocked_at = ledger::StackId::kNone;
  std::uint64_t blocked_at_point = 0;
  Address last_object = 0;  ///< Inverted, so that a leak checker does not take it for a pointer.
  std::uint32_t blocks_in_a_row = 0;  ///< More than 1 if it was woken and found the lock taken.
  /// Whether something that we do not see may end its wait. Asked once, and only if it matters.
  std::optional<bool> waits_for_outsider;
  /// A signal handler might. It stays set, since a signal can be on its way after its cause is
  /// gone.
  bool expects_signal = false;
  os::Parker parker;
};

}  // namespace mockdriver::core
