#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "mockdriver/core/engine.h"
#include "mockdriver/os/self.h"

namespace mockdriver::core {

/// The driver's one thread, started on demand. It has two jobs.
///
/// It runs callbacks, while the thread that caused them waits, so that they happen at a fixed point
/// of the run. They do not run on that thread itself, because it may hold a lock that they take; if
/// one blocks, the waiting thread goes on without it.
///
/// It moves on a host that has stopped calling the driver, because it spins on shared memory or
/// sleeps until a callback. Only processor time that the host used, or time that it slept, counts
/// towards that, so a thread that was descheduled does not set it off.
///
/// Every method needs the engine's lock.
class Helper {
 public:
  explicit Helper(Engine::State& engine) : engine_(engine) {}
  Helper(const Helper&) = delete;
  Helper& operator=(const Helper&) = delete;
  ~Helper() = default;

  /// Delivers the callbacks that are due, giving up the lock meanwhile. False if there were none
  /// that it could. `nested` lets a callback that cannot go on otherwise run the next ones itself.
  bool deliver(bool nested = false);
  /// Says that there is work that the host might be waiting for.
  void watch_host() {
    if (!watching_) start_watching();
  }
  /// Forgets that the host has needed help before.
  void forget_host() { has_helped_ = false; }
  /// Ends the thread, giving up the lock meanwhile.
  void stop();

  /// Its thread, unless that is running a callback and so counts as one of the program's.
  [[nodiscard]] os::ThreadId own_thread() const {
    return in_callback_ ? os::ThreadId::kNone : thread_;
  }

 private:
  using Clock = std::chrono::steady_clock;

  /// What the host has done since its last call.
  struct Absence {
    std::uint64_t calls = 0;
    std::chrono::nanoseconds cpu_at_start{};
    std::chrono::nanoseconds asleep{};
    std::uint32_t batch = 0;  ///< Steps to take at the next look; 0 until the first.
    bool reported = false;
  };

  bool ensure_thread();
  void start_watching();
  void run();
  void run_callback();
  bool await_callbacks();
  void look_at_host();
  [[nodiscard]] bool host_needs_help();
  [[nodiscard]] std::chrono::nanoseconds host_cpu_time() const;

  Engine::State& engine_;
  std::condition_variable work_;
  std::condition_variable done_;
  os::ThreadId thread_ = os::ThreadId::kNone;
  bool stopping_ = false;
  bool watching_ = false;
  bool asked_to_deliver_ = false;
  bool in_callback_ = false;
  bool stalled_ = false;
  bool has_helped_ = false;
  std::uint64_t callbacks_run_ = 0;
  std::uint32_t quiet_looks_ = 0;
  Absence absence_;
};

}  // namespace mockdriver::core
