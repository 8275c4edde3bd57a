#pragma once

// The implementations of a Strategy's halves, one to a file.

#include <cstdint>
#include <memory>
#include <vector>

#include "mockdriver/core/random.h"
#include "mockdriver/core/strategy/strategy.h"

namespace mockdriver::core {

inline constexpr std::uint32_t kPollsThatForce = 10;

std::unique_ptr<TimingPolicy> plain_timing(Timing timing);
std::unique_ptr<TimingPolicy> random_timing(std::uint64_t seed);
std::unique_ptr<TimingPolicy> scripted_timing(std::vector<std::uint32_t> choices,
                                              Listener& listener);

std::unique_ptr<ThreadOrder> scripted_order(const std::vector<Switch>& switches,
                                            Listener& listener);
std::unique_ptr<ThreadOrder> random_order(Random random);
std::unique_ptr<ThreadOrder> priority_order(Random random);

/// Makes preemptions rarer as they add up, so that their number grows only with the square root of
/// a run's length. A switch costs as much as a hundred points without one.
inline double fading(double probability, std::uint64_t preemptions) {
  constexpr double kHalvedAfter = 40;
  return probability * kHalvedAfter / (kHalvedAfter + static_cast<double>(preemptions));
}

}  // namespace mockdriver::core
