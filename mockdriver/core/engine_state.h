#pragma once

// The parts of an Engine. Private to core.

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "mockdriver/core/engine.h"
#include "mockdriver/core/goal.h"
#include "mockdriver/core/graph.h"
#include "mockdriver/core/helper.h"
#include "mockdriver/core/memory.h"

namespace mockdriver::core {

struct Engine::State {
  State(const Schedule& schedule, Listener& engine_listener)
      : listener(engine_listener), scheduler(schedule, engine_listener) {}

  // wait.cpp

  WaitResult wait(Goal goal, Nanoseconds timeout);
  /// Takes one step towards a callback: the oldest command that has one, or a late callback.
  bool step_towards_callback(Nanoseconds deadline);
  /// Completes any one command that can complete.
  bool step_any(Nanoseconds deadline);

  // engine.cpp

  /// Does what is due before the lock is given up for long.
  void catch_up();
  bool deliver_callbacks() { return !callbacks.empty() && helper->deliver(); }
  /// Makes blocked threads look again, if anything has changed.
  void wake_sleepers();
  /// Keeps a wait graph in the ledger until the next change.
  void post_wait_graph(const std::string& text);

  Listener& listener;
  std::mutex mutex;
  Memory memory;
  CallbackQueue callbacks;
  History history;
  Scheduler scheduler;
  Graph graph{scheduler, history, callbacks, listener};

  /// Commands that a query has just reported as not ready, and that complete as the call ends.
  std::vector<CommandRef> hurried;

  /// Threads that are blocked in a wait.
  struct Sleepers {
    std::condition_variable wake;
    std::uint32_t count = 0;
    std::uint32_t stuck = 0;       ///< Those in unbounded waits that have seen the latest change.
    std::uint32_t timing_out = 0;  ///< Not in `count`: those that only let wall time pass.
  };
  std::unique_ptr<Sleepers> sleepers = std::make_unique<Sleepers>();
  std::uint64_t changes_announced = 0;
  std::uint64_t wait_graph_at = 0;

  std::uint64_t calls = 0;
  std::unique_ptr<Helper> helper = std::make_unique<Helper>(*this);
  /// What a forked child can neither use nor destroy.
  std::vector<std::shared_ptr<void>> inherited;
};

}  // namespace mockdriver::core
