#include "mockdriver/search/history.h"

#include <algorithm>
#include <functional>
#include <unordered_map>

#include "mockdriver/core/random.h"
#include "mockdriver/search/states.h"

namespace mockdriver::search {
namespace {

using ledger::TraceRecord;

core::Switch switch_in(const TraceRecord& record) {
  return {static_cast<core::ThreadNumber>(record.id), record.nth, record.wait,
          static_cast<core::ThreadNumber>(record.value)};
}

class TraceReader {
 public:
  TraceReader(const ledger::Snapshot& snapshot, History& history)
      : snapshot_(snapshot), history_(history) {}

  void read(const TraceRecord& record) {
    switch (record.type) {
      case TraceRecord::Type::kCall:
        return call(record);
      case TraceRecord::Type::kReturn:
        in_call_ = false;
        return;
      case TraceRecord::Type::kSubmit:
        return submit(record);
      case TraceRecord::Type::kComplete:
        return complete(record);
      case TraceRecord::Type::kChoice:
        history_.choices.push_back(
            {static_cast<std::uint32_t>(record.id), static_cast<std::uint32_t>(record.value)});
        return;
      case TraceRecord::Type::kDeparture:
        history_.departures.push_back(switch_in(record));
        return turn(record);
      case TraceRecord::Type::kSwitch:
      case TraceRecord::Type::kAlternative:
        return turn(record);
      case TraceRecord::Type::kRuledOut:
        if (in_call_) history_.calls.back().ruled_out = static_cast<std::int32_t>(record.value);
        return;
      default:
        return;
    }
  }

 private:
  [[nodiscard]] std::size_t current_call() const {
    return history_.calls.size() - (in_call_ ? 1 : 0);
  }

  void call(const TraceRecord& record) {
    const auto [thread, is_new] = threads_.try_emplace(record.id, history_.threads + 1);
    if (is_new) ++history_.threads;
    history_.calls.push_back({snapshot_.text(record.name), record.nth, thread->second, record.stack,
                              site(record.stack)});
    in_call_ = true;
  }

  std::size_t site(ledger::StackId stack) {
    const auto [known, is_new] = sites_.try_emplace(stack, history_.sites.size());
    if (is_new) {
      auto& frames = history_.sites.emplace_back();
      for (const ledger::Frame& frame : snapshot_.stack(stack)) {
        frames.push_back(
            core::mix(std::hash<std::string>{}(snapshot_.text(frame.module)), frame.offset));
      }
    }
    return known->second;
  }

  void turn(const TraceRecord& record) {
    const bool was_made = record.is_switch();
    std::uint64_t here = 0;
    for (const std::uint64_t frame : history_.sites[site(record.stack)])
      here = core::mix(here, frame);
    const auto to = static_cast<std::uint64_t>(record.value);
    // A thread that has not run yet is known only by its number.
    const std::uint64_t there = stops_.try_emplace(to, to).first->second;
    history_.turns.push_back({switch_in(record), core::mix(here, there),
                              snapshot_.text(record.name), !was_made && record.kind != 0,
                              was_made});
    if (was_made) stops_[record.id] = here;
  }

  void submit(const TraceRecord& record) {
    const auto kind = static_cast<core::CommandKind>(record.kind);
    if (record.kind >= core::kCommandKindNames.size() || kind == core::CommandKind::kHost ||
        kind == core::CommandKind::kBatch) {
      return;
    }
    commands_[record.id] = history_.commands.size();
    history_.commands.push_back({kind, record.nth, current_call()});
  }

  void complete(const TraceRecord& record) {
    const auto found = commands_.find(record.id);
    if (found == commands_.end()) return;
    History::Command& command = history_.commands[found->second];
    command.started = static_cast<core::Nanoseconds>(record.value);
    command.ended = record.time;
    history_.completions.push_back({found->second, current_call(), record.nth != 0});
    commands_.erase(found);
  }

  const ledger::Snapshot& snapshot_;
  History& history_;
  std::unordered_map<std::uint64_t, std::uint32_t> threads_;
  std::unordered_map<ledger::StackId, std::size_t> sites_;
  std::unordered_map<std::uint64_t, std::size_t> commands_;
  std::unordered_map<std::uint64_t, std::uint64_t>
      stops_;  ///< Where each thread last lost its turn.
  bool in_call_ = false;
};

/// A scenario file is UTF-8, which a command line need not be, and drops blanks at a value's end.
std::string literal_glob(const std::string& text) {
  std::string glob;
  for (const char& letter : text) {
    if (letter < ' ' || letter > '~' || (letter == ' ' && &letter == &text.back())) {
      glob += '*';
      continue;
    }
    if (letter == '*' || letter == '?' || letter == '[' || letter == '\\') glob += '\\';
    glob += letter;
  }
  return glob;
}

}  // namespace

History history_of(const ledger::Snapshot& snapshot) {
  History history;
  if (!snapshot.argv.empty()) {
    history.program = snapshot.argv[0].substr(snapshot.argv[0].rfind('/') + 1);
  }
  for (const std::string& word : snapshot.argv) {
    history.command_line += (&word == snapshot.argv.data() ? "" : " ") + word;
  }
  history.call_counts = snapshot.calls;
  history.truncated = snapshot.trace.size() >= ledger::kLongestTrace;
  history.has_threads = snapshot.summary.thread_switches != 0;
  TraceReader reader(snapshot, history);
  for (const TraceRecord& record : snapshot.trace) reader.read(record);
  name_states(snapshot, history.choices);
  return history;
}

std::string process_glob(const std::vector<History>& processes, std::size_t index) {
  if (processes.size() == 1) return {};
  // The name is preferred because arguments may change from run to run.
  const History& process = processes.at(index);
  const bool unique = std::ranges::count(processes, process.program, &History::program) == 1;
  return literal_glob(unique ? process.program : process.command_line);
}

}  // namespace mockdriver::search
