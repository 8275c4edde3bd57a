#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "adapters/level_zero/context.h"

namespace mockdriver::adapters::level_zero {

class Stream;

// Its stream keeps it alive for as long as a command refers to the native event, so the native
// event can go back to the cache as soon as this object is destroyed.
class Event final : public adapters::Event {
 public:
  Event(Context& context, const std::shared_ptr<Stream>& stream, bool profiled);
  // One that the caller signals.
  Event(Context& context, EventHandle foreign);

  ze_event_handle_t native() const { return lease_ ? lease_->native() : foreign_.get(); }
  bool belongs_to(const Stream& stream) const;

  bool is_complete() override;
  void wait() override;
  NativeHandle native_handle() override;

  // As is_complete(), but leaves an open batch open.
  bool poll();
  // Makes no driver call.
  bool was_seen_complete() const { return state_ == State::kComplete; }
  // Submits the batch that holds the command, if it is still open.
  void flush();
  void throw_if_abandoned() const;

  // For the stream.
  void mark_submitted() { state_ = State::kSubmitted; }
  void mark_complete() { state_ = State::kComplete; }
  void abandon(std::shared_ptr<const Error> cause);
  // Waits, and takes no lock of the stream's.
  void synchronize();

 private:
  enum class State { kBatched, kSubmitted, kComplete, kAbandoned };

  Profile read_profile() override;

  std::weak_ptr<Stream> stream_;
  std::optional<EventLease> lease_;
  EventHandle foreign_;
  std::uint64_t queued_ticks_ = 0;
  std::atomic<State> state_ = State::kBatched;
  std::shared_ptr<const Error> cause_;  // Written before the state becomes kAbandoned.
};

using EventPtr = std::shared_ptr<Event>;

}  // namespace mockdriver::adapters::level_zero
