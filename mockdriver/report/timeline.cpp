#include "mockdriver/report/timeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "mockdriver/core/vocabulary.h"
#include "mockdriver/os/files.h"

namespace mockdriver::report {
namespace {

using ledger::TraceRecord;
using StepType = Timeline::Step::Type;

/// The start or end of a list stands for this many of the commands before it, at most.
constexpr std::size_t kMostThroughBatch = 16;

bool same_place(const Stack& a, const Stack& b) {
  return std::ranges::equal(a, b, {}, &Frame::address, &Frame::address);
}

/// Whether the command has a part in the finding, as any party.
bool involves(const Finding& finding, const Timeline::Command& command) {
  return std::ranges::any_of(finding.facts.parties, [&](const ledger::Party& party) {
    return party.fields[ledger::field::kCommand] == command.name;
  });
}

class TimelineBuilder {
 public:
  TimelineBuilder(const ledger::Snapshot& snapshot, const Report& report,
                  const ResultNamer& result_name)
      : snapshot_(snapshot), report_(report), result_name_(result_name), line_{&snapshot} {}

  Timeline build() && {
    for (const TraceRecord& record : snapshot_.trace) read(record);
    line_.truncated = snapshot_.trace.size() >= ledger::kLongestTrace;
    // The rest, such as leaks, were found once the process had ended.
    for (std::size_t i = 0; i < report_.findings.size(); ++i) {
      if (is_unplaced(i)) place_finding(i, line_.end);
    }
    for (Timeline::Mark& mark : line_.marks) find_parties(mark);
    return std::move(line_);
  }

 private:
  void read(const TraceRecord& record) {
    line_.end = std::max(line_.end, record.time);
    switch (record.type) {
      case TraceRecord::Type::kCall:
        return begin_call(record);
      case TraceRecord::Type::kReturn:
        return end_call(record);
      case TraceRecord::Type::kSubmit:
        return submit(record);
      case TraceRecord::Type::kEdge:
        return order(record);
      case TraceRecord::Type::kComplete:
        return complete(record);
      case TraceRecord::Type::kLive:
        line_.levels[snapshot_.text(record.name)].push_back(
            {line_.calls.size(), record.time, record.value});
        return;
      case TraceRecord::Type::kFinding:
        return found(record);
      case TraceRecord::Type::kSwitch:
      case TraceRecord::Type::kDeparture:
        return change_thread(record);
      case TraceRecord::Type::kChoice:
      case TraceRecord::Type::kRuledOut:
      case TraceRecord::Type::kOption:
      case TraceRecord::Type::kAlternative:
        return;
    }
  }

  std::size_t add_step(StepType type, std::size_t index, std::uint64_t time) {
    line_.steps.push_back({type, index, time});
    return line_.steps.size() - 1;
  }

  const Stack& stack(ledger::StackId id) {
    const auto [entry, is_new] = line_.stacks.try_emplace(id);
    if (is_new) entry->second = symbolise(raw_stack(snapshot_, id));
    return entry->second;
  }

  void begin_call(const TraceRecord& record) {
    stack(record.stack);
    line_.threads = std::max(line_.threads, record.id);
    open_calls_[record.id].push_back(line_.calls.size());
    const std::size_t step = add_step(StepType::kCall, line_.calls.size(), record.time);
    line_.calls.push_back({record.name, record.stack, record.nth, record.id, step, record.time});
  }

  void change_thread(const TraceRecord& record) {
    stack(record.stack);
    add_step(StepType::kSwitch, line_.switches.size(), record.time);
    const ThreadSwitch& change = line_.switches.emplace_back(switch_in(snapshot_, record));
    line_.threads = std::max({line_.threads, change.from, change.to});
  }

  void end_call(const TraceRecord& record) {
    std::vector<std::size_t>& open = open_calls_[record.id];
    if (open.empty()) return;
    Timeline::Call& call = line_.calls[open.back()];
    open.pop_back();
    call.returned = std::max(record.time, call.started);
    call.result = static_cast<std::int32_t>(record.value);
    call.injected = record.nth != 0;
    const auto [name, is_new] = line_.result_names.try_emplace({call.name, call.result});
    if (is_new) name->second = result_name_(line_.name_of(call), call.result);
  }

  void submit(const TraceRecord& record) {
    const auto kind = static_cast<core::CommandKind>(record.kind);
    if (record.kind >= core::kCommandKindNames.size() || line_.calls.empty()) return;
    if (kind == core::CommandKind::kBatch) {
      batches_[record.id] = {};
      return;
    }
    const auto queue = static_cast<ledger::TextId>(record.value);
    const auto [known, is_new] = queues_.try_emplace(queue, line_.queues.size());
    if (is_new) line_.queues.push_back(snapshot_.text(queue));
    stack(record.stack);
    commands_[record.id] = line_.commands.size();
    line_.commands.push_back({.name = fmt::format("{}#{}", core::name_of(kind), record.nth),
                              .kernel = ledger::readable_kernel_name(snapshot_.text(record.name)),
                              .queue = known->second,
                              .stack = record.stack,
                              .submitted_step = line_.calls.back().step,
                              .submitted = record.time});
  }

  void order(const TraceRecord& record) {
    const auto earlier_id = static_cast<std::uint64_t>(record.value);
    std::vector<std::size_t> earlier;
    if (commands_.contains(earlier_id)) earlier = {commands_[earlier_id]};
    if (batches_.contains(earlier_id)) earlier = batches_[earlier_id];
    const bool is_batch = batches_.contains(record.id);
    if (!is_batch && !commands_.contains(record.id)) return;
    auto& after = is_batch ? batches_[record.id] : line_.commands[commands_[record.id]].after;
    for (const std::size_t index : earlier) {
      if (after.empty() || after.back() != index) after.push_back(index);
    }
    if (is_batch && after.size() > kMostThroughBatch) {
      after.erase(after.begin(), after.end() - kMostThroughBatch);
    }
  }

  void complete(const TraceRecord& record) {
    const auto known = commands_.find(record.id);
    if (known == commands_.end()) return;
    Timeline::Command& command = line_.commands[known->second];
    command.ended = record.time;
    command.started = std::min(static_cast<std::uint64_t>(record.value), record.time);
    command.failed = record.nth != 0;
    command.completed_step = add_step(StepType::kCompletion, known->second, record.time);
  }

  [[nodiscard]] bool is_unplaced(std::size_t finding) const {
    return std::ranges::count(line_.marks, finding, &Timeline::Mark::finding) == 0 &&
           std::ranges::any_of(report_.findings[finding].processes, [&](std::size_t process) {
             return report_.processes.at(process).argv == snapshot_.argv;
           });
  }

  void place_finding(std::size_t finding, std::uint64_t time) {
    line_.marks.push_back({finding, add_step(StepType::kFinding, finding, time)});
  }

  void found(const TraceRecord& record) {
    if (record.id >= snapshot_.findings.size() || !seen_findings_.insert(record.id).second) return;
    const ledger::Finding& made = snapshot_.findings[record.id];
    const auto same_party = [&](const ledger::Party& raw, const Party& shown) {
      return same_place(stack(raw.stack), shown.stack);
    };
    for (std::size_t i = 0; i < report_.findings.size(); ++i) {
      const Finding& finding = report_.findings[i];
      if (finding.kind() == made.kind() && is_unplaced(i) &&
          std::ranges::equal(made.parties, finding.parties, same_party)) {
        return place_finding(i, record.time);
      }
    }
  }

  /// A party is the commands from its stack that the finding names, or else its latest call.
  void find_parties(Timeline::Mark& mark) {
    const Finding& finding = report_.findings[mark.finding];
    for (std::size_t index = 0; index < finding.parties.size(); ++index) {
      const Party& party = finding.parties[index];
      if (party.stack.empty()) continue;
      std::set<ledger::StackId> ids;
      for (const auto& [id, frames] : line_.stacks) {
        if (same_place(frames, party.stack)) ids.insert(id);
      }
      if (!mark_commands(mark, finding, index, ids)) mark_call(mark, party, ids);
    }
  }

  bool mark_commands(Timeline::Mark& mark, const Finding& finding, std::size_t party,
                     const std::set<ledger::StackId>& ids) const {
    bool any = false;
    for (std::size_t i = 0; i < line_.commands.size(); ++i) {
      const Timeline::Command& command = line_.commands[i];
      if (!ids.contains(command.stack) || !involves(finding, command)) continue;
      mark.commands.push_back(i);
      if (!ids.contains(line_.calls[line_.steps[command.submitted_step].index].stack)) {
        // It was recorded into a list, by a call that is yet to be found.
        mark.roles.try_emplace(command.submitted_step, "executed");
        continue;
      }
      any = true;
      // Several commands may share a stack, and a role may name one of them.
      std::string& role = mark.roles[command.submitted_step];
      if (role.empty() ||
          finding.facts.parties[party].fields[ledger::field::kCommand] == command.name) {
        role = finding.parties[party].role;
      }
    }
    return any;
  }

  void mark_call(Timeline::Mark& mark, const Party& party,
                 const std::set<ledger::StackId>& ids) const {
    for (auto call = line_.calls.rbegin(); call != line_.calls.rend(); ++call) {
      if (call->step > mark.step || !ids.contains(call->stack)) continue;
      if (mark.roles.try_emplace(call->step, party.role).second) return;
    }
    // A thread that waits for a lock is in no call.
    for (std::size_t step = mark.step; step-- > 0;) {
      const Timeline::Step& each = line_.steps[step];
      if (each.type == StepType::kSwitch && ids.contains(line_.switches[each.index].stack) &&
          mark.roles.try_emplace(step, party.role).second) {
        return;
      }
    }
  }

  const ledger::Snapshot& snapshot_;
  const Report& report_;
  const ResultNamer& result_name_;
  Timeline line_;
  std::unordered_map<std::uint64_t, std::vector<std::size_t>> open_calls_;
  std::unordered_map<std::uint64_t, std::size_t> commands_;
  std::unordered_map<std::uint64_t, std::vector<std::size_t>> batches_;
  std::map<ledger::TextId, std::size_t> queues_;
  std::set<std::uint64_t> seen_findings_;
};

}  // namespace

std::string Timeline::place_of(ledger::StackId stack) const {
  const Stack& frames = stacks.at(stack);
  const bool has_users = std::ranges::any_of(frames, is_users);
  for (Frame frame : frames) {
    if (has_users ? !is_users(frame) : is_library_plumbing(frame)) continue;
    frame.function = short_name(frame.function);
    frame.file = os::file_name(frame.file);
    return to_string(frame);
  }
  return {};
}

std::vector<Timeline> timelines_of(const Outcome& outcome, const Report& report,
                                   const ResultNamer& result_name) {
  std::vector<const ledger::Snapshot*> snapshots;
  for (const Process& process : outcome.processes) {
    if (!process.snapshot.trace.empty()) snapshots.push_back(&process.snapshot);
  }
  std::ranges::stable_sort(snapshots, [](auto* a, auto* b) { return a->argv < b->argv; });
  std::vector<Timeline> timelines;
  timelines.reserve(snapshots.size());
  for (const ledger::Snapshot* snapshot : snapshots) {
    timelines.push_back(TimelineBuilder(*snapshot, report, result_name).build());
  }
  return timelines;
}

}  // namespace mockdriver::report
