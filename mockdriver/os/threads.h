#pragma once

// The threads of the process that the driver lives in, as the kernel sees them.

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

namespace mockdriver::os {

enum class ThreadId : std::int32_t { kNone = 0 };

ThreadId own_thread();
/// Without a sanitizer's own thread, and hidden ones. Some may have ended.
std::vector<ThreadId> all_threads();
/// For up to kMostHiddenThreads of ours that live as long as the process.
void hide_thread(ThreadId thread);
inline constexpr std::size_t kMostHiddenThreads = 256;
/// Those that this process may run on.
std::size_t usable_processors();
/// It may still be for a moment after a join has returned.
bool is_alive(ThreadId thread);
/// True by the time that a join returns, but possibly before the joiner has been woken.
bool has_ended(ThreadId thread);
/// Whether it waits for something. One that is merely descheduled, or waits for the disk, does not.
bool is_asleep(ThreadId thread);
/// Returns once a thread that is on its way out is gone, or has gone to sleep after all.
void let_finish(ThreadId thread);
/// The processor time used by the process, or by one of its threads.
std::chrono::nanoseconds cpu_time();
std::chrono::nanoseconds cpu_time(ThreadId thread);

/// Starts a detached thread that takes none of the program's signals, and waits until it has made
/// its first allocation. kNone if it cannot.
ThreadId start_background_thread(std::function<void()> body);

/// Where one thread sleeps until another wakes it. Unlike a condition variable it tells of signal
/// handlers, and the preloaded library never sees it.
class Parker {
 public:
  enum class Ticket : std::uint32_t {};

  [[nodiscard]] Ticket ticket() const { return Ticket{count_.load()}; }
  /// Returns at once if the ticket has expired, and may return early. False if a signal handler
  /// ran.
  bool sleep(Ticket ticket, std::optional<std::chrono::nanoseconds> limit = std::nullopt);
  void expire_tickets() { count_.fetch_add(1); }
  /// Call after expire_tickets(). The parker may have been destroyed in between.
  static void wake(const Parker* parker);

 private:
  std::atomic<std::uint32_t> count_ = 0;
};

/// Lets one thread wait, once, until another has got somewhere.
class Rendezvous {
 public:
  /// The waiter may destroy it from here on.
  void arrive() {
    parker_.expire_tickets();
    Parker::wake(&parker_);
  }
  void wait() {
    while (parker_.ticket() == Parker::Ticket{}) parker_.sleep({});
  }

 private:
  Parker parker_;
};

/// For hooks that run in the middle of the program's code, and hold it only briefly. The preloaded
/// library does not see it taken. Readers can nest, as a signal handler may make them.
class SpinLock {
 public:
  void lock() {
    for (int free = 0; !holders_.compare_exchange_weak(free, -1, std::memory_order_acquire);
         free = 0)
      relax();
  }
  void unlock() { holders_.store(0, std::memory_order_release); }
  void lock_shared() {
    for (int count = holders_.load(std::memory_order_relaxed);;) {
      count = std::max(count, 0);
      if (holders_.compare_exchange_weak(count, count + 1, std::memory_order_acquire)) return;
      relax();
    }
  }
  void unlock_shared() { holders_.fetch_sub(1, std::memory_order_release); }

 private:
  static void relax() { sched_yield(); }

  std::atomic<int> holders_ = 0;  ///< Or -1 for a writer.
};

/// A pointer for each thread, with a function that gets it as the thread ends: after the
/// destructors of its thread_local objects, and of nearly all other keys.
class ThreadKey {
 public:
  explicit ThreadKey(void (*at_end)(void*)) { pthread_key_create(&key_, at_end); }
  ThreadKey(const ThreadKey&) = delete;
  ThreadKey& operator=(const ThreadKey&) = delete;
  ~ThreadKey() { pthread_key_delete(key_); }

  /// `at_end` runs again in the next round if it calls set(). Sanitizers use the round after these.
  static constexpr int kRounds = 3;

  [[nodiscard]] void* get() const { return pthread_getspecific(key_); }
  void set(void* value) const { pthread_setspecific(key_, value); }

 private:
  pthread_key_t key_{};
};

}  // namespace mockdriver::os
