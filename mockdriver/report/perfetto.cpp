#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <queue>

#include "mockdriver/report/formats.h"
#include "mockdriver/report/timeline.h"
#include "mockdriver/report/words.h"

namespace mockdriver::report {
namespace {

std::string json_string(std::string_view text) {
  std::string json = "\"";
  for (const char letter : printable(text)) {
    if (letter == '\n' || letter == '\t') {
      json += letter == '\n' ? "\\n" : "\\t";
      continue;
    }
    if (letter == '"' || letter == '\\') json += '\\';
    json += letter;
  }
  return json + '"';
}

std::string microseconds(std::uint64_t nanoseconds) {
  return fmt::format("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
}

struct Slice {
  std::uint64_t track = 0;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

class PerfettoWriter {
 public:
  explicit PerfettoWriter(const Report& report) : report_(report) {}

  void add(const Timeline& line) {
    line_ = &line;
    places_.clear();
    // Perfetto takes a thread's number to be unique on the machine, and a process's to be its
    // first.
    process_ = next_track_;
    const std::string name = shell_line(line.snapshot->argv);
    event("M", "process_name", process_,
          fmt::format(R"("args":{{"name":{}}})",
                      json_string(line.truncated ? name + " (the trace is cut short)" : name)));
    add_findings(new_track("findings"));
    add_commands(add_calls());
    add_turns();
    add_levels();
  }

  std::string finish() && {
    return "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[" + std::move(events_) + "\n]}\n";
  }

 private:
  void event(std::string_view phase, std::string_view name, std::uint64_t track,
             std::string_view rest) {
    events_ += fmt::format(R"({}{{"ph":"{}","name":{},"pid":{},"tid":{},{}}})",
                           events_.empty() ? "\n" : ",\n", phase, json_string(name), process_,
                           track, rest);
  }

  std::uint64_t new_track(const std::string& name) {
    event("M", "thread_name", next_track_,
          fmt::format(R"("args":{{"name":{}}})", json_string(name)));
    return next_track_++;
  }

  void slice(std::string_view category, std::string_view name, Slice where, std::string_view args) {
    event("X", name, where.track,
          fmt::format(R"("cat":"{}","ts":{},"dur":{},"args":{{{}}})", category,
                      microseconds(where.begin), microseconds(where.end - where.begin), args));
  }

  /// Each end binds to the slice that encloses its time.
  void arrow(std::string_view name, Slice from, Slice to) {
    const std::string common = fmt::format(R"("cat":"{}","id":{},"ts":)", name, ++arrows_);
    event("s", name, from.track, common + microseconds(from.begin));
    event("f", name, to.track,
          common + microseconds(std::max(to.begin, from.begin)) + R"(,"bp":"e")");
  }

  const std::string& place(ledger::StackId stack) {
    const auto [entry, is_new] = places_.try_emplace(stack);
    if (is_new) entry->second = json_string(line_->place_of(stack));
    return entry->second;
  }

  void add_findings(std::uint64_t track) {
    for (const Timeline::Mark& mark : line_->marks) {
      const Finding& finding = report_.findings.at(mark.finding);
      event("i", ledger::name_of(finding.kind()), track,
            fmt::format(R"("cat":"finding","s":"t","ts":{},"args":{{"id":{},"text":{}}})",
                        microseconds(line_->steps[mark.step].time), json_string(finding.id),
                        json_string(to_text(finding))));
    }
  }

  std::vector<Slice> add_calls() {
    std::map<std::uint64_t, std::uint64_t> tracks;
    std::vector<Slice> slices;
    for (const Timeline::Call& call : line_->calls) {
      const auto [track, is_new] = tracks.try_emplace(call.thread);
      if (is_new) track->second = new_track(fmt::format("host thread {}", call.thread));
      slices.push_back({track->second, call.started, call.returned.value_or(line_->end)});
      slice("call", line_->name_of(call), slices.back(),
            fmt::format(R"("nth":{},"result":{},"at":{}{})", call.nth,
                        json_string(call.returned ? line_->result_of(call) : "never returned"),
                        place(call.stack), call.injected ? R"(,"injected":true)" : ""));
    }
    return slices;
  }

  /// Slices on one track may not overlap, so a queue gets as many tracks as it needs.
  std::vector<Slice> lay_out_commands() {
    std::vector<Slice> slices;
    slices.reserve(line_->commands.size());
    for (const Timeline::Command& command : line_->commands) {
      const std::uint64_t begin = command.completed_step ? command.started : command.submitted;
      slices.push_back(
          {0, begin, std::max(command.completed_step ? command.ended : line_->end, begin + 1)});
    }
    std::vector<std::size_t> order(slices.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t i) {
      return std::pair(line_->commands[i].queue, slices[i].begin);
    });
    using Busy = std::pair<std::uint64_t, std::uint64_t>;  // Until when, and the track.
    std::map<std::size_t, std::priority_queue<Busy, std::vector<Busy>, std::greater<>>> tracks;
    for (const std::size_t i : order) {
      const std::size_t queue = line_->commands[i].queue;
      auto& busy = tracks[queue];
      if (!busy.empty() && busy.top().first <= slices[i].begin) {
        slices[i].track = busy.top().second;
        busy.pop();
      } else {
        slices[i].track = new_track(line_->queues[queue] +
                                    (busy.empty() ? "" : fmt::format(" ({})", busy.size() + 1)));
      }
      busy.emplace(slices[i].end, slices[i].track);
    }
    return slices;
  }

  void add_commands(const std::vector<Slice>& calls) {
    const std::vector<Slice> slices = lay_out_commands();
    for (std::size_t i = 0; i < slices.size(); ++i) {
      const Timeline::Command& command = line_->commands[i];
      const char* state = command.failed ? "failed" : "complete";
      slice("command", command.title(), slices[i],
            fmt::format(R"("state":"{}","submitted_ns":{},"at":{})",
                        command.completed_step ? state : "never completed", command.submitted,
                        place(command.stack)));
    }
    for (std::size_t i = 0; i < slices.size(); ++i) {
      const Timeline::Command& command = line_->commands[i];
      arrow("submission", calls[line_->steps[command.submitted_step].index], slices[i]);
      for (const std::size_t earlier : command.after)
        arrow("dependency", slices[earlier], slices[i]);
    }
  }

  /// One track, with a slice for each stretch in which a thread had the turn.
  void add_turns() {
    if (line_->switches.empty()) return;
    const std::uint64_t track = new_track("thread switches");
    std::uint64_t begin = 0;
    for (const ThreadSwitch& change : line_->switches) {
      slice("turn", fmt::format("thread {}", change.from),
            {track, begin, std::max(begin, change.time)},
            fmt::format(R"("until":{},"chosen":{},"at":{})", json_string(describe(change)),
                        change.departs, place(change.stack)));
      begin = std::max(begin, change.time);
    }
    slice("turn", fmt::format("thread {}", line_->switches.back().to), {track, begin, line_->end},
          "");
  }

  void add_levels() {
    for (const auto& [kind, levels] : line_->levels) {
      for (const Timeline::Level& level : levels) {
        event("C", kind, process_,
              fmt::format(R"("ts":{},"args":{{"live":{}}})", microseconds(level.time), level.live));
      }
    }
  }

  const Report& report_;
  const Timeline* line_ = nullptr;
  std::string events_;
  std::map<ledger::StackId, std::string> places_;
  std::uint64_t process_ = 1;
  std::uint64_t next_track_ = 1;
  std::uint64_t arrows_ = 0;
};

}  // namespace

std::string to_perfetto(const std::vector<Timeline>& timelines, const Report& report) {
  PerfettoWriter writer(report);
  for (const Timeline& timeline : timelines) writer.add(timeline);
  return std::move(writer).finish();
}

}  // namespace mockdriver::report
