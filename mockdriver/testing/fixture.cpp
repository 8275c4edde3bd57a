#include "mockdriver/testing/fixture.h"

#include <fmt/core.h>

#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace mockdriver::testing {
namespace {

// GoogleTest holds every instance of every test in memory.
constexpr unsigned kMaxSeeds = 100'000;

unsigned seeds_from_environment(unsigned otherwise) {
  const char* const value = std::getenv("MOCKDRIVER_SEEDS");
  if (value == nullptr || *value == '\0') return otherwise;
  const std::string_view text = value;
  unsigned seeds = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), seeds);
  if (error == std::errc{} && end == text.end() && seeds <= kMaxSeeds) return seeds;
  // No test is running yet that could fail.
  fmt::print(stderr, "mockdriver: MOCKDRIVER_SEEDS is '{}', not a number from 0 to {}\n", text,
             kMaxSeeds);
  std::exit(125);
}

}  // namespace

std::vector<Policy> every_policy(unsigned seeds) {
  if (Driver::is_real()) return {Policy{}};
  std::vector<Policy> policies = {{"instant"}, {"lazy"}, {"timed"}};
  seeds = seeds_from_environment(seeds);
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) policies.push_back({"random", seed});
  return policies;
}

std::vector<Policy> thread_orders(unsigned seeds) {
  if (Driver::is_real()) return {Policy{}};
  std::vector<Policy> policies = {{"lazy", 0, true}};
  seeds = seeds_from_environment(seeds);
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) policies.push_back({"random", seed, true});
  return policies;
}

std::string name_of(const Policy& policy) {
  if (policy.turns) return "turns_" + name_of({policy.timing, policy.seed});
  if (policy.timing.empty()) return Driver::is_real() ? "real" : "default";
  if (policy.timing != "random" && policy.seed == 0) return policy.timing;
  return fmt::format("{}_{}", policy.timing, policy.seed);
}

}  // namespace mockdriver::testing
