#pragma once

#include <cstdint>

namespace mockdriver::core {

/// Scatters bits (the SplitMix64 finaliser).
inline std::uint64_t mix(std::uint64_t value) {
  value = (value ^ (value >> 30U)) * 0xbf58476d1ce4e5b9U;
  value = (value ^ (value >> 27U)) * 0x94d049bb133111ebU;
  return value ^ (value >> 31U);
}

inline std::uint64_t mix(std::uint64_t state, std::uint64_t value) {
  return mix(state + 0x9e3779b97f4a7c15U + mix(value));
}

/// Seeded numbers that are the same with every standard library, which <random>'s are not.
class Random {
 public:
  explicit Random(std::uint64_t seed = 0) : state_(mix(seed, 0)) {}

  std::uint64_t next() { return mix(state_ += 0x9e3779b97f4a7c15U); }
  std::uint64_t below(std::uint64_t bound) { return next() % bound; }
  template <typename Options>
  auto among(const Options& options) {
    return options[below(options.size())];
  }
  bool chance(double probability) {
    return static_cast<double>(next() >> 11U) * 0x1p-53 < probability;
  }

 private:
  std::uint64_t state_;
};

}  // namespace mockdriver::core
