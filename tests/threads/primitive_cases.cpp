// Each kind of synchronisation, used correctly. They pass with no mock too, in wall time.

#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/time.h>
#include <unistd.h>

#include <atomic>
#include <barrier>
#include <condition_variable>
#include <future>
#include <latch>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <vector>

#include "tests/threads/subject.h"

namespace subject {
namespace {

constexpr int kThreads = 4;
constexpr int kRounds = 5;

void on_threads(const std::function<void(int)>& body) {
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int index = 0; index < kThreads; ++index) threads.emplace_back(body, index);
}

/// Counts with a gap between the load and the store, and prints the order in which threads came.
void count_under(const std::function<void()>& lock, const std::function<void()>& unlock) {
  int count = 0;
  on_threads([&](int index) {
    for (int round = 0; round < kRounds; ++round) {
      lock();
      const int seen = count;
      std::this_thread::yield();
      count = seen + 1;
      std::printf("%d", index);
      unlock();
    }
  });
  insist(count == kThreads * kRounds, "the lock excludes");
}

template <typename Mutex>
void exclusive() {
  Mutex mutex;
  count_under([&] { mutex.lock(); }, [&] { mutex.unlock(); });
}

void spin_lock() {
  pthread_spinlock_t lock{};
  pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
  count_under([&] { pthread_spin_lock(&lock); }, [&] { pthread_spin_unlock(&lock); });
}

void try_lock_loop() {
  std::mutex mutex;
  count_under(
      [&] {
        while (!mutex.try_lock()) {
        }
      },
      [&] { mutex.unlock(); });
}

void semaphores() {
  sem_t token;
  sem_init(&token, 0, 1);
  count_under([&] { sem_wait(&token); }, [&] { sem_post(&token); });
  insist(sem_trywait(&token) == 0, "one is left");
  insist(sem_trywait(&token) == -1 && errno == EAGAIN, "no more are left");
}

void atomic_wait() {
  std::atomic<int> turn = 0;
  on_threads([&](int index) {
    for (int seen = turn; seen != kThreads - 1 - index; seen = turn) turn.wait(seen);
    ++turn;
    turn.notify_all();
  });
}

void readers_share() {
  std::shared_mutex mutex;
  std::latch all_inside(kThreads);
  on_threads([&](int /*index*/) {
    const std::shared_lock lock(mutex);
    all_inside.arrive_and_wait();
  });
}

void barriers() {
  pthread_barrier_t barrier;
  pthread_barrier_init(&barrier, nullptr, kThreads);
  std::barrier standard(kThreads);
  std::atomic<int> arrived = 0;
  std::atomic<int> chosen = 0;
  on_threads([&](int /*index*/) {
    for (int round = 1; round <= kRounds; ++round) {
      ++arrived;
      chosen += pthread_barrier_wait(&barrier) == 0 ? 0 : 1;
      insist(arrived == round * kThreads, "all have arrived");
      standard.arrive_and_wait();
    }
  });
  pthread_barrier_destroy(&barrier);
  insist(chosen == kRounds, "each round has one serial thread");
}

void once() {
  std::once_flag flag;
  std::atomic<int> tries = 0;
  std::atomic<int> built = 0;
  on_threads([&](int /*index*/) {
    try {
      std::call_once(flag, [&] {
        std::this_thread::sleep_for(1ms);
        if (++tries == 1) throw std::runtime_error("the next thread tries again");
      });
    } catch (const std::runtime_error&) {
      insist(tries >= 1, "only a try throws");
    }
    static const int value = [&] {
      std::this_thread::sleep_for(1ms);
      return ++built;
    }();
    insist(value == 1, "a static is built once");
  });
  insist(tries == 2, "once means once");
}

void conditions() {
  std::mutex mutex;
  std::condition_variable changed;
  int turn = 0;
  on_threads([&](int index) {
    for (int round = 0; round < kRounds; ++round) {
      std::unique_lock lock(mutex);
      changed.wait(lock, [&] { return turn % kThreads == index; });
      ++turn;
      changed.notify_all();
    }
  });
}

void detached() {
  std::promise<int> promise;
  std::future<int> result = promise.get_future();
  std::thread([own = std::move(promise)]() mutable { own.set_value_at_thread_exit(7); }).detach();
  insist(result.get() == 7, "a thread's last destructors run in its turn");
}

void checked_mutexes() {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
  pthread_mutex_t mutex;
  pthread_mutex_init(&mutex, &attributes);
  insist(pthread_mutex_unlock(&mutex) == EPERM, "only the owner unlocks");
  pthread_mutex_lock(&mutex);
  insist(pthread_mutex_lock(&mutex) == EDEADLK, "a checked mutex refuses a second lock");
  pthread_mutex_unlock(&mutex);
  std::recursive_mutex recursive;
  const std::lock_guard outer(recursive);
  const std::lock_guard inner(recursive);
}

void cancellation() {
  static std::mutex mutex;
  pthread_t thread{};
  pthread_create(
      &thread, nullptr,
      [](void* /*argument*/) -> void* {
        const std::lock_guard lock(mutex);
        while (true) sleep(1000);
      },
      nullptr);
  std::this_thread::sleep_for(1ms);
  pthread_cancel(thread);
  void* result = nullptr;
  pthread_join(thread, &result);
  insist(result == PTHREAD_CANCELED && mutex.try_lock(), "it was unwound");
}

void main_thread_ends_first() {
  std::thread([] {
    std::this_thread::sleep_for(1ms);
    std::puts("last");
  }).detach();
  pthread_exit(nullptr);
}

/// The rest take hours in wall time.
void lasts_an_hour(const char* name, const std::function<void()>& wait) {
  const auto start = Clock::now();
  const auto date = std::chrono::system_clock::now();
  wait();
  insist(Clock::now() - start >= 1h && Clock::now() - start < 1h + 1s, name);
  insist(std::chrono::system_clock::now() - date >= 1h, name);
}

void sleeps() {
  lasts_an_hour("sleep_for", [] { std::this_thread::sleep_for(1h); });
  lasts_an_hour("sleep_until", [] { std::this_thread::sleep_until(Clock::now() + 1h); });
  lasts_an_hour("sleep", [] { sleep(3600); });
  lasts_an_hour("usleep", [] { usleep(3'600'000'000); });
  lasts_an_hour("poll", [] { poll(nullptr, 0, 3'600'000); });
  lasts_an_hour("select", [] {
    timeval length{3600, 0};
    select(0, nullptr, nullptr, nullptr, &length);
  });
}

void timeouts() {
  lasts_an_hour("a condition variable", [] {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    insist(!std::condition_variable().wait_for(lock, 1h, [] { return false; }), "it times out");
  });
  lasts_an_hour("a future", [] {
    std::promise<void> never;
    insist(never.get_future().wait_for(1h) == std::future_status::timeout, "it times out");
  });
  lasts_an_hour("a semaphore", [] {
    sem_t empty;
    sem_init(&empty, 0, 0);
    timespec end{};
    clock_gettime(CLOCK_REALTIME, &end);
    end.tv_sec += 3600;
    insist(sem_timedwait(&empty, &end) == -1 && errno == ETIMEDOUT, "it times out");
  });
  lasts_an_hour("a mutex", [] {
    std::timed_mutex mutex;
    const std::lock_guard lock(mutex);
    std::jthread([&] { insist(!mutex.try_lock_for(1h), "it times out"); });
  });
}

void sleepers_wake_in_order() {
  std::atomic<int> next = kThreads - 1;
  on_threads([&](int index) {
    std::this_thread::sleep_for(1h - index * 1min);
    insist(next-- == index, "the earliest deadline comes first");
  });
}

/// Each way to wait for a sleeper without blocking.
void busy_waits() {
  std::mutex mutex;
  const std::vector<std::function<void()>> looks = {[] { std::this_thread::yield(); },
                                                    [] { std::ignore = Clock::now(); },
                                                    [&] { const std::lock_guard lock(mutex); }};
  for (const auto& look : looks) {
    std::atomic<bool> done = false;
    const std::jthread sleeper([&] {
      std::this_thread::sleep_for(&look == &looks.back() ? 1ms : 10s);
      done = true;
    });
    while (!done) look();
  }
}

/// A thread that works, with a yield now and then, must not run into another's timeout.
void work_beats_timeout() {
  std::future<void> worker = std::async(std::launch::async, [] {
    for (int i = 0; i < 5000; ++i) std::this_thread::yield();
  });
  insist(worker.wait_for(1s) == std::future_status::ready, "the worker is in time");
}

}  // namespace

Cases primitive_cases() {
  return {{"mutex", exclusive<std::mutex>},
          {"writers", exclusive<std::shared_mutex>},
          {"spin-lock", spin_lock},
          {"try-lock-loop", try_lock_loop},
          {"semaphores", semaphores},
          {"atomic-wait", atomic_wait},
          {"readers-share", readers_share},
          {"barriers", barriers},
          {"once", once},
          {"conditions", conditions},
          {"detached", detached},
          {"checked-mutexes", checked_mutexes},
          {"cancellation", cancellation},
          {"main-thread-ends-first", main_thread_ends_first},
          {"sleeps", sleeps},
          {"timeouts", timeouts},
          {"sleepers-wake-in-order", sleepers_wake_in_order},
          {"busy-waits", busy_waits},
          {"work-beats-timeout", work_beats_timeout}};
}

}  // namespace subject
