// Mutexes, spin locks, read-write locks and pthread_once. The guard of a function-local static
// needs nothing here: the C++ library builds it from a futex or from a mutex.

#include <algorithm>
#include <unordered_set>

#include "mockdriver/api/posix/operation.h"

namespace mockdriver::api::posix {
namespace {

using core::WaitKind;

template <typename Lock>
core::Address address_of_lock(Lock* lock) {
  return reinterpret_cast<core::Address>(lock);
}

bool holds(const Operation& operation, WaitKind kind, core::Address object) {
  return std::ranges::any_of(operation.host.current().holds, [&](const auto& hold) {
    return hold.object == object && hold.kind == kind;
  });
}

/// What it takes to acquire one kind of lock.
template <typename Lock>
struct Way {
  WaitKind kind;
  int (*os::ThreadFunctions::*attempt)(Lock*);
};
constexpr Way<pthread_mutex_t> kAsMutex{WaitKind::kMutex,
                                        &os::ThreadFunctions::pthread_mutex_trylock};
constexpr Way<pthread_spinlock_t> kAsSpinLock{WaitKind::kMutex,
                                              &os::ThreadFunctions::pthread_spin_trylock};
constexpr Way<pthread_rwlock_t> kAsReader{WaitKind::kReadLock,
                                          &os::ThreadFunctions::pthread_rwlock_tryrdlock};
constexpr Way<pthread_rwlock_t> kAsWriter{WaitKind::kWriteLock,
                                          &os::ThreadFunctions::pthread_rwlock_trywrlock};

template <typename Lock>
int attempt(const Operation& operation, Way<Lock> way, Lock* lock) {
  const int error = (real().*way.attempt)(lock);
  if (error == 0 || error == EOWNERDEAD) operation.host.acquired({way.kind, address_of_lock(lock)});
  return error;
}

// Whether the real call would refuse this thread a lock that it holds, rather than hang.

bool refuses_relock(const Operation& operation, pthread_mutex_t* mutex) {
  constexpr timespec kLongAgo{};
  return holds(operation, WaitKind::kMutex, address_of_lock(mutex)) &&
         real().pthread_mutex_timedlock(mutex, &kLongAgo) == EDEADLK;
}
bool refuses_relock(const Operation& operation, pthread_rwlock_t* lock) {
  return holds(operation, WaitKind::kWriteLock, address_of_lock(lock));
}
bool refuses_relock(const Operation& /*operation*/, pthread_spinlock_t* /*lock*/) { return false; }

template <typename Lock>
int acquire(const Operation& operation, Way<Lock> way, Lock* lock, Deadline deadline) {
  while (true) {
    if (const int error = attempt(operation, way, lock); error != EBUSY) return error;
    if (refuses_relock(operation, lock)) return EDEADLK;
    const std::optional<core::Nanoseconds> end = operation.virtual_time(deadline);
    if (!end) return EINVAL;
    if (operation.has_passed(*end)) return ETIMEDOUT;
    operation.host.block({way.kind, address_of_lock(lock), *end});
  }
}

template <typename Lock>
int lock_at(const Origin& origin, Way<Lock> way, Lock* lock, Deadline deadline = {}) {
  const Operation operation(origin);
  operation.point();
  return acquire(operation, way, lock, deadline);
}

template <typename Lock>
int try_at(const Origin& origin, Way<Lock> way, Lock* lock) {
  const Operation operation(origin);
  operation.point();
  const int error = attempt(operation, way, lock);
  if (error == EBUSY) operation.host.yield();
  return error;
}

template <typename Lock>
int unlock_at(const Origin& origin, int (*unlock)(Lock*), Lock* lock) {
  const Operation operation(origin);
  const int error = unlock(lock);
  operation.point(error == 0 ? operation.host.released(address_of_lock(lock)) : nullptr);
  return error;
}

int pthread_mutex_lock(pthread_mutex_t* mutex) {
  return lock_at(MOCKDRIVER_ORIGIN, kAsMutex, mutex);
}
int pthread_mutex_trylock(pthread_mutex_t* mutex) {
  return try_at(MOCKDRIVER_ORIGIN, kAsMutex, mutex);
}
int pthread_mutex_timedlock(pthread_mutex_t* mutex, const timespec* time) {
  return lock_at(MOCKDRIVER_ORIGIN, kAsMutex, mutex, {time});
}
int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clock, const timespec* time) {
  return lock_at(MOCKDRIVER_ORIGIN, kAsMutex, mutex, {time, clock});
}
int pthread_mutex_unlock(pthread_mutex_t* mutex) {
  return unlock_at(MOCKDRIVER_ORIGIN, real().pthread_mutex_unlock, mutex);
}

int pthread_spin_lock(pthread_spinlock_t* lock) {
  return lock_at(MOCKDRIVER_ORIGIN, kAsSpinLock, lock);
}
int pthread_spin_trylock(pthread_spinlock_t* lock) {
  return try_at(MOCKDRIVER_ORIGIN, kAsSpinLock, lock);
}
int pthread_spin_unlock(pthread_spinlock_t* lock) {
  return unlock_at(MOCKDRIVER_ORIGIN, real().pthread_spin_unlock, lock);
}

int pthread_rwlock_rdlock(pthread_rwlock_t* lock) {
  return lock_at(MOCKDRIVER_ORIGIN, kAsReader, lock);
}
int pthread_rwlock_tryrdlock(pthread_rwlock_t* lock) {
  return try_at(MOCKDRIVER_ORIGIN, kAsReader, lock);
}
int pthread_rwlock_timedrdlock(pthread_rwlock_t* lock, const timespec* time) {
  return lock_at(MOCKDRIVER_ORIGIN, kAsReader, lock, {time});
}
int pthread_rwlock_clockrdlock(pthread_rwlock_t* lock, clockid_t clock, const timespec* time) {
  return lock_at(MOCKDRIVER_ORIGIN, kAsReader, lock, {time, clock});
}
int pthread_rwlock_wrlock(pthread_rwlock_t* lock) {
  return lock_at(MOCKDRIVER_ORIGIN, kAsWriter, lock);
}
int pthread_rwlock_trywrlock(pthread_rwlock_t* lock) {
  return try_at(MOCKDRIVER_ORIGIN, kAsWriter, lock);
}
int pthread_rwlock_timedwrlock(pthread_rwlock_t* lock, const timespec* time) {
  return lock_at(MOCKDRIVER_ORIGIN, kAsWriter, lock, {time});
}
int pthread_rwlock_clockwrlock(pthread_rwlock_t* lock, clockid_t clock, const timespec* time) {
  return lock_at(MOCKDRIVER_ORIGIN, kAsWriter, lock, {time, clock});
}
int pthread_rwlock_unlock(pthread_rwlock_t* lock) {
  return unlock_at(MOCKDRIVER_ORIGIN, real().pthread_rwlock_unlock, lock);
}

/// Keeps other threads out of a pthread_once that is not done, so that the real one never sleeps.
/// The routine runs outside the engine, and may throw.
class OnceGuard {
 public:
  OnceGuard(const Origin& origin, pthread_once_t* once)
      : origin_(origin), object_(address_of_lock(once)) {
    const Operation operation(origin);
    // glibc's mark.
    constexpr int kDone = 2;
    if ((*once & kDone) != 0) {
      operation.host.learn(object_);
      return;
    }
    operation.point();
    while (!running().insert(object_).second) operation.host.block({WaitKind::kOnce, object_});
    operation.host.acquired({WaitKind::kOnce, object_});
    holds_ = true;
  }
  OnceGuard(const OnceGuard&) = delete;
  OnceGuard& operator=(const OnceGuard&) = delete;
  ~OnceGuard() {
    if (!holds_) return;
    const Operation operation(origin_);
    running().erase(object_);
    // This is how a promise is kept.
    operation.state.engine.history().announce();
    operation.point(operation.host.released(object_));
  }

 private:
  static std::unordered_set<core::Address>& running() {
    static auto* const flags = new std::unordered_set<core::Address>;
    return *flags;
  }

  Origin origin_;
  core::Address object_;
  bool holds_ = false;
};

int pthread_once(pthread_once_t* once, void (*routine)()) {
  const OnceGuard guard(MOCKDRIVER_ORIGIN, once);
  return real().pthread_once(once, routine);
}

}  // namespace

int lock_mutex(const Operation& operation, pthread_mutex_t* mutex) {
  return acquire(operation, kAsMutex, mutex, {});
}

void add_locks(os::ThreadFunctions& hooks) {
  hooks.pthread_mutex_lock = pthread_mutex_lock;
  hooks.pthread_mutex_trylock = pthread_mutex_trylock;
  hooks.pthread_mutex_timedlock = pthread_mutex_timedlock;
  hooks.pthread_mutex_clocklock = pthread_mutex_clocklock;
  hooks.pthread_mutex_unlock = pthread_mutex_unlock;
  hooks.pthread_spin_lock = pthread_spin_lock;
  hooks.pthread_spin_trylock = pthread_spin_trylock;
  hooks.pthread_spin_unlock = pthread_spin_unlock;
  hooks.pthread_rwlock_rdlock = pthread_rwlock_rdlock;
  hooks.pthread_rwlock_tryrdlock = pthread_rwlock_tryrdlock;
  hooks.pthread_rwlock_timedrdlock = pthread_rwlock_timedrdlock;
  hooks.pthread_rwlock_clockrdlock = pthread_rwlock_clockrdlock;
  hooks.pthread_rwlock_wrlock = pthread_rwlock_wrlock;
  hooks.pthread_rwlock_trywrlock = pthread_rwlock_trywrlock;
  hooks.pthread_rwlock_timedwrlock = pthread_rwlock_timedwrlock;
  hooks.pthread_rwlock_clockwrlock = pthread_rwlock_clockwrlock;
  hooks.pthread_rwlock_unlock = pthread_rwlock_unlock;
  hooks.pthread_once = pthread_once;
}

}  // namespace mockdriver::api::posix
