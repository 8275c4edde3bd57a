#pragma once

// The host's threads, and under `turns` whose turn it is.
//
// A thread is inside the engine while it holds the engine's lock: in a call into the driver and,
// under `turns`, in each call that the preloaded library hands us. It leaves the lock only to run
// the program's code or to sleep on its own Parker.
//
// Under `free` a thread is running or blocked, and waking it lets it run at once.
//
// Under `turns` at most one thread is running, and waking a thread only queues it. The running
// thread reaches a scheduling point before it acquires, after it releases, and on both sides of a
// driver call; there the Strategy may hand the turn on. Between two points nothing else runs, so
// the choices at the points decide the whole run. Points are counted for each thread, and "thread
// 2 at its 41st point" names the same moment in every run that agrees up to there.
//
// When the running thread blocks and none is runnable, that thread finds the next thing to happen,
// still inside the engine (idle.cpp): the device moves on, or the clock jumps to the first
// deadline, or nothing can ever happen, which is a deadlock (deadlock.cpp). So sleeping costs no
// wall time.
//
// Three things are beyond the points: a thread that spins on memory or blocks in a system call,
// threads that we did not see start, and other processes. The Watchdog takes the turn from the
// first kind. While any of them could still act, nothing is called a deadlock and no timeout is
// reached faster than in wall time; the turn is then nobody's, and the watchdog keeps asking.

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "mockdriver/core/host/lock_clocks.h"
#include "mockdriver/core/host/thread.h"
#include "mockdriver/core/stepper.h"

namespace mockdriver::core {

class Dispatcher;
class Watchdog;

class Host {
 public:
  struct Device {
    Scheduler& scheduler;
    Graph& graph;
    Stepper& stepper;
    History& history;
    CallbackQueue& callbacks;
  };
  /// What sleeps and device waits block on.
  static constexpr Address kClockChannel = 0;
  static constexpr Address kDeviceChannel = 1;
  static constexpr std::size_t kAll = SIZE_MAX;

  Host(Device device, Listener& listener);
  ~Host();

  // Entering and leaving. All that follows these needs the lock.

  /// Takes the lock and, under `turns`, waits for the turn. False, with nothing taken, if the
  /// thread is inside already: a signal handler has interrupted it.
  [[nodiscard]] bool enter();
  void leave();
  /// Whether the calling thread runs the engine's code, and not the program's. Needs no lock.
  [[nodiscard]] static bool is_inside();
  /// For a thread that ends now, and must not touch the engine on its way out.
  void leave_for_good();
  /// Makes the allocations of a new thread's first enter(). Its creator waits for that, and whoever
  /// follows a thread waits until it is gone, so that malloc sees the same calls in every run.
  static void prepare_thread() { this_thread(); }
  /// The first enter() of a thread that spawn() made.
  void enter_as(HostThread& thread);
  /// For the watchdog, which is no host thread. Its own calls bypass the engine from now on.
  [[nodiscard]] std::unique_lock<std::mutex> lock_for_watchdog();

  [[nodiscard]] HostThread& current() const { return *current_; }
  [[nodiscard]] bool has_current() const { return current_ != nullptr; }
  [[nodiscard]] const std::list<Ref<HostThread>>& threads() const { return threads_; }
  /// Moves whenever a thread leaves the engine.
  [[nodiscard]] std::uint64_t visits() const { return visits_; }
  Dispatcher& dispatcher() { return *dispatcher_; }
  Watchdog& watchdog() { return *watchdog_; }

  // Threads.

  /// From now on threads take turns, starting with this one. There is no way back.
  void start_turns();
  [[nodiscard]] bool takes_turns() const { return turns_; }
  /// A thread that is about to start. It is runnable at once, and knows what its creator does.
  HostThread& spawn();
  /// For one that could not be started after all.
  void discard(HostThread& thread);
  /// Numbers the threads and their points afresh.
  void restart();
  /// In the child of a fork(), where only this thread goes on.
  void forget_other_threads();
  /// Ends the driver's own threads.
  void stop();

  // Scheduling points. They do nothing under `free`.

  /// Another thread may run first. The plain order has `preferred` do so, if it can.
  void point(std::uint32_t site, HostThread* preferred = nullptr) {
    if (current_->takes_turns) reach_point(site, preferred);
  }
  /// The same in the middle of a call, where it depends on the timing whether a thread gets there.
  void point_within_call(HostThread* preferred = nullptr);
  /// As a driver call ends, which yields if the call was a poll that failed.
  void point_after_call(std::uint32_t site);
  /// The thread has found nothing to do: a little time passes, and another should run.
  void yield();
  /// The time for the program's clocks. Reading takes time, so that a loop on the clock ends.
  Nanoseconds read_clock();
  /// The thread has waited in the kernel for a timeout that ends at virtual time `end`.
  void waited_outside_until(Nanoseconds end);
  /// Something has happened, so that threads which yield are not all just waiting for the clock.
  void note_progress() { spun_ = 0; }

  // Blocking.

  /// The plain order has `preferred` run next, if it can.
  WakeReason block(const Blocker& blocker, HostThread* preferred = nullptr);
  /// Wakes those that have waited longest for `object`, and returns how many.
  std::size_t wake(Address object, std::size_t count = kAll);
  void wake(HostThread& thread, WakeReason reason = WakeReason::kWoken);
  [[nodiscard]] std::span<HostThread* const> waiting_for(Address object) const;
  /// Wakes the device waits that the latest changes concern.
  void announce_changes() {
    if (announced_changes_ == device_.graph.changes()) return;
    announced_changes_ = device_.graph.changes();
    note_progress();
    if (!waiters_.empty() || wait_graph_posted_) wake_device_waits();
  }
  /// How far a device wait may move the clock before other threads must have their turn.
  [[nodiscard]] Nanoseconds horizon() const { return turns_ ? horizon_in_turns() : kForever; }
  [[nodiscard]] Nanoseconds next_deadline() const {
    return deadlines_.empty() ? kForever : std::get<Nanoseconds>(*deadlines_.begin());
  }
  /// Gives up the lock, but not the turn, while `wait` runs. That must end by itself, and soon.
  void wait_outside(const std::function<void()>& wait);

  // What threads hold, and what they tell each other.

  void acquired(HostThread::Hold hold);
  /// Wakes all that wait for it. Returns one of them that lost it before, and should have it now.
  HostThread* released(Address object);
  /// What this thread has observed is known to any that later calls learn(object).
  void publish(Address object) {
    if (numbered_ > 1) published_.of(object).join(current_->knows);
  }
  void learn(Address object) {
    if (numbered_ > 1) current_->knows.join(published_.of(object));
  }

  // deadlock.cpp

  /// Under `free`: whether every thread but `thread` is in a device wait with no timeout.
  [[nodiscard]] bool others_are_stuck(const HostThread& thread) const;
  /// Adds to a device wait's deadlock what the other threads hold and wait for.
  void explain_others(ledger::Finding& finding) const;
  /// Keeps `stall` in the ledger, for the report of a timeout, until it is out of date.
  void post_wait_graph(const ledger::Stall& stall);

  // For the watchdog.

  [[nodiscard]] HostThread* turn() const { return turn_; }
  /// Whether the thread with the turn holds up another, now or at a deadline.
  [[nodiscard]] bool others_wait_for_turn() const {
    return !runnable_.empty() || !deadlines_.empty();
  }
  /// Takes the turn from a thread that is outside the engine.
  void set_aside();
  /// Gives the turn, which is nobody's, to a thread that can run, if there is one by now.
  void offer_turn();
  /// Has threads check again for what outsiders may have done.
  void retry_outside_waits();

 private:
  struct ThisThread;
  using WallClock = std::chrono::steady_clock;

  static ThisThread& this_thread();
  static thread_local ThisThread this_thread_;

  // host.cpp
  [[gnu::noinline]] bool enter_slowly(ThisThread& here);
  void register_thread(ThisThread& here);
  HostThread& add_thread();
  void set_current(HostThread* thread);
  static void at_thread_end(void* key_value);
  void end_current();
  void remove(HostThread& thread);

  // turns.cpp
  void reach_point(std::uint32_t site, HostThread* preferred);
  void choose(SwitchReason reason, std::uint32_t site, HostThread* preferred);
  void choose_in_wait(SwitchReason reason, HostThread* preferred);
  void switch_to(HostThread& next, SwitchReason reason, const HostThread& plain);
  [[nodiscard]] Nanoseconds horizon_in_turns() const;
  void give_turn(HostThread& next);
  void make_runnable(HostThread& thread);
  [[gnu::noinline]] void rejoin(HostThread& thread);
  void park(HostThread& thread);
  void unpark(HostThread& thread);
  [[gnu::noinline]] void wake_device_waits();

  // idle.cpp
  void fire_deadlines();
  void pass_idle_time(Nanoseconds at_least = 0);
  void find_runnable();
  bool move_device(Nanoseconds until);
  bool may_skip_to_deadline();
  bool waits_for_outsider(HostThread& thread);
  [[nodiscard]] bool has_strangers() const;
  bool outsiders_can_act();

  // deadlock.cpp
  [[nodiscard]] std::vector<const HostThread*> waited_for(const HostThread& thread) const;
  void check_for_cycle(const HostThread& thread);
  void break_deadlock();
  [[nodiscard]] std::vector<const HostThread*> blocked_threads() const;
  void describe(std::span<const HostThread* const> threads, ledger::Finding& finding) const;

  Device device_;
  Listener& listener_;
  const std::uint64_t serial_;
  std::mutex mutex_;
  os::ThreadKey key_{&at_thread_end};

  /// In the order of their numbers. One that has ended stays only if it still holds a lock.
  std::list<Ref<HostThread>> threads_;
  std::uint32_t numbered_ = 0;
  HostThread* current_ = nullptr;
  ThisThread* current_here_ = nullptr;
  std::uint64_t visits_ = 0;

  bool turns_ = false;
  bool forked_ = false;
  HostThread* turn_ = nullptr;
  std::deque<HostThread*> runnable_;
  std::unordered_map<Address, std::vector<HostThread*>> waiters_;
  std::set<std::tuple<Nanoseconds, ThreadNumber, HostThread*>> deadlines_;
  LockClocks published_;
  std::uint32_t lock_waits_ = 0;  ///< How many threads wait for something that can be held.
  /// Woken once the lock is free, or it would only wake to wait for that.
  const os::Parker* to_wake_ = nullptr;

  std::uint64_t announced_changes_ = 0;
  std::uint64_t announced_awaited_changes_ = 0;
  std::uint32_t restless_waits_ = 0;
  bool wait_graph_posted_ = false;

  Nanoseconds spun_ = 0;  ///< Time spent in yields since the last progress.
  std::uint64_t clock_reads_in_a_row_ = 0;
  std::uint64_t visit_of_last_clock_read_ = 0;
  WallClock::time_point idle_since_;  ///< Zero while a thread has the turn.
  /// Threads that have ended for us, but that the kernel may still list.
  mutable std::unordered_set<os::ThreadId> leaving_;
  os::ThreadId just_ended_ = os::ThreadId::kNone;

  std::unique_ptr<Dispatcher> dispatcher_;
  std::unique_ptr<Watchdog> watchdog_;
  /// What a forked child can neither use nor destroy.
  std::vector<std::shared_ptr<void>> inherited_;
};

}  // namespace mockdriver::core
