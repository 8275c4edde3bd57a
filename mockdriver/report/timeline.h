#pragma once

// A traced run, laid out for display.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "mockdriver/report/report.h"

namespace mockdriver::report {

/// One process. Times are virtual, in nanoseconds.
struct Timeline {
  /// The calls, completions, thread switches and findings, in the order in which they happened.
  struct Step {
    enum class Type : std::uint8_t { kCall, kCompletion, kSwitch, kFinding };
    Type type = Type::kCall;
    std::size_t index = 0;  ///< In `calls`, `commands`, `switches` or Report::findings.
    std::uint64_t time = 0;
  };

  struct Call {
    ledger::TextId name = ledger::TextId::kNone;
    ledger::StackId stack = ledger::StackId::kNone;
    std::uint64_t nth = 0;
    std::uint64_t thread = 0;
    std::size_t step = 0;
    std::uint64_t started = 0;
    std::optional<std::uint64_t> returned;
    std::int32_t result = 0;
    bool injected = false;
  };

  struct Command {
    std::string name;  ///< Such as "kernel#3".
    std::string kernel;
    std::size_t queue = 0;
    ledger::StackId stack = ledger::StackId::kNone;
    std::size_t submitted_step = 0;
    std::optional<std::size_t> completed_step;
    std::uint64_t submitted = 0;
    std::uint64_t started = 0;
    std::uint64_t ended = 0;
    bool failed = false;
    std::vector<std::size_t> after;  ///< The commands that it was ordered after.

    [[nodiscard]] std::string title() const { return kernel.empty() ? name : name + ' ' + kernel; }
  };

  struct Level {
    std::size_t call = 0;
    std::uint64_t time = 0;
    std::int64_t live = 0;
  };

  /// Where a finding of the report lies.
  struct Mark {
    std::size_t finding = 0;
    std::size_t step = 0;
    std::map<std::size_t, std::string> roles;  ///< Of the steps that had a part in it.
    std::vector<std::size_t> commands;
  };

  const ledger::Snapshot* snapshot = nullptr;
  std::vector<Step> steps;
  std::vector<Call> calls;
  std::vector<Command> commands;
  std::vector<ThreadSwitch> switches;
  std::vector<std::string> queues;
  std::map<std::string, std::vector<Level>> levels;  ///< By kind of object.
  std::vector<Mark> marks;
  std::map<ledger::StackId, Stack> stacks;
  std::map<std::pair<ledger::TextId, std::int32_t>, std::string> result_names;
  std::uint64_t threads = 0;
  std::uint64_t end = 0;
  bool truncated = false;

  [[nodiscard]] const std::string& name_of(const Call& call) const {
    return snapshot->text(call.name);
  }
  [[nodiscard]] const std::string& result_of(const Call& call) const {
    return result_names.at({call.name, call.result});
  }
  /// In short, the user's own frame, or else the innermost that is not the standard library's.
  [[nodiscard]] std::string place_of(ledger::StackId stack) const;
};

using ResultNamer = std::function<std::string(std::string_view call, std::int32_t result)>;

/// `report` is the verdict on `outcome`, which must outlive the result.
std::vector<Timeline> timelines_of(const Outcome& outcome, const Report& report,
                                   const ResultNamer& result_name);

/// The JSON trace format, which Perfetto and chrome://tracing open.
std::string to_perfetto(const std::vector<Timeline>& timelines, const Report& report);

/// One page, which has no script and loads nothing. Files under `folder` are shown relative to it.
/// `scenario` is the run's, as text; it may be empty.
std::string to_html(const std::vector<Timeline>& timelines, const Report& report,
                    const std::string& folder, std::string_view scenario);

}  // namespace mockdriver::report
