#pragma once

#include <atomic>
#include <deque>
#include <functional>

#include "mockdriver/os/threads.h"

namespace mockdriver::os {

/// Threads that only compute, and only while their caller waits. To the engine they do not exist:
/// all_threads() leaves them out. A pool must never be destroyed.
class ThreadPool {
 public:
  using Task = std::function<void(std::size_t thread)>;

  /// Returns how many there are of `wanted`, with the caller's own.
  std::size_t grow_to(std::size_t wanted);
  /// Thread 0 is the caller's. `task` must not throw.
  void run(std::size_t threads, const Task& task);

 private:
  void serve(std::size_t thread, Parker& parker);

  std::int32_t process_ = 0;
  std::deque<Parker> parkers_;
  const Task* task_ = nullptr;
  std::atomic<std::size_t> unfinished_ = 0;
  Parker caller_;
};

}  // namespace mockdriver::os
