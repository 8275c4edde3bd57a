// `random`. Each seed gets its own mix of settings, since no single mix finds every kind of bug.

#include <array>

#include "mockdriver/core/strategy/kinds.h"

namespace mockdriver::core {
namespace {

class RandomTiming final : public TimingPolicy {
 public:
  explicit RandomTiming(std::uint64_t seed)
      : TimingPolicy({.holds_back = true, .polls_that_force = kPollsThatForce}), random_(seed) {}

  std::uint64_t rank(const Command& command) override {
    if (random_.chance(priority_changes_)) priorities_ = random_.next();
    switch (style_) {
      case Style::kQueuePriority:
        return mix(priorities_, command.node()->queue.serial);
      case Style::kCommandPriority:
        return random_.next();
      case Style::kNewestFirst:
        return ~command.id();
      default:
        return 0;
    }
  }

  Command* before_call(const CommandHeap& ready) override {
    return random_.chance(eagerness_) ? when_forced(ready) : nullptr;
  }

  Command* when_forced(const CommandHeap& ready) override {
    return style_ == Style::kUniform ? random_.among(ready.all()) : ready.top();
  }

 private:
  enum class Style : std::uint8_t { kUniform, kQueuePriority, kCommandPriority, kNewestFirst };

  Random random_;
  Style style_ = static_cast<Style>(random_.below(4));
  double eagerness_ = random_.among(std::array{0.02, 0.1, 0.3, 0.5, 0.8});
  double priority_changes_ = random_.among(std::array{0.0, 0.02, 0.2});
  std::uint64_t priorities_ = random_.next();
};

}  // namespace

std::unique_ptr<TimingPolicy> random_timing(std::uint64_t seed) {
  return std::make_unique<RandomTiming>(seed);
}

}  // namespace mockdriver::core
