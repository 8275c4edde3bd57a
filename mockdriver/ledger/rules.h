#pragma once

// The kinds of finding, and the rules within each. docs/reference/findings.md has an entry for
// every rule.

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace mockdriver::ledger {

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
  kCrash,
  kHang,
  kKernelRace,
  kDivergentBarrier,
  kHostAccess,
  kUninitialized,
  kHeapGrowth,
};

/// The names in reports and flags, in the order of FindingKind.
inline constexpr auto kFindingKindNames = std::to_array<std::string_view>(
    {"leak", "growth", "heap_leak", "use_after_destroy", "destroy_in_flight", "race", "deadlock",
     "out_of_bounds", "invalid_usage", "unmatched_rule", "unsupported", "driver_unused", "crash",
     "hang", "kernel_race", "divergent_barrier", "host_access", "uninitialized", "heap_growth"});

inline std::string_view name_of(FindingKind kind) {
  return kFindingKindNames.at(static_cast<std::size_t>(kind));
}

std::optional<FindingKind> finding_kind_named(std::string_view name);

enum class Severity : std::uint8_t { kError, kWarning };

enum class Weight : std::uint8_t {
  kError,
  kCounted,  ///< A warning that fails the run if --fail-on names its kind.
  kWarning,
};

// Within a kind, the gravest first.
// clang-format off
#define MOCKDRIVER_RULES(X) \
  X(kLost,              "leak/lost",                         kError) \
  X(kLostCycle,         "leak/cycle",                        kError) \
  X(kHeld,              "leak/held",                         kError) \
  X(kUnprovenLeak,      "leak/unproven",                     kCounted) \
  X(kReachable,         "leak/reachable",                    kCounted) \
  X(kSteadyGrowth,      "growth/steady",                     kError) \
  X(kUnprovenGrowth,    "growth/unproven",                   kCounted) \
  X(kDoubtfulGrowth,    "growth/doubtful",                   kWarning) \
  X(kHeapDirect,        "heap_leak/direct",                  kError) \
  X(kHeapIndirect,      "heap_leak/indirect",                kError) \
  X(kHeapCycle,         "heap_leak/cycle",                   kError) \
  X(kHeapOfRealDriver,  "heap_leak/in-real-driver",          kCounted) \
  X(kUsedInCall,        "use_after_destroy/in-call",         kError) \
  X(kUsedByCommand,     "use_after_destroy/by-command",      kError) \
  X(kEndedTwice,        "use_after_destroy/twice",           kError) \
  X(kEndedTooEarly,     "destroy_in_flight/too-early",       kError) \
  X(kNeverWaited,       "destroy_in_flight/never-waited",    kError) \
  X(kRace,              "race/*-after-*",                    kError) \
  X(kOrderedByLuck,     "race/ordered-by-luck",              kWarning) \
  X(kAtomicFlag,        "race/atomic-flag",                  kWarning) \
  X(kEndlessWait,       "deadlock/endless-wait",             kError) \
  X(kMissingFlush,      "deadlock/missing-flush",            kError) \
  X(kAwaitsFlush,       "deadlock/awaits-flush",             kCounted) \
  X(kThreadCycle,       "deadlock/thread-cycle",             kError) \
  X(kAllThreadsWait,    "deadlock/all-threads-wait",         kError) \
  X(kCommandRange,      "out_of_bounds/command",             kError) \
  X(kKernelAccess,      "out_of_bounds/kernel",              kError) \
  X(kNullHandle,        "invalid_usage/null-handle",         kError) \
  X(kBadHandle,         "invalid_usage/bad-handle",          kError) \
  X(kBadArgument,       "invalid_usage/bad-argument",        kError) \
  X(kWrongState,        "invalid_usage/wrong-state",         kError) \
  X(kOverlap,           "invalid_usage/overlap",             kError) \
  X(kNotBuilt,          "invalid_usage/not-built",           kError) \
  X(kKernelArgument,    "invalid_usage/kernel-argument",     kError) \
  X(kUnsetArgument,     "invalid_usage/unset-argument",      kError) \
  X(kWorkSize,          "invalid_usage/work-size",           kError) \
  X(kParentFirst,       "invalid_usage/parent-first",        kError) \
  X(kUnchecked,         "invalid_usage/unchecked",           kError) \
  X(kStillRunning,      "invalid_usage/still-running",       kError) \
  X(kStillMapped,       "invalid_usage/still-mapped",        kError) \
  X(kReadOnly,          "invalid_usage/read-only",           kError) \
  X(kMisaligned,        "invalid_usage/misaligned",          kError) \
  X(kNotReset,          "invalid_usage/not-reset",           kError) \
  X(kEarlyReset,        "invalid_usage/early-reset",         kError) \
  X(kNotHostVisible,    "invalid_usage/not-host-visible",    kError) \
  X(kOtherContext,      "invalid_usage/other-context",       kError) \
  X(kSharedList,        "invalid_usage/shared-list",         kError) \
  X(kDeviceAssert,      "invalid_usage/device-assert",       kError) \
  X(kKernelTrap,        "invalid_usage/kernel-trap",         kError) \
  X(kWriteOnly,         "invalid_usage/write-only",          kCounted) \
  X(kMisalignedVector,  "invalid_usage/misaligned-vector",   kCounted) \
  X(kUnorderedAppends,  "invalid_usage/unordered-appends",   kCounted) \
  X(kQuestion,          "invalid_usage/question",            kWarning) \
  X(kUnflushedPoll,     "invalid_usage/unflushed-poll",      kWarning) \
  X(kNotMapped,         "invalid_usage/not-mapped",          kWarning) \
  X(kReliesOnIntel,     "invalid_usage/relies-on-intel",     kWarning) \
  X(kNeverFired,        "unmatched_rule/never-fired",        kError) \
  X(kNotImplemented,    "unsupported/not-implemented",       kCounted) \
  X(kBeyondDevice,      "unsupported/beyond-device",         kWarning) \
  X(kNotFollowed,       "unsupported/not-followed",          kWarning) \
  X(kInternalError,     "unsupported/internal-error",        kError) \
  X(kNoCalls,           "driver_unused/no-calls",            kCounted) \
  X(kFatalSignal,       "crash/fatal-signal",                kError) \
  X(kTimeout,           "hang/timeout",                      kError) \
  X(kWriteWrite,        "kernel_race/write-write",           kError) \
  X(kReadWrite,         "kernel_race/read-write",            kError) \
  X(kAtomicScope,       "kernel_race/atomic-scope",          kError) \
  X(kSameValue,         "kernel_race/same-value",            kCounted) \
  X(kSpeculativeRead,   "kernel_race/speculative-read",      kCounted) \
  X(kReadBeforeExchange, "kernel_race/read-before-exchange", kCounted) \
  X(kBarrierNotReached, "divergent_barrier/not-reached",     kError) \
  X(kDifferentBarriers, "divergent_barrier/different",       kError) \
  X(kDeviceMemory,      "host_access/device-memory",         kError) \
  X(kFreedMemory,       "host_access/freed-memory",          kError) \
  X(kAfterUnmap,        "host_access/after-unmap",           kError) \
  X(kEarlyLoad,         "host_access/early-load",            kError) \
  X(kEarlyStore,        "host_access/early-store",           kError) \
  X(kEarlyFree,         "host_access/early-free",            kError) \
  X(kHandshake,         "host_access/handshake",             kCounted) \
  X(kUndefinedBranch,   "uninitialized/branch",              kError) \
  X(kUndefinedAddress,  "uninitialized/address",             kError) \
  X(kUndefinedResult,   "uninitialized/result",              kError) \
  X(kSteadyHeapGrowth,  "heap_growth/steady",                kError) \
  X(kUnprovenHeapGrowth, "heap_growth/unproven",             kCounted)
// clang-format on

enum class Rule : std::uint8_t {
#define MOCKDRIVER_ENUMERATOR(name, id, weight) name,
  MOCKDRIVER_RULES(MOCKDRIVER_ENUMERATOR)
#undef MOCKDRIVER_ENUMERATOR
};

struct RuleInfo {
  Rule rule;
  std::string_view id;  ///< Public contract. A `*` stands for a kind of command.
  FindingKind kind;
  Weight weight;
};

std::span<const RuleInfo> all_rules();
inline const RuleInfo& info_of(Rule rule) { return all_rules()[static_cast<std::size_t>(rule)]; }
inline FindingKind kind_of(Rule rule) { return info_of(rule).kind; }
inline Severity severity_of(Rule rule) {
  return info_of(rule).weight == Weight::kError ? Severity::kError : Severity::kWarning;
}

}  // namespace mockdriver::ledger
