#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>

#include "mockdriver/core/host/host.h"

namespace mockdriver::core {

/// The fallback for all that the engine cannot see: a thread, started on demand, that samples what
/// the kernel says of the others. It is the only part of the engine that acts in wall time, so each
/// time that it changes the run, the report says so.
///
/// - It moves the device on for a host that has stopped calling the driver, because it spins on
///   shared memory or sleeps until a callback.
/// - Under `turns` it takes the turn from a thread that spins or is blocked in a system call, and
///   looks for a thread to give it to while it is nobody's.
/// - Under `free` it notices when the last thread that could have ended a wait is gone.
///
/// Only processor time that a thread used, or time that it slept, counts against it, so a busy
/// machine does not set it off.
class Watchdog {
 public:
  Watchdog(Host& host, Host::Device device, Listener& listener)
      : host_(host), device_(device), listener_(listener) {}

  /// Says that there may be something to look at.
  void watch() {
    if (!watching_) start_watching();
  }
  /// Ends the thread, giving up the lock meanwhile.
  void stop();
  [[nodiscard]] os::ThreadId thread() const { return thread_; }

 private:
  using Duration = std::chrono::nanoseconds;
  using Lock = std::unique_lock<std::mutex>;

  /// What the host has done since it was last in the engine.
  struct Absence {
    std::uint64_t visits = 0;
    Duration cpu_at_start{};
    Duration asleep{};
    std::uint32_t batch = 0;  ///< Steps to take at the next look; 0 until the first.
    bool reported = false;
  };
  /// The same for the thread with the turn.
  struct Stall {
    std::uint64_t visits = 0;
    Duration cpu_at_start{};
    int looks_asleep = 0;
  };

  [[gnu::noinline]] void start_watching();
  void run();
  [[nodiscard]] Duration interval() const;
  [[nodiscard]] bool has_work() const;
  void look_at_turn(Lock& lock);
  [[nodiscard]] bool all_asleep(Lock& lock, bool even_aside);
  void look_at_waits();
  void look_at_device(Lock& lock);
  [[nodiscard]] bool host_needs_help(Lock& lock);
  [[nodiscard]] Duration host_cpu_time() const;

  Host& host_;
  Host::Device device_;
  Listener& listener_;
  os::Parker parker_;
  os::ThreadId thread_ = os::ThreadId::kNone;
  bool watching_ = false;
  bool stopping_ = false;
  bool has_set_aside_ = false;
  std::uint64_t looks_ = 0;
  Absence absence_;
  Stall stall_;
  std::uint64_t starved_command_ = 0;
  Duration starved_for_{};
};

}  // namespace mockdriver::core
