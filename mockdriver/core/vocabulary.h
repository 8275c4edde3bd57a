#pragma once

// The terms that scenarios, traces and the engine share.

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <vector>

namespace mockdriver::core {

/// Virtual time, or a length of it.
using Nanoseconds = std::uint64_t;
inline constexpr Nanoseconds kForever = std::numeric_limits<Nanoseconds>::max();

inline Nanoseconds saturating_add(Nanoseconds a, Nanoseconds b) {
  return a > kForever - b ? kForever : a + b;
}

enum class Timing : std::uint8_t { kInstant, kLazy, kTimed, kRandom, kManual };
inline constexpr std::array<std::string_view, 5> kTimingNames = {"instant", "lazy", "timed",
                                                                 "random", "manual"};

enum class ThreadMode : std::uint8_t { kFree, kTurns };
inline constexpr std::array<std::string_view, 2> kThreadModeNames = {"free", "turns"};

/// Counts from 1: under `turns` in the order of creation, otherwise in that of first calls.
enum class ThreadNumber : std::uint32_t { kNone = 0 };

/// Why a thread gave up its turn.
enum class SwitchReason : std::uint8_t { kPreempted, kYielded, kBlocked, kEnded, kSetAside };

enum class CommandKind : std::uint8_t {
  kKernel,
  kCopy,
  kFill,
  kBarrier,
  kMarker,
  kSignal,
  kWait,
  kReset,
  kMap,
  kUnmap,
  kMigrate,    ///< Also prefetches and memory advice.
  kTimestamp,  ///< Writes timestamps to memory.
  kFree,
  kHost,   ///< Completed by the host: a user event.
  kBatch,  ///< The start or end of a command list or command buffer; holds no work of its own.
};
inline constexpr std::array<std::string_view, 15> kCommandKindNames = {
    "kernel", "copy",  "fill",    "barrier",   "marker", "signal", "wait", "reset",
    "map",    "unmap", "migrate", "timestamp", "free",   "host",   "batch"};

inline std::string_view name_of(Timing timing) {
  return kTimingNames.at(static_cast<std::size_t>(timing));
}
inline std::string_view name_of(ThreadMode mode) {
  return kThreadModeNames.at(static_cast<std::size_t>(mode));
}
inline std::string_view name_of(CommandKind kind) {
  return kCommandKindNames.at(static_cast<std::size_t>(kind));
}

/// A departure from the plain order of threads: at its `point`th scheduling point, `from` hands the
/// turn to `to`, which may be itself.
struct Switch {
  ThreadNumber from = ThreadNumber::kNone;
  std::uint64_t point = 0;
  /// Or the nth time after that point that it waits or yields. These are counted apart, since how
  /// often a thread waits depends on the others, and its points should not.
  std::uint16_t wait = 0;
  ThreadNumber to = ThreadNumber::kNone;

  bool operator==(const Switch&) const = default;
};

/// How commands are timed, and how threads take turns.
struct Schedule {
  Timing timing = Timing::kTimed;
  /// Under `random` it picks the style (uniform or by priorities, and how eager) and each choice.
  /// Under `turns` it also picks the order of threads, which for 0 is the plain one.
  std::uint64_t seed = 0;
  /// Under `random`, take `choices` in order instead of seeded ones, and option 0 after them.
  /// As a call begins, option 0 goes on with the call and option N completes the Nth oldest ready
  /// command and asks again. In a wait, option N completes the (N+1)th oldest. Only points with two
  /// or more options count. A trace records each choice, which lets a search cover every order.
  bool scripted = false;
  std::vector<std::uint32_t> choices;
  ThreadMode threads = ThreadMode::kFree;
  /// Under `turns`, make these departures from the plain order instead of seeded ones.
  std::optional<std::vector<Switch>> switches;
};

}  // namespace mockdriver::core
