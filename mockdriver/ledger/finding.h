#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mockdriver::ledger {

/// An interned call stack of one process. Equal stacks have equal ids.
enum class StackId : std::uint32_t { kNone = 0 };

enum class FindingKind : std::uint8_t {
  kLeak,
  kGrowth,
  kHeapLeak,
  kUseAfterDestroy,
  kDestroyInFlight,
  kRace,
  kDeadlock,
  kOutOfBounds,
  kInvalidUsage,
  kUnmatchedRule,
  kUnsupported,
  kDriverUnused,
};

/// The names in reports and flags, in the order of FindingKind.
inline constexpr std::array<std::string_view, 12> kFindingKindNames = {
    "leak",        "growth",       "heap_leak",     "use_after_destroy", "destroy_in_flight",
    "race",        "deadlock",     "out_of_bounds", "invalid_usage",     "unmatched_rule",
    "unsupported", "driver_unused"};

inline std::string_view name_of(FindingKind kind) {
  return kFindingKindNames.at(static_cast<std::size_t>(kind));
}

inline std::optional<FindingKind> finding_kind_named(std::string_view name) {
  for (std::size_t i = 0; i < kFindingKindNames.size(); ++i) {
    if (kFindingKindNames[i] == name) return static_cast<FindingKind>(i);
  }
  return std::nullopt;
}

enum class Severity : std::uint8_t { kError, kWarning };

/// One place in the program that had a part in a finding.
struct Party {
  std::string role;  ///< Such as "created" or "event#3 was destroyed"; shown before the stack.
  StackId stack = StackId::kNone;
};

struct Finding {
  FindingKind kind = FindingKind::kInvalidUsage;
  Severity severity = Severity::kError;
  std::string object;          ///< A kind of object, such as "ze_event"; may be empty.
  std::string message;         ///< Holds no addresses, so that it is the same on every run.
  std::vector<Party> parties;  ///< The first is the finding's own stack.
  std::uint64_t count = 1;
  std::string call;  ///< The entry point that was running, if one was.
};

}  // namespace mockdriver::ledger
