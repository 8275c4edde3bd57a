#pragma once

// --gdb. The program runs a second time, just as it did the first, until the driver holds the
// process that reaches the finding. Only then does gdb attach, so it changes nothing that leads
// there, and the process may be any test of a suite.

#include "mockdriver/cli/command.h"
#include "mockdriver/cli/job.h"
#include "mockdriver/report/report.h"

namespace mockdriver::cli {

Options debugger_options();

/// Publishes the report of `job`, and then stops in gdb if that was asked for. Returns the status.
int publish_and_debug(const Job& job, const report::Outcome& outcome, report::Report report,
                      const Arguments& arguments);

}  // namespace mockdriver::cli
