#pragma once

// The parts of an Engine, each built on those before it. Private to core.

#include <cstdint>
#include <vector>

#include "mockdriver/core/engine.h"
#include "mockdriver/core/goal.h"
#include "mockdriver/core/host/host.h"
#include "mockdriver/core/memory.h"

namespace mockdriver::core {

struct Engine::State {
  State(const Schedule& schedule, Listener& engine_listener)
      : listener(engine_listener), scheduler(schedule, engine_listener) {}

  [[gnu::noinline]] void run_device_before_call();
  [[gnu::noinline]] void run_device_after_call();
  [[gnu::noinline]] void forget();

  Listener& listener;
  Memory memory;
  CallbackQueue callbacks;
  History history;
  Scheduler scheduler;
  Graph graph{scheduler, history, callbacks, listener};
  Stepper stepper{scheduler, graph, callbacks};
  Host host{{scheduler, graph, stepper, history, callbacks}, listener};

  /// Commands that a query has just reported as not ready, and that complete as the call ends.
  std::vector<CommandRef> complete_after_call;
  std::uint64_t calls = 0;  ///< Those made while the policy held work back.
};

/// poll.cpp and wait.cpp.
WaitResult poll_for(Engine::State& engine, Goal& goal);
WaitResult wait_for(Engine::State& engine, Goal& goal, Nanoseconds timeout);

}  // namespace mockdriver::core
