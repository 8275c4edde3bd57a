#pragma once

// The [replay] table, which makes a scenario a replay file.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mockdriver/scenario/adapter.h"

namespace mockdriver::scenario {

class Value;

/// Over all the processes of a recording. Later calls are only counted.
inline constexpr std::size_t kMostRecordedCalls = 100'000;

struct RecordedCall {
  std::string name;
  std::uint32_t thread = 1;  ///< Counts from 1 in the order of first calls.

  friend bool operator==(const RecordedCall&, const RecordedCall&) = default;
};

/// What a failing run did.
struct Recording {
  struct Process {
    std::string program;
    std::uint64_t count = 0;  ///< Of its calls, the first of which are listed.
    std::vector<RecordedCall> calls;
  };

  std::vector<std::string> failures;  ///< "KIND ID", "signal NAME", "timeout" or "exit N".
  bool heap_leaks = false;
  std::optional<Adapter> adapter;
  std::optional<double> timeout_seconds;
  std::vector<Process> processes;
};

/// Throws InputError.
Recording parse_recording(const Value& table);
std::string to_toml(const Recording& recording);

/// Words apart by blanks: a call's name, with "@2" after it if thread 2 made it. "*3" repeats the
/// call or the "( group )" that it follows.
std::string calls_text(const std::vector<RecordedCall>& calls);
/// Throws InputError, also for more than `most` calls.
std::vector<RecordedCall> parse_calls(std::string_view text, std::size_t most = kMostRecordedCalls);

}  // namespace mockdriver::scenario
