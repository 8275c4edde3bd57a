#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "mockdriver/core/command.h"

namespace mockdriver::core {

/// Which commands are guaranteed to precede which, and what the host has observed. A command is
/// remembered until it is observed and all that was submitted before that moment has completed.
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

  /// The same question for any two commands, pending ones too, by a plain walk. Empty where the
  /// answer has been forgotten.
  [[nodiscard]] static std::optional<bool> ordered(const Command& earlier, const Command& later);

  /// The commands that need `object` and have not been observed, newest first, up to `limit`.
  [[nodiscard]] std::vector<CommandRef> users_of(const Object& object, std::size_t limit) const;
  /// Adds a need that shows only as the command runs.
  void add_need(Command& command, Object& object);

  /// A cheap test that can only err towards false.
  [[nodiscard]] static bool plainly_before(const Command& earlier, const Command& later);

  [[nodiscard]] std::uint64_t last_command() const { return last_command_; }

  // For the engine.

  /// Host time: it moves at each submission, observation and host signal.
  std::uint64_t tick() { return ++host_time_; }
  void submitted(Command& command);
  void completed(Command& command);
  /// Observes `command` and all that precedes it. False if that is nothing new.
  bool observe(Command& command);
  /// Forgets what cannot race with `oldest_pending` (which may be null) or anything after it.
  void forget_before(const Command* oldest_pending);
  /// Whether it remembers any command that has been observed.
  [[nodiscard]] bool has_observed() const { return oldest_observed_ != nullptr; }
  void observe_all();
  [[nodiscard]] bool all_observed() const { return newest_unobserved_ == nullptr; }

 private:
  void mark_observed(Command& command, std::uint64_t time);

  std::uint64_t host_time_ = 0;
  std::uint64_t last_command_ = 0;
  std::uint64_t completions_ = 0;
  std::uint64_t chains_ = 0;
  std::uint64_t search_ = 0;
  // Two lists, through Node::observation. Each holds a reference to its commands.
  Command* newest_unobserved_ = nullptr;
  Command* oldest_observed_ = nullptr;
  Command* newest_observed_ = nullptr;
  std::vector<Command*> stack_;
};

}  // namespace mockdriver::core
