// Clocks and sleeps. Each clock starts where the real one stood when the engine took over, and from
// there shows virtual time. Clocks of processor time stay real.

#include <chrono>

#include "mockdriver/api/posix/operation.h"
#include "mockdriver/api/posix/takeover.h"

namespace mockdriver::api::posix {
namespace {

using core::Nanoseconds;

constexpr Nanoseconds kSecond = std::nano::den;
constexpr Nanoseconds kMillisecond = kSecond / 1000;
constexpr Nanoseconds kMicrosecond = kMillisecond / 1000;

/// What the two families of clocks showed at virtual time 0.
Nanoseconds calendar_start = 0;
Nanoseconds monotonic_start = 0;

/// Null for a clock that stays real.
const Nanoseconds* start_of(clockid_t clock) {
  switch (clock) {
    case CLOCK_REALTIME:
    case CLOCK_REALTIME_COARSE:
      return &calendar_start;
    case CLOCK_MONOTONIC:
    case CLOCK_MONOTONIC_RAW:
    case CLOCK_MONOTONIC_COARSE:
    case CLOCK_BOOTTIME:
      return &monotonic_start;
    default:
      return nullptr;
  }
}

timespec timespec_of(Nanoseconds time) {
  return {static_cast<time_t>(time / kSecond), static_cast<long>(time % kSecond)};
}

timespec read_clock(const Origin& origin, Nanoseconds start) {
  const Operation operation(origin);
  const Nanoseconds now = operation.host.read_clock();
  return timespec_of(start + operation.state.earlier_time + now);
}

int clock_gettime(clockid_t clock, timespec* time) {
  const Nanoseconds* const start = start_of(clock);
  if (!start) return real().clock_gettime(clock, time);
  *time = read_clock(MOCKDRIVER_ORIGIN, *start);
  return 0;
}

int gettimeofday(timeval* time, void* zone) {
  const int result = zone ? real().gettimeofday(time, zone) : 0;
  const timespec now = read_clock(MOCKDRIVER_ORIGIN, calendar_start);
  if (time) *time = {now.tv_sec, now.tv_nsec / static_cast<long>(kMicrosecond)};
  return result;
}

int timespec_get(timespec* time, int base) {
  if (base != TIME_UTC) return real().timespec_get(time, base);
  *time = read_clock(MOCKDRIVER_ORIGIN, calendar_start);
  return base;
}

time_t time(time_t* result) {
  const time_t now = read_clock(MOCKDRIVER_ORIGIN, calendar_start).tv_sec;
  if (result) *result = now;
  return now;
}

/// Until `deadline`, or if there is none for `length`. Returns what a signal left of it.
Nanoseconds sleep_in_turn(const Origin& origin, Nanoseconds length, Deadline deadline = {}) {
  pthread_testcancel();
  Nanoseconds left = 0;
  {
    const Operation operation(origin);
    const core::Engine& engine = operation.state.engine;
    const Nanoseconds end = deadline.time ? operation.virtual_time(deadline).value_or(0)
                                          : core::saturating_add(engine.now(), length);
    if (operation.has_passed(end)) operation.host.yield();
    // A sleep ends by itself, however long, and so is never part of a deadlock.
    while (!operation.has_passed(std::min(end, core::kForever - 1)) && left == 0) {
      if (operation.host.block({.deadline = std::min(end, core::kForever - 1)}) ==
          core::WakeReason::kSignal) {
        left = end - std::min(end, engine.now());
      }
    }
  }
  pthread_testcancel();
  return left;
}

/// Returns an errno.
int sleep_for(const Origin& origin, const timespec& time, timespec* remaining) {
  const std::optional<Nanoseconds> length = length_of(time);
  if (!length) return EINVAL;
  const Nanoseconds left = sleep_in_turn(origin, *length);
  if (left != 0 && remaining) *remaining = timespec_of(left);
  return left == 0 ? 0 : EINTR;
}

int nanosleep(const timespec* time, timespec* remaining) {
  return with_errno(time ? sleep_for(MOCKDRIVER_ORIGIN, *time, remaining) : EFAULT);
}

int clock_nanosleep(clockid_t clock, int flags, const timespec* time, timespec* remaining) {
  if (!start_of(clock) || !time || !length_of(*time)) {
    return real().clock_nanosleep(clock, flags, time, remaining);
  }
  if ((flags & TIMER_ABSTIME) == 0) return sleep_for(MOCKDRIVER_ORIGIN, *time, remaining);
  return sleep_in_turn(MOCKDRIVER_ORIGIN, 0, {time, clock}) == 0 ? 0 : EINTR;
}

int usleep(useconds_t length) {
  return with_errno(sleep_in_turn(MOCKDRIVER_ORIGIN, length * kMicrosecond) == 0 ? 0 : EINTR);
}

unsigned sleep(unsigned length) {
  const Nanoseconds left = sleep_in_turn(MOCKDRIVER_ORIGIN, length * kSecond);
  return static_cast<unsigned>((left + kSecond - 1) / kSecond);
}

/// A wait for files is a system call like any other. But with no files it is a sleep, and one that
/// times out must show on the clock, or a loop around it would never reach its deadline.
template <typename Wait>
int wait_for_files(const Origin& origin, bool has_files, std::optional<Nanoseconds> timeout,
                   const Wait& wait) {
  if (!timeout) return wait();
  if (!has_files) return with_errno(sleep_in_turn(origin, *timeout) == 0 ? 0 : EINTR);
  const Nanoseconds end = core::saturating_add(Operation(origin).state.engine.now(), *timeout);
  const int ready = wait();
  if (ready == 0) Operation(origin).host.waited_outside_until(end);
  return ready;
}

std::optional<Nanoseconds> milliseconds(int timeout) {
  if (timeout < 0) return std::nullopt;
  return static_cast<Nanoseconds>(timeout) * kMillisecond;
}

int poll(pollfd* files, nfds_t count, int timeout) {
  return wait_for_files(MOCKDRIVER_ORIGIN, count != 0, milliseconds(timeout),
                        [&] { return real().poll(files, count, timeout); });
}

int select(int count, fd_set* reads, fd_set* writes, fd_set* errors, timeval* timeout) {
  const std::optional<Nanoseconds> length =
      timeout ? length_of({timeout->tv_sec, timeout->tv_usec * static_cast<long>(kMicrosecond)})
              : std::nullopt;
  return wait_for_files(MOCKDRIVER_ORIGIN, count != 0, length,
                        [&] { return real().select(count, reads, writes, errors, timeout); });
}

int epoll_wait(int files, epoll_event* events, int count, int timeout) {
  return wait_for_files(MOCKDRIVER_ORIGIN, true, milliseconds(timeout),
                        [&] { return real().epoll_wait(files, events, count, timeout); });
}

Nanoseconds real_time(clockid_t clock) {
  timespec time{};
  real().clock_gettime(clock, &time);
  return length_of(time).value_or(0);
}

}  // namespace

std::optional<Nanoseconds> length_of(const timespec& time) {
  if (time.tv_sec < 0 || time.tv_nsec < 0 || time.tv_nsec >= std::nano::den) return std::nullopt;
  const auto seconds = static_cast<Nanoseconds>(time.tv_sec);
  if (seconds >= core::kForever / kSecond) return core::kForever;
  return seconds * kSecond + static_cast<Nanoseconds>(time.tv_nsec);
}

std::optional<Nanoseconds> Operation::virtual_time(Deadline deadline) const {
  if (!deadline.time) return core::kForever;
  const Nanoseconds* const start = start_of(deadline.clock);
  const std::optional<Nanoseconds> time =
      length_of({std::max<time_t>(deadline.time->tv_sec, 0), deadline.time->tv_nsec});
  if (!start || !time) return std::nullopt;
  // Such as time_point::max(), which means no deadline.
  constexpr Nanoseconds kBeyondAnyRun = Nanoseconds{9'000'000'000} * kSecond;
  return *time >= kBeyondAnyRun ? core::kForever
                                : *time - std::min(*time, *start + state.earlier_time);
}

Nanoseconds monotonic_origin() { return monotonic_start; }

void add_clocks(os::ThreadFunctions& hooks) {
  // Round numbers, so that a program which rounds its readings gets the same in every run.
  const Nanoseconds passed = takeover.state->earlier_time + takeover.state->engine.now();
  calendar_start = real_time(CLOCK_REALTIME) / kSecond * kSecond - passed;
  monotonic_start = (real_time(CLOCK_MONOTONIC) / kMillisecond + 1) * kMillisecond;
  hooks.clock_gettime = clock_gettime;
  hooks.gettimeofday = gettimeofday;
  hooks.timespec_get = timespec_get;
  hooks.time = time;
  hooks.nanosleep = nanosleep;
  hooks.clock_nanosleep = clock_nanosleep;
  hooks.usleep = usleep;
  hooks.sleep = sleep;
  hooks.poll = poll;
  hooks.select = select;
  hooks.epoll_wait = epoll_wait;
}

}  // namespace mockdriver::api::posix
