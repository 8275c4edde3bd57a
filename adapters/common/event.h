#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "adapters/common/error.h"
#include "adapters/common/object.h"

namespace mockdriver::adapters {

// Nanoseconds on the device's clock.
struct Profile {
  std::uint64_t queued = 0;
  std::uint64_t started = 0;
  std::uint64_t ended = 0;
};

// The completion of one command. Each call throws when that command has failed.
class Event : public ContextChild {
 public:
  // Submits the command if it is still held back, so that a polling loop ends.
  virtual bool is_complete() = 0;
  virtual void wait() = 0;
  // Submits the command too, since the caller may wait for the handle.
  virtual NativeHandle native_handle() = 0;

  // Waits for the command.
  Profile profile() {
    require(profiled_, "the event's queue was created without profiling", ErrorKind::kInvalidState);
    wait();
    const Profile own = read_profile();
    if (!beginning_) return own;
    const Profile first = beginning_->read_profile();
    return {.queued = first.queued, .started = first.started, .ended = own.ended};
  }

  // For back ends: the event ends a run of commands, which began with `first`.
  void set_beginning(std::shared_ptr<Event> first) { beginning_ = std::move(first); }

 protected:
  Event(std::shared_ptr<Context> context, bool profiled)
      : ContextChild(std::move(context)), profiled_(profiled) {}

 private:
  virtual Profile read_profile() = 0;

  bool profiled_;
  std::shared_ptr<Event> beginning_;
};

using Events = std::vector<std::shared_ptr<Event>>;

}  // namespace mockdriver::adapters
