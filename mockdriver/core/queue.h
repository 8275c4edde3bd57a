#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "mockdriver/core/command.h"

namespace mockdriver::core {

class Engine;

/// How a command is ordered against the others of an out-of-order queue.
struct Order {
  bool after_all_earlier = false;
  bool before_all_later = false;
};
inline constexpr Order kUnordered{};
inline constexpr Order kAfterEarlier{true, false};
inline constexpr Order kBeforeLater{false, true};
inline constexpr Order kFullBarrier{true, true};

/// The order among commands of a queue, an immediate list, or one execution of a recorded list.
/// Commands outlive it.
class Queue {
 public:
  Queue(Engine& engine, QueueName name, bool in_order)
      : engine_(engine), name_(name), in_order_(in_order) {}

  CommandRef submit(Submission&& submission, Order order = kUnordered);
  void flush();
  /// Flushes, then waits for all that was submitted so far. A timeout of 0 polls.
  WaitResult finish(Nanoseconds timeout = kForever);

  /// Commands that, with those ordered before them, are all that the host has not seen complete.
  [[nodiscard]] const std::vector<CommandRef>& tails() const { return tails_; }
  [[nodiscard]] bool in_order() const { return in_order_; }
  void set_in_order(bool in_order) { in_order_ = in_order; }

 private:
  [[gnu::noinline]] void drop_observed_tails();

  Engine& engine_;
  QueueName name_;
  bool in_order_;
  CommandRef barrier_;
  VectorClock dropped_;  ///< What follows from the completion of the tails that are gone.
  std::vector<CommandRef> tails_;
  std::size_t prune_at_ = 0;
  std::vector<CommandRef> unflushed_;
};

}  // namespace mockdriver::core
