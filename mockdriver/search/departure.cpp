#include "mockdriver/search/departure.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

namespace mockdriver::search {
namespace {

using scenario::RecordedCall;
using scenario::Recording;

std::vector<std::size_t> in_recorded_order(const std::vector<History>& processes) {
  std::vector<std::size_t> order(processes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) {
    return std::tie(processes[i].program, processes[i].command_line);
  });
  return order;
}

std::uint64_t calls_made(const History& history) {
  if (!history.truncated) return history.calls.size();
  std::uint64_t total = 0;
  for (const auto& [name, count] : history.call_counts) total += count;
  return total;
}

/// Each thread's calls, whatever number the thread got.
template <typename Calls>
std::vector<std::vector<std::string_view>> by_thread(const Calls& calls) {
  std::map<std::uint32_t, std::vector<std::string_view>> threads;
  for (const auto& call : calls) threads[call.thread].push_back(call.name);
  std::vector<std::vector<std::string_view>> sequences;
  sequences.reserve(threads.size());
  for (auto& [thread, sequence] : threads) sequences.push_back(std::move(sequence));
  std::ranges::sort(sequences);
  return sequences;
}

std::optional<Departure> compare_calls(const Recording::Process& recorded, const History& history) {
  const bool threaded =
      history.threads > 1 ||
      std::ranges::any_of(recorded.calls, [](const RecordedCall& call) { return call.thread > 1; });
  const auto describe = [&](const auto& call) {
    return threaded ? fmt::format("{} on thread {}", call.name, call.thread) : call.name;
  };
  const auto [expected, made] = std::ranges::mismatch(
      recorded.calls, history.calls, [](const RecordedCall& a, const History::Call& b) {
        return a.name == b.name && a.thread == b.thread;
      });
  const auto number = static_cast<std::size_t>(made - history.calls.begin()) + 1;
  if (expected != recorded.calls.end() && made != history.calls.end()) {
    const bool interleaved = threaded && by_thread(recorded.calls) == by_thread(history.calls);
    return Departure{
        .text = fmt::format("call {} is {}, where the recording has {}{}", number, describe(*made),
                            describe(*expected),
                            interleaved ? "; each thread made its recorded calls, but they took "
                                          "turns differently"
                                        : ""),
        .stack = made->stack};
  }
  if (expected != recorded.calls.end()) {
    return Departure{fmt::format("it ended before call {}, where the recording has {}", number,
                                 describe(*expected))};
  }
  if (calls_made(history) == recorded.count) return std::nullopt;
  if (recorded.count == recorded.calls.size()) {
    return Departure{.text = fmt::format("call {} is {}, where the recording has ended", number,
                                         describe(*made)),
                     .stack = made->stack};
  }
  return Departure{fmt::format("it made {} calls instead of {}; the {} that are listed agree",
                               calls_made(history), recorded.count, recorded.calls.size())};
}

}  // namespace

std::vector<Recording::Process> record_calls(const std::vector<History>& processes) {
  std::vector<Recording::Process> recorded;
  std::size_t room = scenario::kMostRecordedCalls;
  for (const std::size_t index : in_recorded_order(processes)) {
    const History& history = processes[index];
    recorded.push_back({history.program, calls_made(history)});
    for (std::size_t i = 0; i < history.calls.size() && room != 0; ++i, --room) {
      recorded.back().calls.push_back({history.calls[i].name, history.calls[i].thread});
    }
  }
  return recorded;
}

std::optional<Departure> first_departure(const Recording& recording,
                                         const std::vector<History>& processes) {
  if (recording.processes.size() != processes.size()) {
    return Departure{fmt::format("the number of processes that used the driver is {} instead of {}",
                                 processes.size(), recording.processes.size())};
  }
  const std::vector<std::size_t> order = in_recorded_order(processes);
  for (std::size_t i = 0; i < order.size(); ++i) {
    const History& history = processes[order[i]];
    std::optional<Departure> departure = compare_calls(recording.processes[i], history);
    if (!departure) continue;
    departure->process = order[i];
    if (order.size() > 1) departure->text = "in " + history.command_line + ", " + departure->text;
    return departure;
  }
  return std::nullopt;
}

}  // namespace mockdriver::search
