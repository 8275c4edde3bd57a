#pragma once

// The C library's threads, locks and clocks under `turns`: a third thin API over the engine.
//
// Each lock stays the C library's own. We only ever try it, and where the real call would sleep the
// thread blocks in the engine instead, to try again when it is woken. So locks keep their types and
// their errors, and still exclude threads and processes that we do not see.

#include <cerrno>
#include <cstdint>
#include <ctime>
#include <optional>

#include "mockdriver/api/runtime_state.h"
#include "mockdriver/os/turns_link.h"

namespace mockdriver::api::posix {

/// Where the program called from.
struct Origin {
  const char* name;
  const void* frame;
  const void* return_address;
};

/// For the hook itself, and not for a function that it calls.
#define MOCKDRIVER_ORIGIN \
  ::mockdriver::api::posix::Origin { __func__, __builtin_dwarf_cfa(), __builtin_return_address(0) }

/// A moment on one of the program's clocks; a null `time` is never.
struct Deadline {
  const timespec* time = nullptr;
  clockid_t clock = CLOCK_REALTIME;
};

/// Set once, before any hook can run.
struct Takeover {
  Runtime::State* state = nullptr;
  const os::ThreadFunctions* real = nullptr;
};
inline Takeover takeover;

inline const os::ThreadFunctions& real() { return *takeover.real; }

/// One hooked call: holds the engine's lock and the turn, and leaves errno as it was.
class Operation final : public core::Activity {
 public:
  explicit Operation(const Origin& origin) : Activity(false), origin_(origin), lock_(state.engine) {
    state.follow_fork();
    outer_ = std::exchange(host.current().activity, this);
  }
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;
  ~Operation() { host.current().activity = outer_; }

  [[nodiscard]] const char* name() const override { return origin_.name; }
  ledger::StackId stack() override { return state.journal.recorder().stack(origin_.frame); }

  void point(core::HostThread* preferred = nullptr) const {
    // Only the offset within a page is the same wherever a library is loaded.
    constexpr std::uintptr_t kPageOffset = 0xfff;
    host.point(static_cast<std::uint32_t>(core::address_of(origin_.return_address) & kPageOffset),
               preferred);
  }
  /// In virtual time. Empty if it is not a valid time.
  [[nodiscard]] std::optional<core::Nanoseconds> virtual_time(Deadline deadline) const;
  [[nodiscard]] bool has_passed(core::Nanoseconds time) const { return state.engine.now() >= time; }

  Runtime::State& state = *takeover.state;
  core::Host& host = state.host;

 private:
  struct KeptErrno {
    int value = errno;
    ~KeptErrno() { errno = value; }
  };

  Origin origin_;
  KeptErrno kept_errno_;
  core::Engine::Lock lock_;
  core::Activity* outer_ = nullptr;
};

/// For functions that return -1 and set errno.
inline int with_errno(int error) {
  if (error == 0) return 0;
  errno = error;
  return -1;
}

/// Empty if it is not a valid length of time.
std::optional<core::Nanoseconds> length_of(const timespec& time);
/// For a mutex that a condition variable has given up.
int lock_mutex(const Operation& operation, pthread_mutex_t* mutex);

// Each fills in its part of the table.
void add_threads(os::ThreadFunctions& hooks);
void add_locks(os::ThreadFunctions& hooks);
void add_waits(os::ThreadFunctions& hooks);
void add_clocks(os::ThreadFunctions& hooks);

}  // namespace mockdriver::api::posix
