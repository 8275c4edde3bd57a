#pragma once

#include <deque>
#include <map>
#include <utility>

#include "mockdriver/core/listener.h"

namespace mockdriver::core {

/// Callbacks that are to be delivered, in order, each at its time.
class CallbackQueue {
 public:
  struct Item {
    Callback callback;
    CommandRef observes;
    bool on_calling_thread = false;
  };

  void push(Callback callback, CommandRef observes, CallbackPlan plan, Nanoseconds now) {
    Item item{std::move(callback), std::move(observes), plan.on_calling_thread};
    if (plan.delay == 0) {
      due_.push_back(std::move(item));
    } else {
      late_.emplace(saturating_add(now, plan.delay), std::move(item));
    }
  }

  /// The next that is due by `now`, or null.
  const Item* front(Nanoseconds now) {
    for (; !late_.empty() && late_.begin()->first <= now; late_.erase(late_.begin())) {
      due_.push_back(std::move(late_.begin()->second));
    }
    return due_.empty() ? nullptr : &due_.front();
  }

  Item pop() {
    Item item = std::move(due_.front());
    due_.pop_front();
    return item;
  }

  [[nodiscard]] bool empty() const { return due_.empty() && late_.empty(); }
  [[nodiscard]] Nanoseconds next_late() const {
    return late_.empty() ? kForever : late_.begin()->first;
  }

  void clear() {
    // Destroying a callback can post another.
    while (!empty()) {
      const auto dropped = std::pair(std::exchange(due_, {}), std::exchange(late_, {}));
    }
  }

 private:
  std::deque<Item> due_;
  std::multimap<Nanoseconds, Item> late_;
};

}  // namespace mockdriver::core
