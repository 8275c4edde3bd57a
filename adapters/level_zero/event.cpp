#include "adapters/level_zero/event.h"

#include "adapters/level_zero/stream.h"

namespace mockdriver::adapters::level_zero {

Event::Event(Context& context, const std::shared_ptr<Stream>& stream, bool profiled)
    : adapters::Event(context.shared_from_this(), profiled),
      stream_(stream),
      lease_(std::in_place, context, profiled ? EventUse::kProfilingQueue : EventUse::kQueue),
      queued_ticks_(profiled ? context.ze_device().read_ticks() : 0) {}

Event::Event(Context& context, EventHandle foreign)
    : adapters::Event(context.shared_from_this(), /*profiled=*/false),
      foreign_(std::move(foreign)),
      state_(State::kSubmitted) {}

NativeHandle Event::native_handle() {
  flush();
  return native_handle_of(native());
}

bool Event::belongs_to(const Stream& stream) const { return stream_.lock().get() == &stream; }

bool Event::is_complete() {
  flush();
  return poll();
}

void Event::wait() {
  flush();
  synchronize();
  if (const auto stream = stream_.lock()) stream->retire();
}

bool Event::poll() {
  throw_if_abandoned();
  if (state_ == State::kSubmitted && ZE_READY(zeEventQueryStatus, native())) mark_complete();
  return was_seen_complete();
}

void Event::flush() {
  if (state_ == State::kBatched) {
    if (const auto stream = stream_.lock()) stream->flush();
  }
  throw_if_abandoned();
}

void Event::throw_if_abandoned() const {
  if (state_ == State::kAbandoned) throw Error{*cause_};
}

void Event::abandon(std::shared_ptr<const Error> cause) {
  cause_ = std::move(cause);
  state_ = State::kAbandoned;
}

void Event::synchronize() {
  if (was_seen_complete()) return;
  ZE_CALL(zeEventHostSynchronize, native(), kNoTimeout);
  mark_complete();
}

// Timestamps have fewer bits than the clock, so they are read as distances from a full reading.
Profile Event::read_profile() {
  ze_kernel_timestamp_result_t stamps{};
  ZE_CALL(zeEventQueryKernelTimestamp, native(), &stamps);
  const Clock& clock = Context::of(*this).ze_device().clock();
  const auto [start, end] = stamps.global;
  const std::uint64_t started = queued_ticks_ + clock.ticks_between(queued_ticks_, start);
  return {.queued = clock.nanoseconds(queued_ticks_),
          .started = clock.nanoseconds(started),
          .ended = clock.nanoseconds(started + clock.ticks_between(start, end))};
}

}  // namespace mockdriver::adapters::level_zero
