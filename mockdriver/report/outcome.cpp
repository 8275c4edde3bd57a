#include "mockdriver/report/outcome.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>

#include "mockdriver/os/child.h"
#include "mockdriver/os/files.h"
#include "mockdriver/os/heap_log.h"
#include "mockdriver/os/stack_dump.h"
#include "mockdriver/report/heap.h"
#include "mockdriver/report/last_moments.h"
#include "mockdriver/report/test_names.h"
#include "mockdriver/report/words.h"

namespace mockdriver::report {
namespace {

void read_ending(const std::string& path, const std::vector<std::string>& folders,
                 Process& process) {
  process.hung = os::is_file(path + kHungExtension);
  for (const std::string& folder : folders) {
    const std::string name = folder + '/' + os::file_name(path) + os::stack_dump::kFileExtension;
    if (const auto text = os::try_read_file(name)) process.dump = parse_stack_dump(*text);
  }
  ledger::Summary& summary = process.snapshot.summary;
  if (process.dump.signal != 0 || process.hung) summary.exited = 0;
  if (process.dump.signal != 0) process.exit = 128 + process.dump.signal;
  if (summary.exited != 0) process.exit = summary.exit_status & 0xff;
}

void read_ledger(const std::string& path, const std::vector<std::string>& folders,
                 Outcome& outcome) {
  Process process;
  try {
    const std::string bytes = os::read_file(path);
    process.snapshot = ledger::read(std::as_bytes(std::span(bytes)));
  } catch (const ledger::CorruptLedger& error) {
    // A wrapped run's folder is temporary, and so its names mean nothing.
    const std::string name = outcome.command.empty() ? path : "a process's ledger";
    outcome.errors.push_back(fmt::format("{} cannot be read: {}", name, error.what()));
    return;
  }
  const ledger::Summary& summary = process.snapshot.summary;
  const std::string name = shell_line(process.snapshot.argv);
  if (!process.snapshot.fatal_error.empty()) {
    outcome.errors.push_back(
        fmt::format("the driver could not start in {}: {}", name, process.snapshot.fatal_error));
  }
  if (summary.turns_obstacle != ledger::TextId::kNone) {
    outcome.turns_obstacle = process.snapshot.text(summary.turns_obstacle);
    outcome.errors.push_back(
        fmt::format("the threads of {} cannot take turns: {}", name, outcome.turns_obstacle));
  }
  read_ending(path, folders, process);
  // Under `turns` the engine starts in every process that could call the driver.
  if (summary.took_turns != 0 && summary.thread_switches == 0 && process.snapshot.calls.empty() &&
      process.snapshot.findings.empty() && process.dump.threads.empty()) {
    return;
  }
  if (summary.incomplete != 0) {
    outcome.errors.push_back(fmt::format("the ledger of {} is incomplete: {}", name,
                                         std::strerror(static_cast<int>(summary.incomplete))));
  }
  if (outcome.command.empty() && os::has_mapped(summary.pid, os::file_name(path))) {
    outcome.errors.push_back(name + " is still running, so its ledger is incomplete");
  }
  outcome.processes.push_back(std::move(process));
}

void read_heap_logs(const std::string& folder, bool required, Outcome& outcome) {
  // A long run can reuse a pid. The names sort by time.
  std::map<long, std::deque<std::string>> logs;
  for (const std::string& path : os::files_ending(folder, os::heap_log::kFileExtension)) {
    logs[std::strtol(os::file_name(path).c_str(), nullptr, 10)].push_back(path);
  }
  outcome.heap_checked = required || !logs.empty();
  for (Process& process : outcome.processes) {
    if (process.snapshot.summary.exited == 0) continue;
    std::deque<std::string>& own = logs[process.snapshot.summary.pid];
    HeapCheck check;
    if (!own.empty()) {
      check = parse_heap_log(os::read_file(own.front()));
      own.pop_front();
    } else if (required) {
      check.failure = "it ran without our LD_PRELOAD, or ended before the check";
    }
    const std::string name = shell_line(process.snapshot.argv);
    if (check.forked) {
      outcome.notes.push_back(fmt::format("the heap of a forked child of {} is not checked", name));
    } else if (!check.failure.empty()) {
      outcome.errors.push_back(
          fmt::format("--heap-leaks could not check {}: {}", name, check.failure));
    }
    process.lost = std::move(check.lost);
  }
}

}  // namespace

void read_ledgers(const std::vector<std::string>& folders, bool heap_leaks, Outcome& outcome) {
  for (const std::string& folder : folders) {
    for (const std::string& path : os::files_ending(folder, ledger::kFileExtension)) {
      read_ledger(path, folders, outcome);
    }
  }
  std::ranges::stable_sort(outcome.processes, {},
                           [](const Process& process) { return process.snapshot.summary.started; });
  read_heap_logs(folders.front(), heap_leaks, outcome);
  name_tests(outcome.processes);
}

}  // namespace mockdriver::report
