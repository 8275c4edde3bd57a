#pragma once

// The outputs that need a traced run.

#include "mockdriver/cli/command.h"
#include "mockdriver/report/report.h"
#include "mockdriver/scenario/scenario.h"

namespace mockdriver::cli {

/// --timeline, --html.
Options timeline_options();
bool wants_timeline(const Arguments& arguments);

/// Writes the files that were asked for. `scenario` is null where it is not known.
void write_timelines(const scenario::Scenario* scenario, const report::Outcome& outcome,
                     const report::Report& report, const Arguments& arguments);
/// publish(report, arguments), and the timelines too.
int publish(const scenario::Scenario* scenario, const report::Outcome& outcome,
            const report::Report& report, const Arguments& arguments);

}  // namespace mockdriver::cli
