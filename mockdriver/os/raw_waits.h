#pragma once

// What a program's syscall() asks of Linux, and what glibc keeps in a condition variable.

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>

#include <cstdint>
#include <ctime>

namespace mockdriver::os {

enum class SystemCall : long {  // NOLINT(performance-enum-size): any number may come
  kReadClock = SYS_clock_gettime,
  kYield = SYS_sched_yield,
  kFutex = SYS_futex,
};

/// The second argument of futex(2).
class FutexOperation {
 public:
  explicit FutexOperation(long code)
      : command_(static_cast<int>(code) & FUTEX_CMD_MASK),
        clock_((code & FUTEX_CLOCK_REALTIME) != 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC) {}

  [[nodiscard]] bool waits() const {
    return command_ == FUTEX_WAIT || command_ == FUTEX_WAIT_BITSET;
  }
  /// Whether its time is a length, and not a moment on clock().
  [[nodiscard]] bool has_relative_time() const { return command_ == FUTEX_WAIT; }
  [[nodiscard]] clockid_t clock() const { return clock_; }
  [[nodiscard]] bool only_wakes() const { return command_ == FUTEX_WAKE; }
  [[nodiscard]] bool wakes_second_word() const { return command_ == FUTEX_WAKE_OP; }

 private:
  int command_;
  clockid_t clock_;
};

/// No function reads this attribute back.
inline clockid_t clock_of(const pthread_cond_t& condition) {
  constexpr unsigned kMonotonic = 2;
  return (condition.__data.__wrefs & kMonotonic) != 0 ? CLOCK_MONOTONIC : CLOCK_REALTIME;
}

}  // namespace mockdriver::os
