// Blocking, waking and handing the turn on.

#include <algorithm>
#include <utility>

#include "mockdriver/core/host/dispatcher.h"
#include "mockdriver/core/host/host.h"
#include "mockdriver/core/host/this_thread.h"
#include "mockdriver/core/host/watchdog.h"
#include "mockdriver/core/invariant.h"

namespace mockdriver::core {
namespace {

/// Every so many points a thread yields, so that a loop which only locks and looks lets others run.
/// A prime, so that it does not always fall on the same point of such a loop.
constexpr std::uint64_t kTimeSlice = 9973;
constexpr Nanoseconds kSliceLength = 1'000'000;
constexpr std::uint64_t kSliceInLinker = 16 * kTimeSlice;
/// A device wait that is over this soon is not worth two switches.
constexpr Nanoseconds kShortWait = 100'000;

SwitchReason reason_to_stop_for(const HostThread* preferred) {
  return preferred && preferred->state == HostThread::State::kRunnable ? SwitchReason::kYielded
                                                                       : SwitchReason::kPreempted;
}

bool ends_at_signal(WaitKind kind) {
  return kind == WaitKind::kClock || kind == WaitKind::kSemaphore || kind == WaitKind::kFutex;
}

}  // namespace

void Host::reach_point(std::uint32_t site, HostThread* preferred) {
  HostThread& self = *current_;
  self.waits = 0;
  ++self.points;
  if (self.points % kTimeSlice == 0 && (runnable_.empty() || self.points % kSliceInLinker == 0 ||
                                        !listener_.in_dynamic_linker(self))) {
    // It may be waiting for a sleeper.
    pass_idle_time(deadlines_.empty() ? 0 : kSliceLength);
    return choose(SwitchReason::kYielded, site, nullptr);
  }
  if (next_deadline() <= device_.scheduler.now()) fire_deadlines();
  if (runnable_.empty()) return;
  if (preferred) return choose(reason_to_stop_for(preferred), site, preferred);
  // As choose() would, but this is where nearly all of a run's points end.
  HostThread& next = device_.scheduler.thread_order().next(
      {self, SwitchReason::kPreempted, site, runnable_, self});
  if (&next != &self) switch_to(next, SwitchReason::kPreempted, self);
}

void Host::point_after_call(std::uint32_t site) {
  if (!std::exchange(current_->wants_to_yield, false)) return reach_point(site, nullptr);
  ++current_->points;
  current_->waits = 0;
  pass_idle_time();
  choose(SwitchReason::kYielded, site, nullptr);
}

void Host::point_within_call(HostThread* preferred) {
  if (!current_->takes_turns) return;
  fire_deadlines();
  choose_in_wait(reason_to_stop_for(preferred), preferred);
}

void Host::choose_in_wait(SwitchReason reason, HostThread* preferred) {
  if (++current_->waits == 0) ++current_->points;
  choose(reason, 0, preferred);
}

void Host::choose(SwitchReason reason, std::uint32_t site, HostThread* preferred) {
  HostThread& self = *current_;
  invariant(turn_ == &self, "only the thread with the turn hands it on");
  if (!self.running()) {
    turn_ = nullptr;
    find_runnable();
  }
  if (runnable_.empty()) {
    if (self.state != HostThread::State::kEnded) park(self);
    return;
  }
  HostThread* plain = reason == SwitchReason::kPreempted ? &self : runnable_.front();
  if (preferred && preferred->state == HostThread::State::kRunnable) plain = preferred;
  const bool has_choice = self.running() || runnable_.size() > 1;
  switch_to(has_choice
                ? device_.scheduler.thread_order().next({self, reason, site, runnable_, *plain})
                : *plain,
            reason, *plain);
}

void Host::switch_to(HostThread& next, SwitchReason reason, const HostThread& plain) {
  HostThread& self = *current_;
  const bool stays = &next == &self;
  // Its lock is one that we cannot see, so the next thread to need it would hang on to the turn.
  if (reason == SwitchReason::kPreempted && !stays && listener_.in_dynamic_linker(self)) return;
  if (!stays || &next != &plain) listener_.switched(self, next, reason, &next != &plain);
  if (!stays && self.running()) make_runnable(self);
  if (!next.running()) give_turn(next);
  if (self.state != HostThread::State::kEnded) park(self);
}

void Host::make_runnable(HostThread& thread) {
  thread.state = HostThread::State::kRunnable;
  runnable_.push_back(&thread);
}

void Host::give_turn(HostThread& next) {
  invariant(next.state == HostThread::State::kRunnable, "the turn goes to a thread that can run");
  runnable_.erase(std::ranges::find(runnable_, &next));
  turn_ = &next;
  idle_since_ = {};
  unpark(next);
}

void Host::offer_turn() {
  invariant(!turn_, "one thread has the turn at most");
  find_runnable();
  if (!runnable_.empty()) give_turn(*runnable_.front());
}

void Host::set_aside() {
  HostThread& thread = *std::exchange(turn_, nullptr);
  thread.state = HostThread::State::kAside;
  listener_.lost_control(Lapse::kSetAside);
  offer_turn();
  if (turn_) listener_.switched(thread, *turn_, SwitchReason::kSetAside, false);
}

void Host::unpark(HostThread& thread) {
  thread.state = HostThread::State::kRunning;
  thread.parker.expire_tickets();
  if (&thread == current_) return;
  const os::Parker* now = &thread.parker;
  if (current_) std::swap(now, to_wake_);
  if (now) os::Parker::wake(now);
}

void Host::rejoin(HostThread& thread) {
  // Only a signal handler gets here from a blocked thread.
  if (thread.state == HostThread::State::kBlocked) wake(thread, WakeReason::kSignal);
  park(thread);
}

void Host::park(HostThread& thread) {
  ThisThread& here = *current_here_;
  const bool limited = thread.state == HostThread::State::kBlocked && thread.blocker.wall_limit;
  const auto end =
      limited ? WallClock::now() + *thread.blocker.wall_limit : WallClock::time_point();
  while (!thread.running()) {
    if (thread.state == HostThread::State::kAside) make_runnable(thread);
    if (thread.state == HostThread::State::kRunnable && !turn_) offer_turn();
    if (thread.running()) break;

    const os::Parker::Ticket ticket = thread.parker.ticket();
    thread.excused = true;
    leave();
    const bool undisturbed =
        thread.parker.sleep(ticket, limited ? std::optional(end - WallClock::now()) : std::nullopt);
    *here.inside = true;
    mutex_.lock();
    current_here_ = &here;
    set_current(&thread);

    if (thread.state != HostThread::State::kBlocked) continue;
    if (!undisturbed && ends_at_signal(thread.blocker.kind)) {
      wake(thread, WakeReason::kSignal);
    } else if (limited && WallClock::now() >= end) {
      wake(thread, WakeReason::kTimedOut);
    }
  }
  thread.excused = false;
  if (just_ended_ != os::ThreadId::kNone && thread.takes_turns) {
    os::let_finish(std::exchange(just_ended_, {}));
  }
}

WakeReason Host::block(const Blocker& blocker, HostThread* preferred) {
  HostThread& self = *current_;
  invariant(self.running(), "a thread blocks while it runs");
  const bool again = self.blocked_at_point == self.points && self.last_object == ~blocker.object;
  self.blocks_in_a_row = again ? self.blocks_in_a_row + 1 : 1;
  if (std::exchange(self.last_object, ~blocker.object) != ~blocker.object)
    self.waits_for_outsider.reset();
  self.state = HostThread::State::kBlocked;
  self.blocker = blocker;
  self.expects_signal = false;
  self.blocked_at_point = self.points;
  self.blocked_at = self.activity && turns_ ? self.activity->stack() : ledger::StackId::kNone;
  waiters_[blocker.object].push_back(&self);
  lock_waits_ += can_be_held(blocker.kind) ? 1U : 0U;
  restless_waits_ += blocker.restless ? 1 : 0;
  if (blocker.deadline != kForever) deadlines_.emplace(blocker.deadline, self.number, &self);

  if (self.takes_turns) {
    check_for_cycle(self);
    choose_in_wait(SwitchReason::kBlocked, preferred);
  } else {
    park(self);
  }
  self.blocker = {};
  return self.wake_reason;
}

void Host::wake(HostThread& thread, WakeReason reason) {
  if (thread.state != HostThread::State::kBlocked) return;
  const auto queue = waiters_.find(thread.blocker.object);
  queue->second.erase(std::ranges::find(queue->second, &thread));
  if (queue->second.empty()) waiters_.erase(queue);
  lock_waits_ -= can_be_held(thread.blocker.kind) ? 1U : 0U;
  restless_waits_ -= thread.blocker.restless ? 1 : 0;
  deadlines_.erase({thread.blocker.deadline, thread.number, &thread});
  thread.wake_reason = reason;
  if (thread.takes_turns) {
    make_runnable(thread);
  } else {
    unpark(thread);
  }
}

std::span<HostThread* const> Host::waiting_for(Address object) const {
  if (waiters_.empty()) return {};
  const auto found = waiters_.find(object);
  return found == waiters_.end() ? std::span<HostThread* const>() : found->second;
}

std::size_t Host::wake(Address object, std::size_t count) {
  std::size_t woken = 0;
  for (; woken < count && !waiting_for(object).empty(); ++woken) wake(*waiting_for(object).front());
  return woken;
}

void Host::wake_device_waits() {
  const Graph& graph = device_.graph;
  const bool awaited =
      std::exchange(announced_awaited_changes_, graph.awaited_changes()) != graph.awaited_changes();
  if (awaited || restless_waits_ != 0) {
    wake(kDeviceChannel);
  } else if (!turns_ && (!graph.watched().empty() || !device_.callbacks.empty())) {
    // A callback may be what ends a wait, and one thread is enough to bring it about.
    wake(kDeviceChannel, 1);
  }
  if (wait_graph_posted_ && waiting_for(kDeviceChannel).empty()) post_wait_graph({});
}

Nanoseconds Host::horizon_in_turns() const {
  return std::min(next_deadline(), runnable_.empty()
                                       ? kForever
                                       : saturating_add(device_.scheduler.now(), kShortWait));
}

void Host::wait_outside(const std::function<void()>& wait) {
  HostThread& self = *current_;
  self.excused = true;
  leave();
  wait();
  invariant(enter(), "a thread that has left is outside");
  self.excused = false;
}

}  // namespace mockdriver::core
