#include "mockdriver/core/queue.h"

#include <algorithm>
#include <utility>

#include "mockdriver/core/engine.h"
#include "mockdriver/core/node.h"

namespace mockdriver::core {

CommandRef Queue::submit(Submission&& submission, Order order) {
  if (in_order_) order = kFullBarrier;
  if (order.after_all_earlier) {
    for (CommandRef& tail : tails_) {
      if (tail->observed()) {
        dropped_.join(tail->known_when_observed());
      } else {
        submission.after.push_back(std::move(tail));
      }
    }
    tails_.clear();
    submission.follows.join(dropped_);
  } else if (barrier_ && !barrier_->observed()) {
    submission.after.push_back(barrier_);
  } else if (barrier_) {
    submission.follows.join(barrier_->known_when_observed());
  }
  if (submission.flushed && !unflushed_.empty()) flush();

  CommandRef command = engine_.submit(std::move(submission), name_);
  if (!tails_.empty()) command->node()->overtakes = tails_.back();
  if (order.before_all_later) barrier_ = command;
  if (command->state() == Command::State::kQueued) unflushed_.push_back(command);
  tails_.push_back(command);
  if (tails_.size() > prune_at_) {
    constexpr std::size_t kSlack = 16;
    drop_observed_tails();
    prune_at_ = 2 * tails_.size() + kSlack;
  }
  return command;
}

void Queue::drop_observed_tails() {
  std::erase_if(tails_, [&](const CommandRef& tail) {
    dropped_.join(tail->known_when_observed());
    return tail->observed();
  });
}

void Queue::flush() {
  for (const CommandRef& command : std::exchange(unflushed_, {})) engine_.flush(*command);
}

WaitResult Queue::finish(Nanoseconds timeout) {
  if (!unflushed_.empty()) flush();
  if (tails_.size() != 1) drop_observed_tails();
  engine_.history().learn(dropped_);
  // Copies, because other threads may submit, or destroy the queue, during the wait.
  if (tails_.size() == 1) return engine_.wait(CommandRef(tails_.front()), timeout);
  return engine_.wait(std::vector(tails_), timeout);
}

}  // namespace mockdriver::core
