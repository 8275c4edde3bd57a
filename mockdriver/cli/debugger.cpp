#include "mockdriver/cli/debugger.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <future>

#include "mockdriver/cli/outputs.h"
#include "mockdriver/cli/timeline_outputs.h"
#include "mockdriver/ledger/stop_point.h"
#include "mockdriver/os/self.h"
#include "mockdriver/os/tool.h"
#include "mockdriver/report/judge.h"
#include "mockdriver/report/raw_finding.h"
#include "mockdriver/report/words.h"
#include "mockdriver/scenario/spelling.h"

namespace mockdriver::cli {
namespace {

using ledger::FindingKind;

/// Selects the frame of the finding's line if it is on the stack, or else the program's innermost.
constexpr const char* kSelectFrame = R"(python
import os
frames = [gdb.newest_frame()] if gdb.selected_thread() else []
while frames and len(frames) < 1000 and frames[-1].older():
    frames.append(frames[-1].older())
def source(frame):
    line = frame.find_sal()
    return line.symtab and f"{os.path.basename(line.symtab.filename)}:{line.line}"
own = [frame for frame in frames if source(frame) == os.environ["MOCKDRIVER_GDB_LINE"]]
own += [frame for frame in frames if not gdb.solib_name(frame.pc())]
if own:
    own[0].select()
    gdb.execute("frame")
end
)";

struct Stop {
  std::string place;
  std::vector<std::string> commands = {"continue"};  ///< From attaching to the point of interest.
  double seconds_to_run = 0;                         ///< From the place to attaching.
  std::string line;                                  ///< The user's own, as "file:line".
};

const report::Finding* finding_to_debug(const report::Report& report, const Arguments& arguments) {
  const std::string wanted = arguments.value("gdb").value_or("");
  for (const report::Finding* finding : report.all_findings()) {
    if (wanted.empty() ? finding->fails
                       : wanted == finding->id || report::is_named(*finding, wanted)) {
      return finding;
    }
  }
  if (wanted.empty()) return nullptr;
  arguments.refuse("gdb", "no finding has the id, kind or rule " + scenario::cite(wanted));
}

std::string source_line(const report::Frame* frame) {
  return frame && !frame->file.empty()
             ? fmt::format("{}:{}", os::file_name(frame->file), frame->line)
             : "";
}

/// The driver does not see the heap, so gdb itself must stop at the allocation.
std::string breakpoint_for(const report::Finding& finding) {
  const report::Frame* const frame = report::user_frame_of(finding);
  if (!frame) return "break malloc";
  return frame->file.empty()
             ? fmt::format("break '{}'", frame->function)
             : fmt::format("break -source '{}' -line {}", os::file_name(frame->file), frame->line);
}

/// What a command does wrong comes to light in some later call, so its submission says more.
std::string culprit_of(const report::Finding& finding) {
  const std::vector<ledger::Party>& parties = finding.facts.parties;
  if (!parties.empty() && parties.front().part == ledger::Part::kSubmitted &&
      parties.front().fields.has(ledger::field::kCommandKind)) {
    return parties.front().fields[ledger::field::kCommand];
  }
  return std::string(ledger::name_of(finding.kind()));
}

Stop stop_for(const report::Finding& finding, const std::vector<std::string>& process,
              const Job& job) {
  std::vector<std::uint64_t> offsets;
  for (const report::Frame& frame : finding.stack()) offsets.push_back(frame.address.offset);
  Stop stop{.place = ledger::start_place(process, true),
            .line = source_line(report::user_frame_of(finding))};
  switch (finding.kind()) {
    case FindingKind::kLeak:
      stop.place = ledger::stop_place(finding.facts.fields[ledger::field::kObjects].at(0), offsets);
      break;
    case FindingKind::kGrowth:
      stop.place = ledger::stop_place(finding.facts.object, offsets);
      break;
    case FindingKind::kHeapLeak:
    case FindingKind::kHeapGrowth:
      stop.commands = {"continue", "set breakpoint pending on",
                       report::printable(breakpoint_for(finding)), "continue"};
      break;
    case FindingKind::kCrash:
      stop.commands = {"continue", "continue"};
      break;
    case FindingKind::kHang:
      stop.place = ledger::start_place(process, false);
      stop.commands = {};
      stop.seconds_to_run = job.timeout_seconds.value_or(0);
      break;
    default:
      stop.place = ledger::stop_place(culprit_of(finding), offsets);
  }
  return stop;
}

/// With no finding to stop at, a failed run stops where the driver starts in a process that failed.
std::optional<Stop> choose_stop(const report::Report& report, const Job& job,
                                const Arguments& arguments) {
  const report::Finding* const finding = finding_to_debug(report, arguments);
  if (finding && !finding->processes.empty()) {
    return stop_for(*finding, report.processes.at(finding->processes.front()).argv, job);
  }
  const auto failed = std::ranges::find_if(
      report.processes, [](const report::ProcessSummary& process) { return process.exit != 0; });
  if (failed == report.processes.end()) return std::nullopt;
  return Stop{.place = ledger::start_place(failed->argv, true)};
}

std::optional<std::string> stopped_pid(const RunFolder& folder) {
  for (const std::string& each : folder.all()) {
    const std::vector<std::string> files = os::files_ending(each, ledger::kStoppedExtension);
    if (!files.empty()) return std::filesystem::path(files.front()).stem();
  }
  return std::nullopt;
}

void attach(const std::string& gdb, const std::string& pid, const Stop& stop,
            const RunFolder& folder) {
  const std::string script = folder.own() + "/frame.gdb";
  os::write_file(script, kSelectFrame);
  // Nothing is fetched for the libraries, and quitting need not ask: the process is ours.
  os::ChildRequest request{.argv = {gdb, "-q", "-iex", "set debuginfod enabled off", "-iex",
                                    "set confirm off", "-p", pid},
                           .environment = {{"MOCKDRIVER_GDB_LINE", stop.line}}};
  for (const std::string& command : stop.commands)
    request.argv.insert(request.argv.end(), {"-ex", command});
  request.argv.insert(request.argv.end(), {"-x", script});
  os::run_child(request);
}

/// False if the program ended first.
bool run_to(const Stop& stop, Job job, const std::string& gdb) {
  os::StopFlag done;
  job.stop = &done;
  job.timeout_seconds.reset();
  job.environment[ledger::kStopVariable] = fmt::format("{} {}", os::own_pid(), stop.place);
  const RunFolder folder;
  const os::ChildRequest request = request_for(job, folder);
  const auto running = std::async(std::launch::async, os::run_child, std::cref(request));
  const auto ends_within = [&](double seconds) {
    return running.wait_for(std::chrono::duration<double>(seconds)) == std::future_status::ready;
  };
  try {
    std::optional<std::string> pid;
    while (!(pid = stopped_pid(folder))) {
      if (ends_within(0.01)) return false;
    }
    if (ends_within(stop.seconds_to_run)) return false;
    attach(gdb, *pid, stop, folder);
  } catch (...) {
    done.raise();
    throw;
  }
  done.raise();
  return true;
}

}  // namespace

Options debugger_options() {
  return {{"gdb", "ID|RULE",
           "Then run it again, and stop in gdb at this finding (default: the first that fails)",
           Option::Form::kOptional}};
}

int publish_and_debug(const Job& job, const report::Outcome& outcome, report::Report report,
                      const Arguments& arguments) {
  if (!arguments.has("gdb") || outcome.ending == report::Outcome::Ending::kInterrupted) {
    report.can_debug = std::ranges::any_of(report.findings, [](const report::Finding& finding) {
      return finding.fails && !finding.processes.empty();
    });
    return publish(&job.scenario, outcome, report, arguments);
  }
  const report::TextStyle style = style_from(arguments);
  tell(report::to_text(report, style));
  write_outputs(report, arguments);
  write_timelines(&job.scenario, outcome, report, arguments);

  const std::optional<Stop> stop = choose_stop(report, job, arguments);
  const auto gdb = os::find_tool("gdb");
  if (stop && !gdb) arguments.refuse("gdb", "gdb is not installed");
  tell(report::note_text(
      stop ? "running it again, to stop in gdb" : "there is nothing for gdb to stop at", style));
  if (stop && gdb && !run_to(*stop, job, *gdb)) {
    tell(report::note_text("the second run did not get there; --threads turns makes runs repeat",
                           style));
  }
  return report.exit;
}

}  // namespace mockdriver::cli
