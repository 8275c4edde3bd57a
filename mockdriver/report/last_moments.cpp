#include "mockdriver/report/last_moments.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>
#include <tuple>

#include "mockdriver/core/command.h"
#include "mockdriver/ledger/modules.h"
#include "mockdriver/os/child.h"
#include "mockdriver/os/stack_dump.h"
#include "mockdriver/report/words.h"

namespace mockdriver::report {
namespace {

using ledger::Part;

struct DumpedModule {
  std::uint64_t bias = 0;
  std::uint64_t dynamic = 0;
  std::string path;
};

RawFrame frame_at(std::uint64_t address, const std::vector<DumpedModule>& modules) {
  const DumpedModule* best = nullptr;
  for (const DumpedModule& module : modules) {
    const bool holds = module.bias <= address && address <= module.dynamic;
    if (holds && (!best || module.dynamic < best->dynamic)) best = &module;
  }
  return best ? RawFrame{best->path, address - best->bias} : RawFrame();
}

ledger::Finding ending_by(int signal) {
  if (signal == 0) return {.rule = ledger::Rule::kTimeout};
  return {.rule = ledger::Rule::kFatalSignal,
          .fields = {ledger::field::kSignal(os::signal_name(signal))}};
}

/// Oldest first.
ledger::Texts last_calls(const ledger::Snapshot& snapshot, const ledger::ThreadRecord& thread) {
  ledger::Texts calls;
  for (std::size_t i = 1; i <= thread.calls.size(); ++i) {
    const auto& [name, error] = thread.calls.at((thread.latest + i) % thread.calls.size());
    if (name == ledger::TextId::kNone) continue;
    calls.push_back(snapshot.text(name));
    if (error != ledger::TextId::kNone) calls.back() += " (" + snapshot.text(error) + ')';
  }
  return calls;
}

/// The driver's own threads, while they run none of the program's code.
bool is_idle_helper(const RawStack& stack) {
  return std::ranges::all_of(stack, [](const RawFrame& frame) {
    return ledger::is_driver(frame.module) || ledger::is_language_runtime(frame.module);
  });
}

struct Thread {
  ledger::Party party;
  RawStack stack;
};

Thread thread_of(const ledger::Snapshot& snapshot, const ledger::ThreadRecord* record,
                 RawStack stack) {
  Thread thread{{Part::kStopped}, std::move(stack)};
  if (record) {
    thread.party.fields = {ledger::field::kThread(record->number),
                           ledger::field::kLastCalls(last_calls(snapshot, *record))};
  }
  return thread;
}

/// The one that crashed, then the others by number, then those that have none.
std::vector<Thread> threads_of(const Process& process) {
  const ledger::Snapshot& snapshot = process.snapshot;
  std::vector<Thread> threads;
  for (const StackDump::Thread& dumped : process.dump.threads) {
    const bool crashed = process.dump.signal != 0 && threads.empty();
    if (!crashed && is_idle_helper(dumped.stack)) continue;
    // The last, since the kernel gives an id out again.
    const auto record = std::find_if(snapshot.threads.rbegin(), snapshot.threads.rend(),
                                     [&](const auto& each) { return each.id == dumped.id; });
    threads.push_back(
        thread_of(snapshot, record == snapshot.threads.rend() ? nullptr : &*record, dumped.stack));
    if (crashed) threads.back().party.part = Part::kCrashed;
  }
  if (threads.empty()) {
    constexpr std::size_t kMostWithoutStacks = 8;
    for (const ledger::ThreadRecord& record : snapshot.threads) {
      if (threads.size() < kMostWithoutStacks) threads.push_back(thread_of(snapshot, &record, {}));
    }
  }
  std::ranges::sort(threads, {}, [](const Thread& thread) {
    const ledger::Fields& fields = thread.party.fields;
    return std::tuple(thread.party.part, !fields.has(ledger::field::kThread),
                      fields[ledger::field::kThread], thread.stack);
  });
  return threads;
}

void add_pending(const ledger::Snapshot& snapshot, ledger::Finding& finding) {
  auto records = snapshot.summary.pending;
  std::ranges::sort(records, {}, &ledger::PendingRecord::id);
  for (const ledger::PendingRecord& record : records) {
    if (record.id == 0 || record.kind >= core::kCommandKindNames.size()) continue;
    const std::string& label = snapshot.text(record.queue_label);
    finding.parties.push_back(
        {Part::kPending, record.stack,
         core::command_fields(
             static_cast<core::CommandKind>(record.kind), record.nth, snapshot.text(record.kernel),
             label.empty() ? "" : fmt::format("{}#{}", label, record.queue_serial))});
  }
  finding.fields.set(ledger::field::kPending(snapshot.summary.pending_count));
}

}  // namespace

StackDump parse_stack_dump(std::string_view text) {
  StackDump dump;
  std::vector<DumpedModule> modules;
  for (const std::string_view line : lines_of(text)) {
    std::istringstream words{std::string(line)};
    std::string first;
    words >> std::hex >> first;
    if (first == "signal") {
      words >> dump.signal;
    } else if (first == "module") {
      DumpedModule& module = modules.emplace_back();
      std::getline(words >> module.bias >> module.dynamic >> std::ws, module.path);
    } else if (first == "thread") {
      words >> dump.threads.emplace_back().id;
    } else if (first != "end" && !dump.threads.empty()) {
      dump.threads.back().stack.push_back(
          frame_at(std::strtoull(first.c_str(), nullptr, 16), modules));
    }
  }
  return dump;
}

RawFinding last_moments_of(const Process& process) {
  const std::vector<Thread> threads = threads_of(process);
  ledger::Finding finding = ending_by(process.dump.signal);
  for (const Thread& thread : threads) finding.parties.push_back(thread.party);
  add_pending(process.snapshot, finding);
  if (process.dump.threads.empty()) {
    finding.fields.set(ledger::field::kReason(
        "the program handles or blocks the signal itself, or another thread's stack overflowed"));
  }
  if (!process.snapshot.stall.held_by.empty()) {
    finding.fields.set(ledger::field::kHeldBy(process.snapshot.stall.held_by));
  }
  RawFinding raw = raw_finding(process.snapshot, std::move(finding));
  for (std::size_t i = 0; i < threads.size(); ++i) raw.stacks[i] = threads[i].stack;
  return raw;
}

RawFinding last_moments_of(const Outcome& outcome) {
  ledger::Finding finding = ending_by(fatal_signal_of(outcome.ending, outcome.status));
  finding.fields.set(ledger::field::kReason("it had not called the driver"));
  return raw_finding({}, std::move(finding));
}

int fatal_signal_of(Outcome::Ending ending, int status) {
  const int signal = status - 128;
  const bool is_fault = std::ranges::count(os::stack_dump::kFatalSignals, signal) != 0;
  return ending == Outcome::Ending::kSignalled && is_fault ? signal : 0;
}

}  // namespace mockdriver::report
