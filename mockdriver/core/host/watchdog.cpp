#include "mockdriver/core/host/watchdog.h"

#include <algorithm>
#include <optional>
#include <thread>
#include <vector>

#include "mockdriver/core/host/dispatcher.h"
#include "mockdriver/core/wait_graph.h"

namespace mockdriver::core {
namespace {

using namespace std::chrono_literals;

constexpr auto kLookInterval = 5ms;
constexpr std::uint32_t kLooksBeforeParking = 200;
/// The costlier checks are made only at every so many looks.
constexpr std::uint64_t kLooksPerSurvey = 4;

// How long the host must have been away for the device to move on.
constexpr auto kShortAbsence = 20ms;
constexpr auto kLongSpin = 500ms;
constexpr auto kLongSleep = 1s;

// How long a thread may keep the turn with no call. It may only be computing, and taking the turn
// costs the run its repeatability; once that is lost, there is nothing to be patient for.
constexpr auto kFirstSpin = 250ms;
constexpr auto kLaterSpin = 2ms;
constexpr int kFirstLooksAsleep = 6;
constexpr int kLaterLooksAsleep = 1;
constexpr auto kImpatientInterval = 500us;

}  // namespace

void Watchdog::start_watching() {
  watching_ = true;
  if (thread_ == os::ThreadId::kNone) thread_ = os::start_background_thread([this] { run(); });
  parker_.expire_tickets();
  os::Parker::wake(&parker_);
}

void Watchdog::stop() {
  stopping_ = true;
  while (thread_ != os::ThreadId::kNone) {
    parker_.expire_tickets();
    os::Parker::wake(&parker_);
    host_.wait_outside([] { std::this_thread::yield(); });
  }
}

Watchdog::Duration Watchdog::interval() const {
  const bool nobody_runs = host_.takes_turns() && !host_.turn();
  return has_set_aside_ || nobody_runs ? Duration(kImpatientInterval) : kLookInterval;
}

bool Watchdog::has_work() const {
  return host_.takes_turns() || device_.graph.oldest_pending() || !device_.callbacks.empty() ||
         !host_.waiting_for(Host::kDeviceChannel).empty();
}

void Watchdog::run() {
  Lock lock = host_.lock_for_watchdog();
  for (std::uint32_t quiet_looks = 0; !stopping_;) {
    const os::Parker::Ticket ticket = parker_.ticket();
    const auto limit = watching_ ? std::optional(interval()) : std::nullopt;
    lock.unlock();
    parker_.sleep(ticket, limit);
    lock = host_.lock_for_watchdog();
    if (stopping_ || ticket != parker_.ticket()) continue;

    quiet_looks = has_work() ? 0 : quiet_looks + 1;
    watching_ = quiet_looks < kLooksBeforeParking;
    if (++looks_ % kLooksPerSurvey == 0) look_at_waits();
    if (device_.graph.has_shared_signals() && device_.graph.oldest_pending() &&
        device_.stepper.serve_other_processes()) {
      host_.announce_changes();
    }
    look_at_device(lock);
    if (listener_.watches_memory) listener_.leaving();
    if (host_.takes_turns()) look_at_turn(lock);
  }
  thread_ = os::ThreadId::kNone;
}

bool Watchdog::all_asleep(Lock& lock, bool even_aside) {
  std::vector<os::ThreadId> ignored = {thread_};
  for (const Ref<HostThread>& thread : host_.threads()) {
    if (thread->state == HostThread::State::kBlocked ||
        (thread->state == HostThread::State::kAside && !even_aside)) {
      ignored.push_back(thread->id);
    }
  }
  // Unlocked, so that a thread which waits for the lock is not taken to be asleep.
  lock.unlock();
  const bool asleep = std::ranges::all_of(os::all_threads(), [&](os::ThreadId id) {
    return std::ranges::count(ignored, id) != 0 || os::is_asleep(id) || !os::is_alive(id);
  });
  lock = host_.lock_for_watchdog();
  return asleep;
}

void Watchdog::look_at_turn(Lock& lock) {
  const HostThread* const holder = host_.turn();
  if (!holder) return host_.offer_turn();
  if (holder->excused || !host_.others_wait_for_turn()) {
    stall_ = {};
    return;
  }
  const os::ThreadId id = holder->id;
  if (stall_.visits != host_.visits()) {
    stall_ = {.visits = host_.visits(), .cpu_at_start = os::cpu_time(id)};
    return;
  }
  // A thread that is starting or ending may hold one of the C library's locks, for as long as the
  // machine is busy. One that sleeps on that is not stuck.
  const bool patient = !has_set_aside_;
  const bool asleep = patient ? all_asleep(lock, false) : os::is_asleep(id);
  if (stall_.visits != host_.visits() || host_.turn() != holder) return;
  stall_.looks_asleep += asleep ? 1 : 0;
  if (stall_.looks_asleep >= (patient ? kFirstLooksAsleep : kLaterLooksAsleep) ||
      os::cpu_time(id) - stall_.cpu_at_start >= (patient ? kFirstSpin : kLaterSpin)) {
    has_set_aside_ = true;
    stall_ = {};
    host_.set_aside();
  }
}

void Watchdog::look_at_waits() {
  if (host_.takes_turns()) return host_.retry_outside_waits();
  const std::span<HostThread* const> waits = host_.waiting_for(Host::kDeviceChannel);
  if (waits.empty()) return;
  // One with a timeout may yet help the others, so it goes first.
  const auto bounded = std::ranges::find_if(
      waits, [](const HostThread* thread) { return thread->blocker.wall_limit.has_value(); });
  HostThread& candidate = bounded != waits.end() ? **bounded : *waits.back();
  if (host_.others_are_stuck(candidate)) host_.wake(candidate);
}

Watchdog::Duration Watchdog::host_cpu_time() const {
  return os::cpu_time() - os::cpu_time(thread_);
}

bool Watchdog::host_needs_help(Lock& lock) {
  const bool away = absence_.visits == host_.visits();
  if (!away) absence_ = {.visits = host_.visits(), .cpu_at_start = host_cpu_time()};
  if (absence_.batch != 0) return true;

  // Under `free`, a loop of calls and sleeps is never away for long, and may be waiting as well.
  const Command* const oldest = device_.graph.oldest_pending();
  if (!oldest || std::exchange(starved_command_, oldest->id()) != oldest->id()) {
    starved_for_ = {};
    if (!away) return false;
  }
  if (!away && host_.takes_turns()) return false;
  const Duration slept = all_asleep(lock, true) ? interval() : 0ns;
  starved_for_ += slept;
  if (!away || absence_.visits != host_.visits()) return starved_for_ >= kLongSleep;

  absence_.asleep += slept;
  const Duration spun = host_cpu_time() - absence_.cpu_at_start;
  const Duration patience = host_.takes_turns() && !has_set_aside_ ? kFirstSpin : kShortAbsence;
  if (device_.stepper.host_likely_waits() || device_.graph.has_suspended()) {
    return spun >= patience || absence_.asleep >= kShortAbsence ||
           (!host_.takes_turns() && spun + absence_.asleep >= kShortAbsence);
  }
  return spun >= kLongSpin || starved_for_ >= kLongSleep;
}

void Watchdog::look_at_device(Lock& lock) {
  const auto is_excused = [&] {
    if (host_.takes_turns()) return !host_.turn() || host_.turn()->excused;
    return !host_.waiting_for(Host::kClockChannel).empty();
  };
  if ((!device_.graph.oldest_pending() && device_.callbacks.empty()) || is_excused() ||
      device_.scheduler.timing().by_hand) {
    absence_ = {};
    return;
  }
  if ((absence_.reported && absence_.visits == host_.visits()) || !host_needs_help(lock) ||
      is_excused()) {
    return;
  }

  // Ever more steps at a time, so that a long chain does not take a look for each command.
  constexpr std::uint32_t kLargestBatch = 1U << 16U;
  absence_.batch = std::clamp(absence_.batch * 2, 1U, kLargestBatch);
  std::uint32_t steps = 0;
  for (; steps < absence_.batch && !host_.dispatcher().start_due() &&
         (device_.stepper.help(kForever) || device_.stepper.run_suspended());
       ++steps) {
    listener_.lost_control(Lapse::kDeviceStep);
  }
  if (steps == 0 && device_.graph.has_suspended()) listener_.lost_control(Lapse::kDeviceStep);
  host_.dispatcher().start_due();
  host_.announce_changes();
  if (steps != 0 || !host_.waiting_for(Host::kDeviceChannel).empty() ||
      device_.graph.has_suspended()) {
    return;
  }
  absence_.reported = true;
  const std::vector<CommandRef> pending = device_.graph.pending();
  host_.post_wait_graph(WaitGraph(device_.graph, Goal(pending)).describe(nullptr));
}

}  // namespace mockdriver::core
