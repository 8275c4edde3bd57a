#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mockdriver/core/vocabulary.h"
#include "mockdriver/ledger/checks.h"
#include "mockdriver/scenario/recording.h"
#include "mockdriver/scenario/spelling.h"

namespace mockdriver::scenario {

/// Which of a rule's matches it acts on, counting from 1 in each process. By default, all.
struct Occurrence {
  std::optional<std::uint64_t> nth;
  std::optional<std::uint64_t> from;
  std::optional<double> probability;  ///< Seeded.
};

/// `hold_until`: the nth matching call begins, or the nth submitted command of a kind completes.
struct Release {
  std::string call;  ///< A glob; empty if `command` is set.
  std::optional<core::CommandKind> command;
  std::uint64_t nth = 1;
};

enum class CallbackThread : std::uint8_t { kDriver, kCaller };
inline constexpr std::array<std::string_view, 2> kCallbackThreadNames = {"driver", "caller"};

/// One [[rule]]. Every rule that matches applies; where two set the same thing, the first wins.
struct Rule {
  enum class Subject : std::uint8_t {
    kCall,      ///< call = GLOB
    kCommand,   ///< command = KIND or "*", name = GLOB
    kMemory,    ///< memory_budget = SIZE
    kBuild,     ///< fail_build = LOG
    kCallback,  ///< callback = { delay = DURATION, thread = "driver" or "caller" }
  };

  Subject subject = Subject::kCall;
  std::string location;  ///< "file:line", for messages.
  std::string process;   ///< A glob on the program's file name or whole command line; or empty.
  Occurrence occurrence;

  std::string call;
  std::optional<core::CommandKind> command;  ///< Unset: any kind but `host` and `batch`.
  std::string name;                          ///< A glob on a kernel's name; or empty.

  std::optional<std::int32_t> fail;  ///< The call returns this code, or the command fails with it.
  bool lose_device = false;          ///< As the call begins, or in place of the command.
  std::optional<core::Nanoseconds> takes;
  std::optional<Release> hold_until;
  bool hang = false;            ///< The command never completes.
  bool skip = false;            ///< The kernel's body is not run.
  bool not_ready_once = false;  ///< The first query says "not ready"; then it completes at once.
  std::uint64_t memory_budget = 0;
  std::string build_log;
  core::Nanoseconds callback_delay = 0;
  CallbackThread callback_thread = CallbackThread::kDriver;
};

struct Scenario {
  std::string device = "arc-a770";  ///< A built-in profile's name, or a file's path.
  core::Schedule schedule;
  bool names_threads = false;  ///< `schedule.threads` was given, and is not just the default.
  /// `device_clock`: the device's timer at the start, in ticks. Negative: that many before it
  /// wraps.
  std::optional<std::int64_t> device_clock;
  bool wall_timeouts = false;     ///< A wait that times out also lasts that long in wall time.
  bool flush_when_stuck = false;  ///< A wait that lacks only a flush is reported, and goes on.
  bool polled_flags = false;      ///< See api/polled_flags.h.
  ledger::Checks checks = ledger::Checks::by_default();
  /// The most threads that a launch may use; 0 for one on each processor. It is of the machine, so
  /// files do not hold it.
  std::size_t kernel_threads = 0;
  std::vector<Rule> rules;
  std::optional<Recording> recording;  ///< Of a replay file. to_toml leaves it out.
};

/// `origin` names the text in messages and rule locations. Throws InputError.
Scenario parse_scenario(std::string_view text, const std::string& origin);
Scenario load_scenario(const std::string& path);

/// The name of a check, or "all". Throws InputError.
ledger::Checks checks_named(std::string_view name);

/// MOCKDRIVER_SCENARIO, overridden by the variables of the single settings below.
Scenario scenario_from_environment();

/// A format 1 file that parses to the same scenario, for a person to read.
std::string to_toml(const Scenario& scenario);
/// The same, but its rules keep their `location`: a copy for the driver, whose messages must name
/// the user's file.
std::string to_toml_with_locations(const Scenario& scenario);
/// One rule's keys on one line, for messages.
std::string describe(const Rule& rule);

inline constexpr const char* kScenarioVariable = "MOCKDRIVER_SCENARIO";
inline constexpr const char* kDeviceVariable = "MOCKDRIVER_DEVICE";
inline constexpr const char* kTimingVariable = "MOCKDRIVER_TIMING";
inline constexpr const char* kThreadsVariable = "MOCKDRIVER_THREADS";
inline constexpr const char* kKernelThreadsVariable = "MOCKDRIVER_KERNEL_THREADS";
inline constexpr const char* kSeedVariable = "MOCKDRIVER_SEED";
inline constexpr const char* kChecksVariable = "MOCKDRIVER_CHECKS";
inline constexpr const char* kPolledFlagsVariable = "MOCKDRIVER_POLLED_FLAGS";
inline constexpr const char* kWallTimeoutsVariable = "MOCKDRIVER_WALL_TIMEOUTS";

/// Set to 1, the driver adds a trace of every call and command to its ledger.
inline constexpr const char* kTraceVariable = "MOCKDRIVER_TRACE";

}  // namespace mockdriver::scenario
