#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "mockdriver/core/command.h"

namespace mockdriver::core {

/// A host thread, as far as ordering goes.
struct Observer {
  ThreadNumber number = ThreadNumber::kNone;
  VectorClock knows;
};

/// Which commands are guaranteed to precede which, and what the host has observed.
///
/// One command precedes another through dependencies, or because the host observed the first before
/// it submitted the second. The second way is one comparison of host times. The first is a search
/// backwards, which three things keep short: completed commands are dealt into chains, so that
/// within a chain it is one comparison too; a run of commands with one predecessor each is crossed
/// in one jump, to `last_merge`; and nothing that completed before the target is entered.
///
/// Under `turns` the host is several observers. Each thread has a vector clock that grows when it
/// observes and when it synchronises with another thread, and each command has the clock that it is
/// known to follow. An observation that is earlier in host time but not in that clock came first
/// only by luck.
///
/// A command is remembered until it is observed and all that was submitted before that moment has
/// completed; with several observers the latest few thousand are kept beyond that.
class History {
 public:
  History() = default;
  History(const History&) = delete;
  History& operator=(const History&) = delete;
  ~History();

  /// Whether the specification guarantees that `earlier` completes before `later` starts, through
  /// dependencies or the host's observations. Dependencies through signals are known only once they
  /// are met. `later` must still be remembered.
  bool happens_before(const Command& earlier, const Command& later);

  /// For two commands of which happens_before() holds: whether that rests on an observation by a
  /// thread that has not synchronised with what led to `later`.
  bool ordered_by_luck(const Command& earlier, const Command& later);

  /// The same question for any two commands, pending ones too, by a plain walk. Empty where the
  /// answer has been forgotten.
  [[nodiscard]] static std::optional<bool> ordered(const Command& earlier, const Command& later);

  /// Whether `later`, which is about to run, follows the start of `earlier`: it follows that
  /// command, or one that comes after it in its queue.
  [[nodiscard]] static bool follows_start_of(const Command& earlier, const Command& later);

  /// The commands that need `object` and have not been observed, newest first, up to `limit`.
  [[nodiscard]] std::vector<CommandRef> users_of(const Object& object, std::size_t limit) const;
  /// Adds a need that shows only as the command runs.
  void add_need(Command& command, Object& object);

  /// A cheap test that can only err towards false.
  [[nodiscard]] static bool plainly_before(const Command& earlier, const Command& later);

  /// Whether all that precedes `earlier` plainly precedes `later` too. Both must be complete.
  [[nodiscard]] static bool shares_past_of(const Command& earlier, const Command& later);

  [[nodiscard]] std::uint64_t last_command() const { return last_command_; }

  [[nodiscard]] std::uint64_t host_time() const { return host_time_; }
  /// If set, it is told of each command as that is observed.
  std::function<void(const Command&)> on_observed;

  // For the engine.

  /// Host time: it moves at each submission, observation and host signal.
  std::uint64_t tick() { return ++host_time_; }
  /// Who observes and submits from now on. Null makes it every thread.
  void set_observer(Observer* observer) { observer_ = observer; }
  void expect_other_observers() { kept_ = kKeptForOtherObservers; }
  void learn(const VectorClock& clock) {
    if (observer_) observer_->knows.join(clock);
  }
  /// Threads also synchronise through the driver: by host signals and by callbacks. One clock
  /// stands for all of that, which can hide a race but never invents one.
  void publish_to_driver() {
    if (observer_) through_driver_.join(observer_->knows);
  }
  void learn_from_driver() { learn(through_driver_); }
  /// The observer has told waiters that something is done. A thread that comes later sees a flag
  /// and does not wait, which is invisible; so what it has observed counts as known to all.
  void announce() {
    if (observer_) announced_.join(observer_->knows);
  }
  [[nodiscard]] bool is_announced(ThreadNumber thread, std::uint64_t time) const {
    return announced_.covers(thread, time);
  }
  [[nodiscard]] const VectorClock& through_driver() const { return through_driver_; }
  void submitted(Command& command);
  void completed(Command& command);
  /// Observes `command` and all that precedes it. False if that is nothing new.
  bool observe(Command& command);
  /// Forgets what cannot race with `oldest_pending` (which may be null) or anything after it.
  void forget_before(const Command* oldest_pending);
  /// Whether there may be anything to forget.
  [[nodiscard]] bool has_observed() const { return observed_count_ > kept_; }
  void forget_observed();
  void observe_all();
  [[nodiscard]] bool all_observed() const { return newest_unobserved_ == nullptr; }

 private:
  static constexpr std::size_t kKeptForOtherObservers = 4096;

  bool depends_on(const Command& earlier, const Command& later);
  void mark_observed(Command& command, std::uint64_t time);
  [[gnu::noinline]] void credit_observer(Command& first, std::uint64_t time);

  std::uint64_t host_time_ = 0;
  std::uint64_t last_command_ = 0;
  std::uint64_t completions_ = 0;
  std::uint64_t chains_ = 0;
  std::uint64_t search_ = 0;
  // Two lists, through Node::observation. Each holds a reference to its commands.
  Command* newest_unobserved_ = nullptr;
  Command* oldest_observed_ = nullptr;
  Command* newest_observed_ = nullptr;
  std::size_t observed_count_ = 0;
  std::size_t kept_ = 0;
  Observer* observer_ = nullptr;
  VectorClock through_driver_;
  VectorClock announced_;
  std::vector<Command*> stack_;
};

}  // namespace mockdriver::core
