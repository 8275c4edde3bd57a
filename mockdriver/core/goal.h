#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "mockdriver/core/history.h"
#include "mockdriver/core/node.h"

namespace mockdriver::core {

/// What the host waits for: that some commands are all complete, or that a signal is set.
class Goal {
 public:
  explicit Goal(std::span<const CommandRef> commands) : all_(commands), left_(commands) {}
  explicit Goal(Signal& signal) : signal_(&signal) {}

  bool met() {
    if (signal_) return signal_->is_set();
    while (!left_.empty() && (!left_.front() || left_.front()->complete()))
      left_ = left_.subspan(1);
    return left_.empty();
  }

  /// False if that shows the host nothing new.
  bool observe(History& history) const {
    if (signal_ && !signal_->setter()) history.learn_from_driver();
    bool news = signal_ && signal_->setter() && history.observe(*signal_->setter());
    for (const CommandRef& command : all_) news |= command && history.observe(*command);
    return news;
  }

  [[nodiscard]] Signal* signal() const { return signal_; }
  /// Some of these may be null or complete.
  [[nodiscard]] std::span<const CommandRef> commands() const { return left_; }

  // These need met() to have just returned false.

  /// The command whose completion the host is most directly asking about; may be null.
  [[nodiscard]] Command* subject() const {
    if (!signal_) return left_.front().get();
    return signal_->has_pending_setter() ? signal_->pending_setters().front() : nullptr;
  }
  std::uint32_t count_failed_poll() {
    return signal_ ? ++signal_->failed_polls_ : ++left_.front()->node()->failed_polls;
  }
  /// True only the first time.
  bool claim_deadlock() {
    if (!signal_) return !std::exchange(left_.front()->node()->deadlock_reported, true);
    const bool first = !signal_->deadlock_reported_;
    signal_->deadlock_reported_ = true;
    return first;
  }

 private:
  std::span<const CommandRef> all_;
  std::span<const CommandRef> left_;
  Signal* signal_ = nullptr;
};

}  // namespace mockdriver::core
