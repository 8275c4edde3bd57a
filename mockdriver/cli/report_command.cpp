#include <cstdlib>

#include "mockdriver/cli/commands.h"
#include "mockdriver/cli/outputs.h"
#include "mockdriver/cli/settings.h"
#include "mockdriver/cli/timeline_outputs.h"

namespace mockdriver::cli {
namespace {

std::string ledger_folder(const Arguments& arguments) {
  if (!arguments.operands().empty()) return arguments.operands().front();
  const char* folder = std::getenv(ledger::kDirectoryVariable);
  if (folder && *folder != '\0') return folder;
  throw UsageError("name the folder that holds the ledgers, or set MOCKDRIVER_LEDGER_DIR");
}

int report_on_ledgers(const Arguments& arguments) {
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
          .synopsis = "DIR [OPTIONS]",
          .summary = "Judge the ledgers that runs with no wrapper left",
          .description =
              "DIR is the folder that MOCKDRIVER_LEDGER_DIR named, and by default the one that it "
              "names now. The ledgers are left as they are.",
          .options = own + policy_options() + output_options() + timeline_options(),
          .most_operands = 1,
          .run = report_on_ledgers};
}

}  // namespace mockdriver::cli
