#include "mockdriver/cli/commands.h"
#include "mockdriver/cli/debugger.h"
#include "mockdriver/cli/outputs.h"
#include "mockdriver/cli/settings.h"
#include "mockdriver/cli/timeline_outputs.h"

namespace mockdriver::cli {
namespace {

int run_once(const Arguments& arguments) {
  Job job = job_from(arguments);
  job.trace = wants_timeline(arguments);
  report::Policy policy = policy_from(arguments);
  policy.trusts_test_runner = true;
  prepare_outputs(arguments);

  const report::Outcome outcome = run_job(job);
  report::Report report = report::judge(outcome, policy);
  report.repeat = repeat_command(arguments);
  return publish_and_debug(job, outcome, report, arguments);
}

}  // namespace

Command run_command() {
  return {.name = "run",
          .synopsis = "[OPTIONS] -- PROGRAM [ARGS...]",
          .summary = "Run a program on the mock driver and report",
          .description =
              "The program and all that it starts see mock devices only. The report goes to "
              "standard error when they have ended, however they end.",
          .options = scenario_options() + job_options() + policy_options() + output_options() +
                     timeline_options() + debugger_options(),
          .takes_program = true,
          .run = run_once};
}

}  // namespace mockdriver::cli
