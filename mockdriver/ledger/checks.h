#pragma once

// The checks that --checks turns on. Each is named after the kind of finding that it makes.

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "mockdriver/ledger/rules.h"

namespace mockdriver::ledger {

inline constexpr std::array kOptionalChecks = {FindingKind::kKernelRace,
                                               FindingKind::kDivergentBarrier};

class Checks {
 public:
  /// Those that cost next to nothing, and are never wrong.
  static constexpr Checks by_default() { return Checks().with(FindingKind::kDivergentBarrier); }
  static constexpr Checks all() {
    Checks checks;
    for (const FindingKind kind : kOptionalChecks) checks = checks.with(kind);
    return checks;
  }

  [[nodiscard]] constexpr bool has(FindingKind kind) const { return (bits_ & bit(kind)) != 0; }
  [[nodiscard]] constexpr Checks with(FindingKind kind) const { return Checks(bits_ | bit(kind)); }
  [[nodiscard]] constexpr Checks with(Checks more) const { return Checks(bits_ | more.bits_); }
  [[nodiscard]] constexpr Checks without(Checks less) const { return Checks(bits_ & ~less.bits_); }
  [[nodiscard]] std::vector<std::string_view> names() const {
    std::vector<std::string_view> names;
    for (const FindingKind kind : kOptionalChecks) {
      if (has(kind)) names.push_back(name_of(kind));
    }
    return names;
  }

  constexpr Checks() = default;
  bool operator==(const Checks&) const = default;

 private:
  constexpr explicit Checks(std::uint32_t bits) : bits_(bits) {}
  static constexpr std::uint32_t bit(FindingKind kind) { return 1U << static_cast<unsigned>(kind); }

  std::uint32_t bits_ = 0;
};

}  // namespace mockdriver::ledger
