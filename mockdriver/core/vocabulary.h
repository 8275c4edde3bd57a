#pragma once

// The terms that scenarios, traces and the engine share.

#include <array>
#include <cstdint>
#include <limits>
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
inline std::string_view name_of(CommandKind kind) {
  return kCommandKindNames.at(static_cast<std::size_t>(kind));
}

/// How commands are timed.
struct Schedule {
  Timing timing = Timing::kTimed;
  /// Under `random` it picks the style (uniform or by priorities, and how eager) and each choice.
  std::uint64_t seed = 0;
  /// Under `random`, take `choices` in order instead of seeded ones, and option 0 after them.
  /// As a call begins, option 0 goes on with the call and option N completes the Nth oldest ready
  /// command and asks again. In a wait, option N completes the (N+1)th oldest. Only points with two
  /// or more options count. A trace records each choice, which lets a search cover every order.
  bool scripted = false;
  std::vector<std::uint32_t> choices;
};

}  // namespace mockdriver::core
