#pragma once

// Every choice of a run is made here.
//
// The rest of the engine works out what may happen next: which commands nothing blocks, and which
// threads can run. Where there is more than one answer it asks the Strategy, and it never looks at
// the name of a policy. A strategy has two halves, because any timing goes with any thread order:
//
//   TimingPolicy   plain_timing.cpp      instant, lazy, timed and manual: oldest first
//                  random_timing.cpp     seeded, at random or by priorities
//                  scripted_timing.cpp   a list of choices, for the search of every order
//   ThreadOrder    scripted_order.cpp    the plain order with a list of departures, for replay
//                  random_order.cpp      seeded switches at random points
//                  priority_order.cpp    seeded priorities that change now and then
//
// A choice depends only on the Schedule and on what the program has done so far: never on an
// address, a thread id or the wall clock. Each half draws from a sequence of its own, so adding a
// thread switch does not change which numbers the timing draws. Saved seeds depend on the order of
// those draws; do not change it.

#include <cstdint>
#include <deque>
#include <memory>

#include "mockdriver/core/command_heap.h"
#include "mockdriver/core/host/thread.h"
#include "mockdriver/core/listener.h"

namespace mockdriver::core {

/// Decides when each command that nothing blocks completes.
class TimingPolicy {
 public:
  struct Traits {
    bool takes_time = false;  ///< Every command runs for its duration, and not only slow ones.
    bool holds_back = false;  ///< A command whose time is up stays incomplete until it is picked.
    bool on_demand = false;   ///< A wait completes only what it needs, and only once flushed.
    bool by_hand = false;     ///< Nothing completes unless the test says so.
    std::uint32_t polls_that_force = 0;  ///< So many failed polls act as a wait; 0 for never.
  };

  explicit TimingPolicy(Traits its_traits) : traits(its_traits) {}
  virtual ~TimingPolicy() = default;

  /// The key of a command that has become ready. The heaps below have the lowest on top.
  virtual std::uint64_t rank(const Command& /*command*/) { return 0; }
  /// A command to complete before a call goes on, or null. It is asked until it says null.
  virtual Command* before_call(const CommandHeap& /*ready*/) { return nullptr; }
  /// The command to complete when one has to.
  virtual Command* when_forced(const CommandHeap& ready) { return ready.top(); }

  const Traits traits;
};

/// A scheduling point at which more than one thread could go on.
struct ThreadChoice {
  HostThread& current;
  /// kPreempted if nothing makes `current` stop.
  SwitchReason reason;
  /// Tells places in the program apart, though not all of them. A small number, the same in every
  /// run.
  std::uint32_t site;
  /// Those that wait for the turn, longest first.
  const std::deque<HostThread*>& runnable;
  /// Who goes on in the plain order.
  HostThread& plain;
};

/// Decides which thread runs. In the plain order a thread runs until it blocks or yields, and then
/// the one that has waited longest takes over.
class ThreadOrder {
 public:
  virtual ~ThreadOrder() = default;

  /// One of `runnable`; or `current`, if it is still running.
  virtual HostThread& next(const ThreadChoice& choice) = 0;
};

struct Strategy {
  Strategy(const Schedule& schedule, Listener& listener);

  std::unique_ptr<TimingPolicy> timing;
  std::unique_ptr<ThreadOrder> threads;
};

}  // namespace mockdriver::core
