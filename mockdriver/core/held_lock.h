#pragma once

#include <mutex>

namespace mockdriver::core {

/// Lends a mutex that the caller already holds to a condition variable.
class HeldLock : public std::unique_lock<std::mutex> {
 public:
  explicit HeldLock(std::mutex& held) : unique_lock(held, std::adopt_lock) {}
  HeldLock(const HeldLock&) = delete;
  HeldLock& operator=(const HeldLock&) = delete;
  ~HeldLock() { release(); }
};

/// Gives up a held mutex for a scope.
class Unlocked {
 public:
  explicit Unlocked(std::mutex& held) : mutex_(held) { mutex_.unlock(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() { mutex_.lock(); }

 private:
  std::mutex& mutex_;
};

}  // namespace mockdriver::core
