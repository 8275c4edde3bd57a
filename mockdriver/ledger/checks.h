#pragma once

// The checks that --checks turns on.

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace mockdriver::ledger {

enum class OptionalCheck : std::uint8_t {
  kHostAccess,
  kKernelRace,
  kDivergentBarrier,
  kUninitialized,
  kUsm,
  kHeapGrowth,
};

/// In the order of OptionalCheck. All but `usm` are named after the kind of finding that they make.
inline constexpr auto kCheckNames = std::to_array<std::string_view>(
    {"host_access", "kernel_race", "divergent_barrier", "uninitialized", "usm", "heap_growth"});

class Checks {
 public:
  /// Those that cost next to nothing, and are never wrong.
  static constexpr Checks by_default() {
    return Checks().with(OptionalCheck::kDivergentBarrier).with(OptionalCheck::kUsm);
  }
  static constexpr Checks all() { return Checks((1U << kCheckNames.size()) - 1); }

  [[nodiscard]] constexpr bool has(OptionalCheck check) const { return (bits_ & bit(check)) != 0; }
  [[nodiscard]] constexpr Checks with(OptionalCheck check) const {
    return Checks(bits_ | bit(check));
  }
  [[nodiscard]] constexpr Checks with(Checks more) const { return Checks(bits_ | more.bits_); }
  [[nodiscard]] constexpr Checks without(Checks less) const { return Checks(bits_ & ~less.bits_); }

  [[nodiscard]] std::vector<std::string_view> names() const {
    std::vector<std::string_view> names;
    for (std::size_t i = 0; i < kCheckNames.size(); ++i) {
      if (has(static_cast<OptionalCheck>(i))) names.push_back(kCheckNames.at(i));
    }
    return names;
  }

  constexpr Checks() = default;
  bool operator==(const Checks&) const = default;

 private:
  constexpr explicit Checks(std::uint32_t bits) : bits_(bits) {}
  static constexpr std::uint32_t bit(OptionalCheck check) {
    return 1U << static_cast<unsigned>(check);
  }

  std::uint32_t bits_ = 0;
};

}  // namespace mockdriver::ledger
