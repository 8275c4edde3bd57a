#include "mockdriver/core/host/dispatcher.h"

#include <chrono>
#include <utility>

#include "mockdriver/core/invariant.h"

namespace mockdriver::core {
namespace {

// When a callback counts as blocked, under `free`.
constexpr std::chrono::milliseconds kStallInterval{2};
constexpr int kStallSamples = 3;
constexpr std::chrono::milliseconds kStallSpin{250};

}  // namespace

bool Dispatcher::ensure_thread() {
  if (thread_) return true;
  HostThread& thread = host_.spawn();
  thread.runs_callbacks = true;
  thread.id = os::start_background_thread([this, &thread] {
    host_.enter_as(thread);
    run();
    host_.leave_for_good();
  });
  if (thread.id == os::ThreadId::kNone) {
    host_.discard(thread);
    return false;
  }
  thread_ = &thread;
  return true;
}

void Dispatcher::stop() {
  stopping_ = true;
  while (thread_) {
    ask();
    host_.block({.kind = WaitKind::kDelivery, .object = address_of(this)});
  }
}

void Dispatcher::run_next() {
  const CallbackQueue::Item item = device_.callbacks.pop();
  device_.history.learn_from_driver();
  if (item.observes) device_.history.observe(*item.observes);
  host_.announce_changes();
  HostThread& self = host_.current();
  const bool outer = std::exchange(self.in_callback, true);
  host_.leave();
  item.callback();
  invariant(host_.enter(), "a callback returns from outside the engine");
  self.in_callback = outer;
}

void Dispatcher::run() {
  while (!stopping_) {
    const CallbackQueue::Item* next = asked_ ? next_due() : nullptr;
    if (next && (!next->on_calling_thread || takes_all_ || stalled_)) {
      run_next();
      ++delivered_;
      if (next_due()) host_.point_within_call();
      continue;
    }
    asked_ = takes_all_ = stalled_ = false;
    host_.announce_changes();
    host_.wake(address_of(this));
    const Ref<HostThread> asker = std::exchange(asker_, nullptr);
    host_.block({.kind = WaitKind::kCallback, .object = address_of(&asked_)}, asker.get());
  }
  thread_ = nullptr;
  host_.wake(address_of(this));
}

void Dispatcher::ask() {
  asked_ = true;
  if (thread_->waits_for(WaitKind::kCallback) || thread_->waits_for(WaitKind::kDevice)) {
    host_.wake(*thread_);
  }
}

bool Dispatcher::start_due() {
  if (device_.callbacks.empty() || !next_due() || !ensure_thread()) return false;
  takes_all_ = true;
  ask();
  return true;
}

bool Dispatcher::deliver_due(bool nested) {
  bool delivered = false;
  while (const CallbackQueue::Item* next = next_due()) {
    const bool in_callback = host_.current().in_callback;
    if (in_callback && !nested) break;
    if (in_callback || next->on_calling_thread || !ensure_thread()) {
      run_next();
    } else if (!hand_over()) {
      break;
    }
    delivered = true;
  }
  return delivered;
}

bool Dispatcher::hand_over() {
  const bool busy = host_.takes_turns() ? asked_ : stalled_;
  ask();
  if (busy) return false;
  if (!host_.takes_turns()) return wait_until_done();
  asker_ = &host_.current();
  host_.point_within_call(thread_);
  return true;
}

bool Dispatcher::wait_until_done() {
  const os::ThreadId id = thread_->id;
  std::uint64_t watched = delivered_;
  auto cpu_at_start = os::cpu_time(id);
  for (int samples = 0; asked_ && !stalled_;) {
    if (host_.block({.kind = WaitKind::kDelivery,
                     .object = address_of(this),
                     .wall_limit = kStallInterval}) != WakeReason::kTimedOut ||
        !thread_) {
      continue;
    }
    if (!thread_->in_callback || watched != delivered_) {
      watched = delivered_;
      cpu_at_start = os::cpu_time(id);
      samples = 0;
      continue;
    }
    // Outside, so that a callback which only calls the driver is not seen waiting for us.
    host_.wait_outside([&] { samples = os::is_asleep(id) ? samples + 1 : 0; });
    const bool spinning = os::cpu_time(id) - cpu_at_start > kStallSpin;
    if (thread_ && thread_->in_callback && watched == delivered_ &&
        (samples >= kStallSamples || spinning) && !std::exchange(stalled_, true)) {
      listener_.lost_control(Lapse::kStalledCallback);
    }
  }
  return true;
}

}  // namespace mockdriver::core
