#include "mockdriver/report/story.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace mockdriver::report {
namespace {

constexpr std::size_t kMostLines = 12;
constexpr std::size_t kLastSwitches = 2;

}  // namespace

ThreadSwitch switch_in(const ledger::Snapshot& snapshot, const ledger::TraceRecord& record) {
  return {.from = record.id,
          .to = static_cast<std::uint64_t>(record.value),
          .reason = static_cast<core::SwitchReason>(record.kind),
          .function = snapshot.text(record.name),
          .stack = record.stack,
          .departs = record.type == ledger::TraceRecord::Type::kDeparture,
          .time = record.time};
}

std::string describe(const ThreadSwitch& change) {
  const auto at = [&](std::string_view preposition) {
    return change.function.empty() ? "" : fmt::format(" {} {}", preposition, change.function);
  };
  if (change.from == change.to) {
    return fmt::format("thread {} keeps the turn{}", change.from, at("at"));
  }
  std::string what;
  switch (change.reason) {
    case core::SwitchReason::kPreempted:
      what = "is stopped" + at("at");
      break;
    case core::SwitchReason::kYielded:
      what = "gives way" + at("at");
      break;
    case core::SwitchReason::kBlocked:
      what = change.function.empty() ? "has run its callbacks" : "waits" + at("in");
      break;
    case core::SwitchReason::kEnded:
      what = "ends";
      break;
    default:
      what = "spins or is in a system call";
  }
  return fmt::format("thread {} {}, and thread {} runs", change.from, what, change.to);
}

std::vector<StoryLine> story_of(const ledger::Snapshot& snapshot) {
  std::vector<const ledger::TraceRecord*> switches;
  for (const ledger::TraceRecord& record : snapshot.trace) {
    if (record.is_switch()) switches.push_back(&record);
  }
  const std::size_t count = switches.size();
  std::set<std::size_t> told;
  for (std::size_t i = count; i-- > 0 && told.size() < kMostLines;) {
    if (count <= kMostLines || i + kLastSwitches >= count) told.insert(i);
    if (switches[i]->type != ledger::TraceRecord::Type::kDeparture) continue;
    told.insert({i, std::min(i + 1, count - 1)});
  }
  std::vector<StoryLine> story;
  std::size_t next = 0;
  for (const std::size_t index : told) {
    story.push_back({switch_in(snapshot, *switches[index]),
                     symbolise(raw_stack(snapshot, switches[index]->stack)), index - next});
    next = index + 1;
  }
  return story;
}

Stack telling_frames(const Stack& stack) {
  const auto is_users_line = [](const Frame& frame) {
    return is_users(frame) && !frame.file.empty();
  };
  Stack frames;
  for (const Frame& frame : stack) {
    if (is_library_plumbing(frame) || (!frames.empty() && !is_users_line(frame))) continue;
    frames.push_back(frame);
    if (is_users_line(frame)) break;
  }
  return frames;
}

}  // namespace mockdriver::report
