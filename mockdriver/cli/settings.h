#pragma once

// The options that several commands share, each group with the function that reads it. All throw on
// bad input, so call them before the program starts.

#include "mockdriver/cli/command.h"
#include "mockdriver/cli/job.h"
#include "mockdriver/report/judge.h"

namespace mockdriver::cli {

/// --scenario, --device, --timing, --seed, --checks, --polled-flags, --wall-timeouts.
Options scenario_options();
scenario::Scenario scenario_from(const Arguments& arguments);

/// --heap-leaks.
Options heap_options();
/// That, --adapter, --real, --timeout and --linger. The job also has the program and
/// scenario_from(arguments).
Options job_options();
Job job_from(const Arguments& arguments);

/// --fail-on, --error-exitcode, --expect, --known, --suppress, --no-default-suppressions.
Options policy_options();
report::Policy policy_from(const Arguments& arguments);

}  // namespace mockdriver::cli
