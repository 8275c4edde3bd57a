// Threads that can never go on, and their twins that can.

#include <future>
#include <latch>
#include <mutex>
#include <shared_mutex>
#include <thread>

#include "tests/threads/subject.h"

namespace subject {
namespace {

void relock() {
  std::mutex mutex;
  const std::lock_guard outer(mutex);
  const std::lock_guard inner(mutex);
}

void upgrade() {
  std::shared_mutex mutex;
  const std::shared_lock reading(mutex);
  const std::lock_guard writing(mutex);
}

/// A third thread goes on for ever, so only the cycle itself can show the deadlock.
void cycle_beside_a_ticker() {
  std::thread([] {
    while (true) std::this_thread::sleep_for(1ms);
  }).detach();
  std::mutex left;
  std::mutex right;
  std::latch both_hold_one(2);
  const auto take = [&](std::mutex& first, std::mutex& second) {
    const std::lock_guard outer(first);
    both_hold_one.arrive_and_wait();
    const std::lock_guard inner(second);
  };
  const std::jthread other([&] { take(right, left); });
  take(left, right);
}

void join_with_lock(bool held) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::thread other([&] { const std::lock_guard own(mutex); });
  if (!held) lock.unlock();
  other.join();
}

void abandoned_lock() {
  std::mutex mutex;
  std::thread([&] { mutex.lock(); }).join();
  const std::lock_guard lock(mutex);
}

void promise_not_kept() {
  std::promise<void> never;
  never.get_future().wait();
}

void driver_wait_with_lock(bool held) {
  Session session;
  cl_event gate = session.user_event();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  const std::jthread opener([&] {
    const std::lock_guard own(mutex);
    clSetUserEventStatus(gate, CL_COMPLETE);
  });
  if (!held) lock.unlock();
  clWaitForEvents(1, &gate);
  if (held) lock.unlock();
}

}  // namespace

Cases deadlock_cases() {
  return {{"relock", relock},
          {"upgrade", upgrade},
          {"cycle-beside-a-ticker", cycle_beside_a_ticker},
          {"join-with-lock", [] { join_with_lock(true); }},
          {"join-without-lock", [] { join_with_lock(false); }},
          {"abandoned-lock", abandoned_lock},
          {"promise-not-kept", promise_not_kept},
          {"driver-wait-with-lock", [] { driver_wait_with_lock(true); }},
          {"driver-wait-without-lock", [] { driver_wait_with_lock(false); }}};
}

}  // namespace subject
