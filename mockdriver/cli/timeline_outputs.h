#pragma once

// The outputs that need a traced run.

#include "mockdriver/cli/command.h"
#include "mockdriver/report/report.h"

namespace mockdriver::cli {

/// --timeline, --html. Name both to check_outputs.
Options timeline_options();
bool wants_timeline(const Arguments& arguments);

/// Writes the files that were asked for.
void write_timelines(const report::Outcome& outcome, const report::Report& report,
                     const Arguments& arguments);
/// publish(report, arguments), and the timelines too.
int publish(const report::Outcome& outcome, const report::Report& report,
            const Arguments& arguments);

}  // namespace mockdriver::cli
