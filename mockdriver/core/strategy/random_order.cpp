// A random walk: at each point, with some probability, any other thread takes over. It is good at
// bugs that need threads to alternate closely.

#include <array>

#include "mockdriver/core/strategy/kinds.h"

namespace mockdriver::core {
namespace {

class RandomOrder final : public ThreadOrder {
 public:
  explicit RandomOrder(Random random) : random_(random) {}

  HostThread& next(const ThreadChoice& choice) override {
    if (choice.reason == SwitchReason::kPreempted) {
      if (!random_.chance(fading(restlessness_, preemptions_))) return choice.current;
      ++preemptions_;
    } else if (choice.reason == SwitchReason::kYielded &&
               random_.below(choice.runnable.size() + 2) == 0) {
      return choice.current;
    }
    return *random_.among(choice.runnable);
  }

 private:
  Random random_;
  double restlessness_ = random_.among(std::array{0.5, 0.2, 0.05});
  std::uint64_t preemptions_ = 0;
};

}  // namespace

std::unique_ptr<ThreadOrder> random_order(Random random) {
  return std::make_unique<RandomOrder>(random);
}

}  // namespace mockdriver::core
