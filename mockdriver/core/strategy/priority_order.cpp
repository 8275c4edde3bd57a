// Search by priorities, after PCT (Burckhardt and others, ASPLOS 2010).
//
// Each thread gets a random priority and the highest that can run does. Now and then the running
// thread drops below all others, and so stands still for as long as they can go on. That finds the
// bugs in which one thread must get a long way within a narrow gap of another, which a random walk
// all but never does.
//
// PCT picks its few points evenly over a run whose length it knows. We do not know it, so a seed
// picks a rate. Half of the seeds also weigh each point by how rarely its site has been passed:
// in a large runtime nearly all points are the same few locks, and bugs are at the others.
//
// A thread that yields drops too, so a polling loop cannot starve what it waits for.

#include <array>
#include <deque>
#include <vector>

#include "mockdriver/core/strategy/kinds.h"

namespace mockdriver::core {
namespace {

class PriorityOrder final : public ThreadOrder {
 public:
  explicit PriorityOrder(Random random) : random_(random) {}

  HostThread& next(const ThreadChoice& choice) override {
    HostThread& current = choice.current;
    const bool may_stay = choice.reason == SwitchReason::kPreempted;
    if (choice.reason == SwitchReason::kYielded || (may_stay && drops_at(choice.site))) {
      priority(current) = --lowest_;
    }
    HostThread* best = current.running() ? &current : choice.runnable.front();
    for (HostThread* other : choice.runnable) {
      if (priority(*other) > priority(*best)) best = other;
    }
    if (may_stay && best != &current) {
      // A high thread that waits for a low one's lock would otherwise switch at every release.
      if (!random_.chance(fading(1, preemptions_))) std::swap(priority(*best), priority(current));
      ++preemptions_;
    }
    return *best;
  }

 private:
  bool drops_at(std::uint32_t site) {
    if (visits_.size() <= site) visits_.resize(site + 1);
    const double weight = by_site_ ? 4.0 / static_cast<double>(++visits_[site]) : 1;
    return random_.chance(fading(rate_ * weight, preemptions_));
  }

  std::int64_t& priority(const HostThread& thread) {
    const auto index = static_cast<std::size_t>(thread.number);
    while (priorities_.size() <= index) {
      priorities_.push_back(static_cast<std::int64_t>(random_.next() >> 1U));
    }
    return priorities_[index];
  }

  Random random_;
  double rate_ = random_.among(std::array{0.12, 0.04, 0.01, 0.002});
  bool by_site_ = random_.chance(0.5);
  std::deque<std::int64_t> priorities_;
  std::int64_t lowest_ = 0;
  std::uint64_t preemptions_ = 0;
  std::vector<std::uint64_t> visits_;
};

}  // namespace

std::unique_ptr<ThreadOrder> priority_order(Random random) {
  return std::make_unique<PriorityOrder>(random);
}

}  // namespace mockdriver::core
