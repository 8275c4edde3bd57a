// The plain order of threads, with the departures that Schedule::switches lists. One that names a
// thread which cannot run is passed over, so that any part of a list is a schedule too.

#include <algorithm>
#include <map>
#include <tuple>

#include "mockdriver/core/strategy/kinds.h"

namespace mockdriver::core {
namespace {

class ScriptedOrder final : public ThreadOrder {
 public:
  ScriptedOrder(const std::vector<Switch>& switches, Listener& listener) : listener_(listener) {
    for (const Switch& each : switches) targets_[{each.from, each.point, each.wait}] = each.to;
  }

  HostThread& next(const ThreadChoice& choice) override {
    HostThread& next = target_of(choice);
    listener_.chose_thread(choice, next);
    return next;
  }

 private:
  [[nodiscard]] HostThread& target_of(const ThreadChoice& choice) const {
    const auto target =
        targets_.find({choice.current.number, choice.current.points, choice.current.waits});
    if (target == targets_.end()) return choice.plain;
    if (target->second == choice.current.number && choice.current.running()) return choice.current;
    const auto found = std::ranges::find(choice.runnable, target->second, &HostThread::number);
    return found == choice.runnable.end() ? choice.plain : **found;
  }

  Listener& listener_;
  std::map<std::tuple<ThreadNumber, std::uint64_t, std::uint16_t>, ThreadNumber> targets_;
};

}  // namespace

std::unique_ptr<ThreadOrder> scripted_order(const std::vector<Switch>& switches,
                                            Listener& listener) {
  return std::make_unique<ScriptedOrder>(switches, listener);
}

}  // namespace mockdriver::core
