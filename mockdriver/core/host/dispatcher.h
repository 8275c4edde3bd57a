#pragma once

#include <cstdint>

#include "mockdriver/core/host/host.h"

namespace mockdriver::core {

/// Runs the program's callbacks, on a thread that it starts on demand. They cannot run on the
/// thread that caused them, which may hold a lock that they take.
///
/// That thread waits for them, so that they happen at a fixed point of the run, and goes on without
/// them if one blocks. Under `turns` this is just the plain order of threads. Under `free` only the
/// kernel can say that a callback is blocked, and the run is marked if it came to that.
class Dispatcher {
 public:
  Dispatcher(Host& host, Host::Device device, Listener& listener)
      : host_(host), device_(device), listener_(listener) {}

  /// Delivers the callbacks that are due, giving up the lock meanwhile. False if there were none
  /// that it could. `nested` lets a callback that cannot go on otherwise run the next ones itself.
  bool deliver(bool nested = false) { return !device_.callbacks.empty() && deliver_due(nested); }
  /// For a host that is not calling the driver: has the thread run all that are due, those meant
  /// for the calling thread too, and does not wait. False if none is due.
  bool start_due();
  void stop();

 private:
  [[nodiscard]] const CallbackQueue::Item* next_due() const {
    return device_.callbacks.front(device_.scheduler.now());
  }
  [[gnu::noinline]] bool deliver_due(bool nested);
  bool ensure_thread();
  void ask();
  bool hand_over();
  bool wait_until_done();
  void run();
  void run_next();

  Host& host_;
  Host::Device device_;
  Listener& listener_;
  HostThread* thread_ = nullptr;
  Ref<HostThread> asker_;
  bool asked_ = false;
  bool takes_all_ = false;
  bool stalled_ = false;
  bool stopping_ = false;
  std::uint64_t delivered_ = 0;
};

}  // namespace mockdriver::core
