#pragma once

// What the preloaded libmockdriver_turns.so and the driver share. The preloaded library only
// forwards: to `hooks` once the driver has set them, and otherwise to the C library.

#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/time.h>
#include <unistd.h>

#include <ctime>

// clang-format off
#define MOCKDRIVER_THREAD_FUNCTIONS(X) \
  X(int, pthread_create, (pthread_t* a, const pthread_attr_t* b, void* (*c)(void*), void* d), (a, b, c, d)) \
  X(int, pthread_join, (pthread_t a, void** b), (a, b)) \
  X(int, pthread_tryjoin_np, (pthread_t a, void** b), (a, b)) \
  X(int, pthread_timedjoin_np, (pthread_t a, void** b, const timespec* c), (a, b, c)) \
  X(int, pthread_clockjoin_np, (pthread_t a, void** b, clockid_t c, const timespec* d), (a, b, c, d)) \
  X(int, pthread_cancel, (pthread_t a), (a)) \
  X(int, pthread_once, (pthread_once_t* a, void (*b)()), (a, b)) \
  X(int, pthread_mutex_lock, (pthread_mutex_t* a), (a)) \
  X(int, pthread_mutex_trylock, (pthread_mutex_t* a), (a)) \
  X(int, pthread_mutex_timedlock, (pthread_mutex_t* a, const timespec* b), (a, b)) \
  X(int, pthread_mutex_clocklock, (pthread_mutex_t* a, clockid_t b, const timespec* c), (a, b, c)) \
  X(int, pthread_mutex_unlock, (pthread_mutex_t* a), (a)) \
  X(int, pthread_spin_lock, (pthread_spinlock_t* a), (a)) \
  X(int, pthread_spin_trylock, (pthread_spinlock_t* a), (a)) \
  X(int, pthread_spin_unlock, (pthread_spinlock_t* a), (a)) \
  X(int, pthread_rwlock_rdlock, (pthread_rwlock_t* a), (a)) \
  X(int, pthread_rwlock_tryrdlock, (pthread_rwlock_t* a), (a)) \
  X(int, pthread_rwlock_timedrdlock, (pthread_rwlock_t* a, const timespec* b), (a, b)) \
  X(int, pthread_rwlock_clockrdlock, (pthread_rwlock_t* a, clockid_t b, const timespec* c), (a, b, c)) \
  X(int, pthread_rwlock_wrlock, (pthread_rwlock_t* a), (a)) \
  X(int, pthread_rwlock_trywrlock, (pthread_rwlock_t* a), (a)) \
  X(int, pthread_rwlock_timedwrlock, (pthread_rwlock_t* a, const timespec* b), (a, b)) \
  X(int, pthread_rwlock_clockwrlock, (pthread_rwlock_t* a, clockid_t b, const timespec* c), (a, b, c)) \
  X(int, pthread_rwlock_unlock, (pthread_rwlock_t* a), (a)) \
  X(int, pthread_cond_wait, (pthread_cond_t* a, pthread_mutex_t* b), (a, b)) \
  X(int, pthread_cond_timedwait, (pthread_cond_t* a, pthread_mutex_t* b, const timespec* c), (a, b, c)) \
  X(int, pthread_cond_clockwait, (pthread_cond_t* a, pthread_mutex_t* b, clockid_t c, const timespec* d), (a, b, c, d)) \
  X(int, pthread_cond_signal, (pthread_cond_t* a), (a)) \
  X(int, pthread_cond_broadcast, (pthread_cond_t* a), (a)) \
  X(int, pthread_barrier_init, (pthread_barrier_t* a, const pthread_barrierattr_t* b, unsigned c), (a, b, c)) \
  X(int, pthread_barrier_wait, (pthread_barrier_t* a), (a)) \
  X(int, pthread_barrier_destroy, (pthread_barrier_t* a), (a)) \
  X(int, sem_wait, (sem_t* a), (a)) \
  X(int, sem_trywait, (sem_t* a), (a)) \
  X(int, sem_timedwait, (sem_t* a, const timespec* b), (a, b)) \
  X(int, sem_clockwait, (sem_t* a, clockid_t b, const timespec* c), (a, b, c)) \
  X(int, sem_post, (sem_t* a), (a)) \
  X(int, sched_yield, (), ()) \
  X(int, nanosleep, (const timespec* a, timespec* b), (a, b)) \
  X(int, clock_nanosleep, (clockid_t a, int b, const timespec* c, timespec* d), (a, b, c, d)) \
  X(int, usleep, (useconds_t a), (a)) \
  X(unsigned, sleep, (unsigned a), (a)) \
  X(int, poll, (pollfd* a, nfds_t b, int c), (a, b, c)) \
  X(int, select, (int a, fd_set* b, fd_set* c, fd_set* d, timeval* e), (a, b, c, d, e)) \
  X(int, epoll_wait, (int a, epoll_event* b, int c, int d), (a, b, c, d)) \
  X(int, clock_gettime, (clockid_t a, timespec* b), (a, b)) \
  X(int, gettimeofday, (timeval* a, void* b), (a, b)) \
  X(int, timespec_get, (timespec* a, int b), (a, b)) \
  X(time_t, time, (time_t* a), (a)) \
  X(long, syscall, (long a, long b, long c, long d, long e, long f, long g), (a, b, c, d, e, f, g))
// clang-format on

namespace mockdriver::os {

struct ThreadFunctions {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define MOCKDRIVER_MEMBER(Result, name, parameters, arguments) Result(*name) parameters;
  MOCKDRIVER_THREAD_FUNCTIONS(MOCKDRIVER_MEMBER)
#undef MOCKDRIVER_MEMBER
};

struct TurnsLink {
  ThreadFunctions real;
  /// From now on the program's calls go to `hooks`, which must never be destroyed.
  void (*install)(const ThreadFunctions* hooks);
  /// The calling thread's flag. While it is set, that thread's calls go to the C library.
  bool* (*bypass)();
};

/// The preloaded library exports `const TurnsLink* ()` under this name.
inline constexpr const char* kTurnsLinkSymbol = "mockdriver_turns_link";
/// The driver exports `void ()` under this name, which starts the engine.
inline constexpr const char* kStartEngineSymbol = "mockdriver_start_engine";
inline constexpr const char* kThreadsVariable = "MOCKDRIVER_THREADS";

/// Null in a process without the preloaded library.
const TurnsLink* turns_link();

}  // namespace mockdriver::os
