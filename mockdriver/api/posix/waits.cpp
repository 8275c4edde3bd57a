// Condition variables, semaphores, barriers and futexes. Every wake-up also goes to the real
// object, on which a thread may have gone to sleep before the driver was loaded, or in another
// process.

#include <atomic>
#include <climits>
#include <unordered_map>

#include "mockdriver/api/posix/operation.h"
#include "mockdriver/os/raw_waits.h"

namespace mockdriver::api::posix {
namespace {

using core::address_of;
using core::WaitKind;
using core::WakeReason;

/// Around a function in which a thread can be cancelled. That unwinds it, so it must be outside.
template <typename Wait>
int cancellable(const Wait& wait) {
  pthread_testcancel();
  const int result = wait();
  pthread_testcancel();
  return result;
}

int wait_on_condition(const Origin& origin, pthread_cond_t* condition, pthread_mutex_t* mutex,
                      Deadline deadline) {
  return cancellable([&] {
    const Operation operation(origin);
    core::Host& host = operation.host;
    const std::optional<core::Nanoseconds> end = operation.virtual_time(deadline);
    if (!end) return EINVAL;
    // A thread that signals without the mutex can come in just here, and its signal is lost.
    operation.point();
    if (const int error = real().pthread_mutex_unlock(mutex)) return error;
    host.released(address_of(mutex));
    bool timed_out = operation.has_passed(*end);
    if (timed_out) {
      host.yield();
    } else {
      timed_out = host.block({WaitKind::kCondition, address_of(condition), *end}) ==
                      WakeReason::kTimedOut &&
                  operation.has_passed(*end);
    }
    host.learn(address_of(condition));
    if (const int error = lock_mutex(operation, mutex)) return error;
    return timed_out ? ETIMEDOUT : 0;
  });
}

int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  return wait_on_condition(MOCKDRIVER_ORIGIN, condition, mutex, {});
}

int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                           const timespec* time) {
  return wait_on_condition(MOCKDRIVER_ORIGIN, condition, mutex, {time, os::clock_of(*condition)});
}

int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                           const timespec* time) {
  return wait_on_condition(MOCKDRIVER_ORIGIN, condition, mutex, {time, clock});
}

std::size_t wake_up(const Operation& operation, const void* object, std::size_t count) {
  operation.host.publish(address_of(object));
  operation.state.engine.history().announce();
  const std::size_t woken = operation.host.wake(address_of(object), count);
  if (woken != 0) operation.host.note_progress();
  operation.point();
  return woken;
}

int pthread_cond_signal(pthread_cond_t* condition) {
  const Operation operation(MOCKDRIVER_ORIGIN);
  const int error = real().pthread_cond_signal(condition);
  wake_up(operation, condition, 1);
  return error;
}

int pthread_cond_broadcast(pthread_cond_t* condition) {
  const Operation operation(MOCKDRIVER_ORIGIN);
  const int error = real().pthread_cond_broadcast(condition);
  wake_up(operation, condition, core::Host::kAll);
  return error;
}

bool has_tokens(core::Address semaphore) {
  int value = 0;
  return sem_getvalue(reinterpret_cast<sem_t*>(semaphore), &value) == 0 && value > 0;
}

/// Returns an errno. `waits` is false for a mere try.
int take_token(const Origin& origin, sem_t* semaphore, Deadline deadline, bool waits = true) {
  const Operation operation(origin);
  operation.point();
  while (real().sem_trywait(semaphore) != 0) {
    if (errno != EAGAIN) return errno;
    const std::optional<core::Nanoseconds> end = operation.virtual_time(deadline);
    if (!end) return EINVAL;
    if (!waits || operation.has_passed(*end)) {
      operation.host.yield();
      return waits ? ETIMEDOUT : EAGAIN;
    }
    const WakeReason reason = operation.host.block({.kind = WaitKind::kSemaphore,
                                                    .object = address_of(semaphore),
                                                    .deadline = *end,
                                                    .available = has_tokens});
    if (reason == WakeReason::kSignal && !has_tokens(address_of(semaphore))) return EINTR;
  }
  operation.host.learn(address_of(semaphore));
  return 0;
}

int wait_for_token(const Origin& origin, sem_t* semaphore, Deadline deadline) {
  pthread_testcancel();
  const int error = take_token(origin, semaphore, deadline);
  if (error != 0) pthread_testcancel();
  return with_errno(error);
}

int sem_wait(sem_t* semaphore) { return wait_for_token(MOCKDRIVER_ORIGIN, semaphore, {}); }
int sem_trywait(sem_t* semaphore) {
  return with_errno(take_token(MOCKDRIVER_ORIGIN, semaphore, {}, false));
}
int sem_timedwait(sem_t* semaphore, const timespec* time) {
  return wait_for_token(MOCKDRIVER_ORIGIN, semaphore, {time});
}
int sem_clockwait(sem_t* semaphore, clockid_t clock, const timespec* time) {
  return wait_for_token(MOCKDRIVER_ORIGIN, semaphore, {time, clock});
}

int sem_post(sem_t* semaphore) {
  if (real().sem_post(semaphore) != 0) return -1;
  wake_up(Operation(MOCKDRIVER_ORIGIN), semaphore, 1);
  return 0;
}

/// A barrier cannot be tried, so we count the arrivals ourselves.
struct Barrier {
  unsigned count = 0;
  unsigned arrived = 0;
  std::uint64_t round = 0;
};

/// Those of this process alone, by inverted address. A thread that is leaving one keeps it alive.
std::unordered_map<core::Address, std::shared_ptr<Barrier>>& barriers() {
  static auto* const all = new std::unordered_map<core::Address, std::shared_ptr<Barrier>>;
  return *all;
}

int pthread_barrier_init(pthread_barrier_t* barrier, const pthread_barrierattr_t* attributes,
                         unsigned count) {
  const Operation operation(MOCKDRIVER_ORIGIN);
  int sharing = PTHREAD_PROCESS_PRIVATE;
  if (attributes) pthread_barrierattr_getpshared(attributes, &sharing);
  const int error = real().pthread_barrier_init(barrier, attributes, count);
  barriers().erase(~address_of(barrier));
  if (error == 0 && sharing == PTHREAD_PROCESS_PRIVATE) {
    barriers()[~address_of(barrier)] = std::make_shared<Barrier>(count);
  }
  return error;
}

int pthread_barrier_destroy(pthread_barrier_t* barrier) {
  const Operation operation(MOCKDRIVER_ORIGIN);
  barriers().erase(~address_of(barrier));
  return real().pthread_barrier_destroy(barrier);
}

int pthread_barrier_wait(pthread_barrier_t* barrier) {
  if (const Operation operation(MOCKDRIVER_ORIGIN); barriers().contains(~address_of(barrier))) {
    const std::shared_ptr<Barrier> state = barriers()[~address_of(barrier)];
    operation.point();
    const std::uint64_t round = state->round;
    const bool last = ++state->arrived == state->count;
    if (last) {
      *state = {.count = state->count, .round = round + 1};
      wake_up(operation, barrier, core::Host::kAll);
    }
    operation.host.publish(address_of(barrier));
    while (state->round == round) operation.host.block({WaitKind::kBarrier, address_of(barrier)});
    operation.host.learn(address_of(barrier));
    return last ? PTHREAD_BARRIER_SERIAL_THREAD : 0;
  }
  return real().pthread_barrier_wait(barrier);
}

/// Returns an errno.
int wait_on_futex(const Origin& origin, std::uint32_t* word, os::FutexOperation futex,
                  std::uint32_t expected, const timespec* time) {
  const Operation operation(origin);
  std::optional<core::Nanoseconds> end = operation.virtual_time({time, futex.clock()});
  if (time && futex.has_relative_time()) {
    end = length_of(*time);
    if (end) end = core::saturating_add(operation.state.engine.now(), *end);
  }
  if (!end) return EINVAL;
  operation.point();
  int error = 0;
  if (std::atomic_ref(*word).load() != expected) {
    error = EAGAIN;
  } else if (operation.has_passed(*end)) {
    operation.host.yield();
    error = ETIMEDOUT;
  } else {
    const WakeReason reason = operation.host.block({WaitKind::kFutex, address_of(word), *end});
    if (reason == WakeReason::kSignal) error = EINTR;
    if (reason == WakeReason::kTimedOut && operation.has_passed(*end)) error = ETIMEDOUT;
  }
  operation.host.learn(address_of(word));
  return error;
}

long syscall(long number, long a, long b, long c, long d, long e, long f) {
  const os::SystemCall call{number};
  if (call == os::SystemCall::kReadClock) {
    return ::clock_gettime(static_cast<clockid_t>(a), reinterpret_cast<timespec*>(b));
  }
  if (call == os::SystemCall::kYield) return ::sched_yield();
  if (call != os::SystemCall::kFutex) return real().syscall(number, a, b, c, d, e, f);

  Origin origin = MOCKDRIVER_ORIGIN;
  origin.name = "futex";
  auto* const word = reinterpret_cast<std::uint32_t*>(a);
  const os::FutexOperation futex(b);
  if (futex.waits()) {
    return with_errno(wait_on_futex(origin, word, futex, static_cast<std::uint32_t>(c),
                                    reinterpret_cast<const timespec*>(d)));
  }
  const long result = real().syscall(number, a, b, c, d, e, f);
  if (result < 0) return result;
  // A waiter must expect to be woken for nothing, so waking all stands in for the finer operations.
  const Operation operation(origin);
  if (futex.wakes_second_word()) operation.host.wake(static_cast<core::Address>(e));
  const std::size_t count = futex.only_wakes() ? static_cast<std::uint32_t>(c) : core::Host::kAll;
  return result + static_cast<long>(wake_up(operation, word, count));
}

}  // namespace

void add_waits(os::ThreadFunctions& hooks) {
  hooks.pthread_cond_wait = pthread_cond_wait;
  hooks.pthread_cond_timedwait = pthread_cond_timedwait;
  hooks.pthread_cond_clockwait = pthread_cond_clockwait;
  hooks.pthread_cond_signal = pthread_cond_signal;
  hooks.pthread_cond_broadcast = pthread_cond_broadcast;
  hooks.sem_wait = sem_wait;
  hooks.sem_trywait = sem_trywait;
  hooks.sem_timedwait = sem_timedwait;
  hooks.sem_clockwait = sem_clockwait;
  hooks.sem_post = sem_post;
  hooks.pthread_barrier_init = pthread_barrier_init;
  hooks.pthread_barrier_destroy = pthread_barrier_destroy;
  hooks.pthread_barrier_wait = pthread_barrier_wait;
  hooks.syscall = syscall;
}

}  // namespace mockdriver::api::posix
