// How virtual time passes under `turns` while threads spin, and what happens when all are blocked.

#include <algorithm>

#include "mockdriver/core/host/dispatcher.h"
#include "mockdriver/core/host/host.h"
#include "mockdriver/core/host/watchdog.h"
#include "mockdriver/os/self.h"

namespace mockdriver::core {
namespace {

// A yield takes longer the longer threads have done nothing else, so that a loop which waits out a
// sleeper's ten seconds ends soon. It grows slowly, or a thread that works between its yields would
// run into another's timeout.
constexpr Nanoseconds kShortestYield = 1000;
constexpr Nanoseconds kLongestYield = 1'000'000;
constexpr Nanoseconds kYieldsToDouble = 4096;

constexpr Nanoseconds kClockReadCost = 25;
constexpr std::uint64_t kClockReadsThatMeanSpinning = 64;

/// The wall time that outsiders get during a sleep. A loop of short sleeps thus keeps its pace.
constexpr Nanoseconds kLongestRealSleep = 100'000'000;

}  // namespace

void Host::fire_deadlines() {
  while (next_deadline() <= device_.scheduler.now() && !deadlines_.empty()) {
    wake(*std::get<HostThread*>(*deadlines_.begin()), WakeReason::kTimedOut);
  }
}

bool Host::move_device(Nanoseconds until) {
  const bool moved =
      restless_waits_ != 0 ? device_.stepper.help(until) : device_.stepper.step_while_idle(until);
  device_.stepper.complete_unforced();
  announce_changes();
  dispatcher_->start_due();
  return moved;
}

void Host::pass_idle_time(Nanoseconds at_least) {
  // One that is set aside runs in wall time, and must not see its timeouts race by.
  const bool outsiders_run = std::ranges::any_of(
      threads_, [](const auto& thread) { return thread->state == HostThread::State::kAside; });
  const Nanoseconds duration = std::max(
      at_least, outsiders_run ? kShortestYield
                              : std::clamp(spun_ / kYieldsToDouble, kShortestYield, kLongestYield));
  const Nanoseconds end =
      std::min(saturating_add(device_.scheduler.now(), duration), next_deadline());
  spun_ += duration;
  if (device_.graph.has_suspended()) device_.graph.resume_suspended();
  if (!move_device(end)) device_.scheduler.advance_to(end);
  fire_deadlines();
}

void Host::yield() {
  if (!current_->takes_turns) return;
  pass_idle_time();
  choose_in_wait(SwitchReason::kYielded, nullptr);
}

Nanoseconds Host::read_clock() {
  const bool again = std::exchange(visit_of_last_clock_read_, visits_) + 1 == visits_;
  clock_reads_in_a_row_ = again ? clock_reads_in_a_row_ + 1 : 0;
  device_.scheduler.advance_by(kClockReadCost);
  if (clock_reads_in_a_row_ >= kClockReadsThatMeanSpinning) yield();
  return device_.scheduler.now();
}

void Host::waited_outside_until(Nanoseconds end) {
  while (move_device(end)) {
  }
  device_.scheduler.advance_to(end);
  yield();
}

void Host::find_runnable() {
  while (runnable_.empty()) {
    device_.stepper.complete_unforced();
    announce_changes();
    dispatcher_->start_due();
    fire_deadlines();
    for (const Ref<HostThread>& thread : threads_) {
      const Blocker& blocker = thread->blocker;
      if (thread->waits_for(WaitKind::kSemaphore) && blocker.available(blocker.object))
        wake(*thread);
    }
    if (!runnable_.empty() || move_device(next_deadline()) || device_.stepper.run_suspended()) {
      continue;
    }
    if (!deadlines_.empty() && may_skip_to_deadline()) {
      device_.scheduler.advance_to(next_deadline());
      idle_since_ = {};
    } else if (deadlines_.empty() && !device_.graph.has_suspended() && !outsiders_can_act() &&
               !blocked_threads().empty()) {
      break_deadlock();
    } else {
      return watchdog_->watch();
    }
  }
}

bool Host::may_skip_to_deadline() {
  const Blocker& first = std::get<HostThread*>(*deadlines_.begin())->blocker;
  if (first.deadline_is_ours) return true;
  // A parent or child cannot end a wait here, but the program may be looking for it in between.
  const bool can_end_it = outsiders_can_act();
  if (!can_end_it && !forked_ && !os::has_children()) return true;
  if (idle_since_ == WallClock::time_point()) idle_since_ = WallClock::now();
  const Nanoseconds left = first.deadline - device_.scheduler.now();
  const std::chrono::nanoseconds waited = WallClock::now() - idle_since_;
  return static_cast<Nanoseconds>(waited.count()) >=
         (can_end_it && first.kind != WaitKind::kClock ? left : std::min(left, kLongestRealSleep));
}

bool Host::has_strangers() const {
  const std::vector<os::ThreadId> all = os::all_threads();
  std::erase_if(leaving_, [&](os::ThreadId id) { return std::ranges::count(all, id) == 0; });
  std::unordered_set<os::ThreadId> known = leaving_;
  known.insert(watchdog_->thread());
  for (const Ref<HostThread>& thread : threads_) known.insert(thread->id);
  return std::ranges::any_of(all, [&](os::ThreadId id) { return !known.contains(id); });
}

bool Host::waits_for_outsider(HostThread& thread) {
  const Blocker& blocker = thread.blocker;
  if (thread.state != HostThread::State::kBlocked || blocker.kind > WaitKind::kFutex) return false;
  if (!thread.waits_for_outsider) {
    thread.waits_for_outsider =
        os::is_shared_memory(blocker.object) ||
        (can_be_held(blocker.kind) && waited_for(thread).empty() && has_strangers());
  }
  return *thread.waits_for_outsider;
}

bool Host::outsiders_can_act() {
  for (const Ref<HostThread>& thread : threads_) {
    const bool on_semaphore = thread->waits_for(WaitKind::kSemaphore);
    if (on_semaphore && (os::has_alarm() || os::has_children())) thread->expects_signal = true;
    if (thread->state == HostThread::State::kAside || thread->running() ||
        waits_for_outsider(*thread) ||
        (on_semaphore &&
         (thread->expects_signal || thread->blocker.available(thread->blocker.object)))) {
      return true;
    }
  }
  return has_strangers();
}

void Host::retry_outside_waits() {
  for (const Ref<HostThread>& thread : threads_) {
    if (!waits_for_outsider(*thread)) continue;
    listener_.lost_control(Lapse::kSharedWait);
    // Its timeout runs in wall time, which the wake-up must not start again.
    if (!turn_ && idle_since_ != WallClock::time_point()) {
      const std::chrono::nanoseconds waited = WallClock::now() - std::exchange(idle_since_, {});
      device_.scheduler.advance_to(std::min(
          next_deadline(), device_.scheduler.now() + static_cast<Nanoseconds>(waited.count())));
    }
    wake(*thread);
  }
}

}  // namespace mockdriver::core
