// `random` with Schedule::choices in place of a seed. It reports each choice and how many options
// there were, from which a search lists every order.

#include <algorithm>
#include <utility>

#include "mockdriver/core/strategy/kinds.h"

namespace mockdriver::core {
namespace {

/// Fewer than usual, to keep a search of all orders small.
constexpr std::uint32_t kScriptedPollsThatForce = 3;

Command* nth_oldest(const CommandHeap& ready, std::size_t n) {
  if (n == 0) return ready.top();
  std::vector<Command*> commands = ready.all();
  std::ranges::nth_element(commands, commands.begin() + static_cast<std::ptrdiff_t>(n), {},
                           &Command::id);
  return commands[n];
}

class ScriptedTiming final : public TimingPolicy {
 public:
  ScriptedTiming(std::vector<std::uint32_t> choices, Listener& listener)
      : TimingPolicy({.holds_back = true, .polls_that_force = kScriptedPollsThatForce}),
        choices_(std::move(choices)),
        listener_(listener) {}

  Command* before_call(const CommandHeap& ready) override {
    const std::uint32_t option = choose(ready, ready.all().size() + 1);
    return option == 0 ? nullptr : nth_oldest(ready, option - 1);
  }

  Command* when_forced(const CommandHeap& ready) override {
    return nth_oldest(ready, choose(ready, ready.all().size()));
  }

 private:
  std::uint32_t choose(const CommandHeap& ready, std::size_t options) {
    if (options < 2) return 0;
    const auto count = static_cast<std::uint32_t>(options);
    const std::size_t index = made_++;
    const std::uint32_t option = index < choices_.size() ? std::min(choices_[index], count - 1) : 0;
    listener_.chose(option, count, ready.all());
    return option;
  }

  std::vector<std::uint32_t> choices_;
  Listener& listener_;
  std::size_t made_ = 0;
};

}  // namespace

std::unique_ptr<TimingPolicy> scripted_timing(std::vector<std::uint32_t> choices,
                                              Listener& listener) {
  return std::make_unique<ScriptedTiming>(std::move(choices), listener);
}

}  // namespace mockdriver::core
