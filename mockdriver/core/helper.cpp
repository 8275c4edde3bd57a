#include "mockdriver/core/helper.h"

#include <algorithm>

#include "mockdriver/core/engine_state.h"
#include "mockdriver/core/held_lock.h"
#include "mockdriver/core/wait_graph.h"

namespace mockdriver::core {
namespace {

using namespace std::chrono_literals;

constexpr auto kLookInterval = 5ms;
constexpr std::uint32_t kLooksBeforeParking = 200;

// How long the host must have been away. A pending callback, or a host that needed help before,
// makes it likely that it waits for us; otherwise it may well be busy with work of its own.
constexpr auto kShortAbsence = 20ms;
constexpr auto kLongSpin = 500ms;
constexpr auto kLongSleep = 1s;

// When a callback counts as blocked.
constexpr auto kStallInterval = 2ms;
constexpr int kStallSamples = 3;
constexpr auto kStallSpin = 250ms;

thread_local bool in_callback_here = false;

}  // namespace

bool Helper::ensure_thread() {
  if (thread_ == os::ThreadId::kNone) thread_ = os::start_background_thread([this] { run(); });
  return thread_ != os::ThreadId::kNone;
}

void Helper::start_watching() {
  watching_ = true;
  quiet_looks_ = 0;
  if (ensure_thread()) work_.notify_one();
}

void Helper::stop() {
  stopping_ = true;
  work_.notify_one();
  HeldLock lock(engine_.mutex);
  done_.wait(lock, [&] { return thread_ == os::ThreadId::kNone; });
}

void Helper::run_callback() {
  const CallbackQueue::Item item = engine_.callbacks.pop();
  if (item.observes) engine_.history.observe(*item.observes);
  engine_.wake_sleepers();
  const bool outer = std::exchange(in_callback_here, true);
  {
    const Unlocked unlocked(engine_.mutex);
    item.callback();
  }
  in_callback_here = outer;
}

bool Helper::deliver(bool nested) {
  bool delivered = false;
  while (const CallbackQueue::Item* next = engine_.callbacks.front(engine_.scheduler.now())) {
    if (in_callback_here && !nested) break;
    if (in_callback_here || next->on_calling_thread || !ensure_thread()) {
      run_callback();
    } else if (!await_callbacks()) {
      break;
    }
    delivered = true;
  }
  return delivered;
}

bool Helper::await_callbacks() {
  asked_to_deliver_ = true;
  if (stalled_) return false;
  work_.notify_one();

  std::uint64_t watched = callbacks_run_;
  auto cpu_at_start = os::cpu_time(thread_);
  for (int samples = 0;;) {
    HeldLock lock(engine_.mutex);
    if (done_.wait_for(lock, kStallInterval, [&] { return !asked_to_deliver_ || stalled_; })) break;
    if (!in_callback_ || watched != callbacks_run_) {
      watched = callbacks_run_;
      cpu_at_start = os::cpu_time(thread_);
      samples = 0;
      continue;
    }
    {
      // Unlocked, so that a callback which only calls the driver is not seen waiting for us.
      const Unlocked unlocked(engine_.mutex);
      samples = os::is_asleep(thread_) ? samples + 1 : 0;
    }
    const bool spinning = os::cpu_time(thread_) - cpu_at_start > kStallSpin;
    stalled_ = in_callback_ && watched == callbacks_run_ && (samples >= kStallSamples || spinning);
  }
  return true;
}

void Helper::run() {
  std::unique_lock lock(engine_.mutex);
  while (!stopping_) {
    if (asked_to_deliver_) {
      const CallbackQueue::Item* next = engine_.callbacks.front(engine_.scheduler.now());
      if (next && (!next->on_calling_thread || absence_.batch != 0 || stalled_)) {
        in_callback_ = true;
        run_callback();
        in_callback_ = false;
        ++callbacks_run_;
        continue;
      }
      asked_to_deliver_ = stalled_ = false;
      engine_.wake_sleepers();
      done_.notify_all();
    } else if (!watching_) {
      work_.wait(lock);
    } else if (work_.wait_for(lock, kLookInterval) == std::cv_status::timeout) {
      look_at_host();
    }
  }
  thread_ = os::ThreadId::kNone;
  done_.notify_all();
}

std::chrono::nanoseconds Helper::host_cpu_time() const {
  return os::cpu_time() - os::cpu_time(thread_);
}

bool Helper::host_needs_help() {
  if (absence_.batch != 0) return true;
  const auto threads = os::other_threads(thread_);
  if (std::all_of(threads.begin(), threads.end(), os::is_asleep)) absence_.asleep += kLookInterval;
  const auto spun = host_cpu_time() - absence_.cpu_at_start;
  if (has_helped_ || !engine_.graph.watched().empty() || !engine_.callbacks.empty()) {
    return spun + absence_.asleep >= kShortAbsence;
  }
  return spun >= kLongSpin || absence_.asleep >= kLongSleep;
}

void Helper::look_at_host() {
  if (!engine_.graph.oldest_pending() && engine_.callbacks.empty()) {
    watching_ = ++quiet_looks_ < kLooksBeforeParking;
    return;
  }
  quiet_looks_ = 0;
  if (absence_.calls != engine_.calls || engine_.sleepers->timing_out != 0) {
    absence_ = {.calls = engine_.calls, .cpu_at_start = host_cpu_time()};
    return;
  }
  if (engine_.scheduler.timing() == Timing::kManual || absence_.reported || !host_needs_help()) {
    return;
  }

  // Ever more steps at a time, so that a long chain does not take a look for each command.
  constexpr std::uint32_t kLargestBatch = 1U << 16U;
  absence_.batch = std::clamp(absence_.batch * 2, 1U, kLargestBatch);
  std::uint32_t steps = 0;
  while (steps < absence_.batch && !asked_to_deliver_ &&
         (engine_.step_towards_callback(kForever) || engine_.step_any(kForever))) {
    ++steps;
    has_helped_ = true;
    engine_.listener.helper_stepped();
    asked_to_deliver_ = engine_.callbacks.front(engine_.scheduler.now()) != nullptr;
  }
  engine_.wake_sleepers();
  if (steps != 0 || engine_.sleepers->count != 0) return;

  absence_.reported = true;
  const std::vector<CommandRef> pending = engine_.graph.pending();
  engine_.post_wait_graph(
      WaitGraph(engine_.graph, Goal(pending), engine_.scheduler.timing()).describe(nullptr));
}

}  // namespace mockdriver::core
