#include <algorithm>
#include <array>
#include <cstdlib>

#include "mockdriver/cli/commands.h"
#include "mockdriver/cli/outputs.h"
#include "mockdriver/cli/settings.h"
#include "mockdriver/cli/timeline_outputs.h"
#include "mockdriver/os/files.h"
#include "mockdriver/report/merge.h"

namespace mockdriver::cli {
namespace {

std::string ledger_folder(const Arguments& arguments) {
  if (!arguments.operands().empty()) return arguments.operands().front();
  const char* folder = std::getenv(ledger::kDirectoryVariable);
  if (folder && *folder != '\0') return folder;
  throw UsageError("name the folder that holds the ledgers, or set MOCKDRIVER_LEDGER_DIR");
}

int merge(const Arguments& arguments) {
  constexpr std::size_t kLargestReport = std::size_t{256} << 20U;
  for (const Option& option : arguments.command().options) {
    constexpr auto kTaken =
        std::to_array<std::string_view>({"report", "junit", "quiet", "full", "error-exitcode"});
    if (arguments.is_on_command_line(option.name) && std::ranges::count(kTaken, option.name) == 0) {
      arguments.refuse(option.name, "reports are merged as they were judged; give it to each run");
    }
  }
  const int failure_status = policy_from(arguments).error_exit_code;
  prepare_outputs(arguments);
  std::vector<report::ReportFile> files;
  for (const std::string& path : arguments.operands()) {
    files.push_back({path, os::read_file(path, kLargestReport + 1)});
    if (files.back().text.size() > kLargestReport)
      throw UsageError(path + " is larger than 256 MiB");
  }
  const report::Merged merged = report::merge_reports(files);
  tell(report::to_text(merged, style_from(arguments)));
  if (const auto path = arguments.value("report")) write_output(*path, merged.json);
  if (const auto path = arguments.value("junit")) write_output(*path, report::to_junit(merged));
  return merged.has_failure()    ? failure_status
         : merged.errors.empty() ? 0
                                 : report::kOwnErrorStatus;
}

int report_on_ledgers(const Arguments& arguments) {
  const std::vector<std::string>& operands = arguments.operands();
  if (operands.size() > 1 || (operands.size() == 1 && os::is_file(operands[0])))
    return merge(arguments);
  const report::Policy policy = policy_from(arguments);
  prepare_outputs(arguments);
  report::Outcome outcome;
  if (const auto path = arguments.value("scenario")) {
    outcome.rules = rule_labels(scenario::load_scenario(*path));
  }
  report::read_ledgers({ledger_folder(arguments)}, arguments.has("heap-leaks"), outcome);
  if (!outcome.processes.empty()) outcome.seed = outcome.processes.front().snapshot.summary.seed;
  for (const report::Process& process : outcome.processes) {
    if (!wants_timeline(arguments) || !process.snapshot.trace.empty()) continue;
    outcome.notes.emplace_back("a process that ran without MOCKDRIVER_TRACE=1 has no timeline");
  }
  return publish(nullptr, outcome, report::judge(outcome, policy), arguments);
}

}  // namespace

Command report_command() {
  const Options own = {
      {"scenario", "FILE", "The scenario that they ran under, each of whose rules must have fired"},
      {"heap-leaks", "", "Fail if the heap of any process was not checked"},
  };
  return {.name = "report",
          .synopsis = "DIR | REPORT.json... [OPTIONS]",
          .summary = "Judge the ledgers that runs with no wrapper left, or merge reports",
          .description =
              "DIR is the folder that MOCKDRIVER_LEDGER_DIR named, and by default the one that it "
              "names now. The ledgers are left as they are. Given the JSON reports of several "
              "runs, such as the shards of a search, it gives one verdict, which fails if any of "
              "them did or if a shard is missing.",
          .options = own + policy_options() + output_options() + timeline_options(),
          .most_operands = SIZE_MAX,
          .run = report_on_ledgers};
}

}  // namespace mockdriver::cli
