// How threads enter and leave the engine, begin and end.

#include "mockdriver/core/host/host.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <utility>

#include "mockdriver/core/host/dispatcher.h"
#include "mockdriver/core/host/this_thread.h"
#include "mockdriver/core/host/watchdog.h"
#include "mockdriver/core/invariant.h"
#include "mockdriver/os/turns_link.h"

namespace mockdriver::core {
namespace {

std::atomic<std::uint64_t> hosts_made = 0;

}  // namespace

thread_local constinit Host::ThisThread Host::this_thread_{};

Host::ThisThread& Host::this_thread() {
  ThisThread& here = this_thread_;
  if (!here.inside) [[unlikely]] {
    const os::TurnsLink* const link = os::turns_link();
    here.inside = link ? link->bypass() : &here.own_flag;
  }
  return here;
}

Host::Host(Device device, Listener& listener)
    : device_(device),
      listener_(listener),
      serial_(++hosts_made),
      dispatcher_(std::make_unique<Dispatcher>(*this, device, listener)),
      watchdog_(std::make_unique<Watchdog>(*this, device, listener)) {}

Host::~Host() = default;

void Host::set_current(HostThread* thread) {
  current_ = thread;
  if (turns_) device_.history.set_observer(thread);
}

bool Host::enter() {
  ThisThread& here = this_thread_;
  if (here.host_serial != serial_ || *here.inside) [[unlikely]] {
    return enter_slowly(this_thread());
  }
  *here.inside = true;
  mutex_.lock();
  current_here_ = &here;
  set_current(here.thread);
  if (!current_->running()) [[unlikely]] {
    rejoin(*current_);
  }
  return true;
}

bool Host::enter_slowly(ThisThread& here) {
  if (std::exchange(*here.inside, true)) return false;
  mutex_.lock();
  register_thread(here);
  current_here_ = &here;
  set_current(here.thread);
  rejoin(*current_);
  return true;
}

bool Host::is_inside() { return this_thread_.inside && *this_thread_.inside; }

void Host::leave() {
  if (listener_.watches_memory) [[unlikely]] {
    listener_.leaving();
  }
  bool* const inside = current_here_->inside;
  const os::Parker* const to_wake = std::exchange(to_wake_, nullptr);
  current_ = nullptr;
  ++visits_;
  mutex_.unlock();
  *inside = false;
  if (to_wake) os::Parker::wake(to_wake);
}

void Host::enter_as(HostThread& thread) {
  key_.set(&thread);
  invariant(enter(), "a new thread starts outside the engine");
  thread.excused = false;
}

std::unique_lock<std::mutex> Host::lock_for_watchdog() {
  *this_thread().inside = true;
  std::unique_lock lock(mutex_);
  set_current(nullptr);
  return lock;
}

HostThread& Host::add_thread() {
  HostThread& thread = *threads_.emplace_back(make<HostThread>());
  thread.number = ThreadNumber{++numbered_};
  thread.takes_turns = turns_;
  if (turns_ && numbered_ > 1) {
    device_.history.expect_other_observers();
    watchdog_->watch();
  }
  return thread;
}

void Host::register_thread(ThisThread& here) {
  auto* thread = static_cast<HostThread*>(key_.get());
  if (!thread) {
    thread = &add_thread();
    key_.set(thread);
    thread->takes_turns = turns_ && !here.ended;
    if (thread->takes_turns) {
      // Nothing says when it would come, or what it had been told before.
      thread->state = HostThread::State::kAside;
      for (const Ref<HostThread>& other : threads_) thread->knows.join(other->knows);
      listener_.lost_control(Lapse::kUnseenThread);
    }
  }
  thread->id = os::own_thread();
  here.host_serial = serial_;
  here.host = this;
  here.thread = thread;
}

void Host::start_turns() {
  if (std::exchange(turns_, true)) return;
  for (const Ref<HostThread>& thread : threads_) {
    thread->takes_turns = true;
    if (thread.get() != current_ && thread->running()) thread->state = HostThread::State::kAside;
  }
  turn_ = current_;
  set_current(current_);
}

HostThread& Host::spawn() {
  listener_.before_choice();
  HostThread& thread = add_thread();
  if (current_) thread.knows = current_->knows;
  thread.excused = true;
  if (turns_) make_runnable(thread);
  note_progress();
  return thread;
}

void Host::discard(HostThread& thread) {
  std::erase(runnable_, &thread);
  remove(thread);
}

void Host::remove(HostThread& thread) {
  thread.state = HostThread::State::kEnded;
  if (thread.holds.empty()) threads_.remove(&thread);
}

void Host::at_thread_end(void* key_value) {
  ThisThread& here = this_thread();
  if (here.thread != key_value) return;
  Host& host = *here.host;
  if (++here.end_rounds < os::ThreadKey::kRounds) return host.key_.set(key_value);
  if (host.enter()) host.leave_for_good();
}

void Host::leave_for_good() {
  ThisThread& here = *current_here_;
  key_.set(nullptr);
  const bool own = current_->runs_callbacks;
  end_current();
  const bool last = turns_ && !own &&
                    std::ranges::all_of(threads_,
                                        [](const auto& thread) {
                                          return thread->state == HostThread::State::kEnded ||
                                                 thread->waits_for(WaitKind::kCallback);
                                        }) &&
                    !has_strangers();
  leave();
  // The C library's last calls on this thread go straight through.
  *here.inside = true;
  here = {.inside = &here.own_flag, .ended = true};
  // The C library would, but it counts the driver's threads.
  if (last) std::exit(0);  // NOLINT(concurrency-mt-unsafe)
}

void Host::end_current() {
  const Ref<HostThread> thread = current_;
  remove(*thread);
  if (turns_) leaving_.insert(just_ended_ = thread->id);
  wake(address_of(thread.get()));
  if (thread->takes_turns) choose_in_wait(SwitchReason::kEnded, nullptr);
  set_current(nullptr);
}

void Host::restart() {
  numbered_ = 0;
  const auto deadlines = std::exchange(deadlines_, {});
  for (const Ref<HostThread>& thread : threads_) {
    thread->number = ThreadNumber{++numbered_};
    thread->points = thread->waits = 0;
    thread->fresh_polls = {};
    thread->knows = {};
  }
  // The clock is about to start again from 0.
  for (const auto& [deadline, number, thread] : deadlines) {
    thread->blocker.deadline -= std::min(deadline, device_.scheduler.now());
    deadlines_.emplace(thread->blocker.deadline, thread->number, thread);
  }
  if (turns_ && numbered_ > 1) device_.history.expect_other_observers();
  published_.clear();
  spun_ = 0;
}

void Host::forget_other_threads() {
  for (const Ref<HostThread>& thread : threads_) {
    if (thread.get() != current_) thread->state = HostThread::State::kEnded;
  }
  // The locks that they held stay locked.
  threads_.remove_if([&](const Ref<HostThread>& thread) {
    return thread.get() != current_ && thread->holds.empty();
  });
  runnable_.clear();
  waiters_.clear();
  deadlines_.clear();
  leaving_.clear();
  just_ended_ = os::ThreadId::kNone;
  restless_waits_ = lock_waits_ = 0;
  forked_ = true;
  current_->id = os::own_thread();
  inherited_.emplace_back(
      std::exchange(dispatcher_, std::make_unique<Dispatcher>(*this, device_, listener_)));
  inherited_.emplace_back(
      std::exchange(watchdog_, std::make_unique<Watchdog>(*this, device_, listener_)));
}

void Host::stop() {
  dispatcher_->stop();
  watchdog_->stop();
}

void Host::acquired(HostThread::Hold hold) {
  current_->holds.push_back(hold);
  learn(hold.object);
}

HostThread* Host::released(Address object) {
  const auto drop_from = [&](HostThread& thread) {
    const auto found = std::find_if(thread.holds.rbegin(), thread.holds.rend(),
                                    [&](const auto& hold) { return hold.object == object; });
    if (found == thread.holds.rend()) return false;
    // Left in the spare capacity, the address would hide a leak of what contains the lock.
    std::rotate(thread.holds.rbegin(), found, std::next(found));
    thread.holds.back() = {};
    thread.holds.pop_back();
    return true;
  };
  // Programs do unlock what another thread locked.
  if (!drop_from(*current_)) {
    for (const Ref<HostThread>& other : threads_) {
      if (drop_from(*other)) break;
    }
  }
  publish(object);
  if (lock_waits_ == 0) return nullptr;
  const std::span<HostThread* const> waiters = waiting_for(object);
  if (waiters.empty()) return nullptr;
  HostThread* const unluckiest =
      *std::ranges::max_element(waiters, {}, &HostThread::blocks_in_a_row);
  wake(object);
  return unluckiest->blocks_in_a_row > 1 ? unluckiest : nullptr;
}

}  // namespace mockdriver::core
