#pragma once

// Which test a process belongs to, as far as the command lines of its ancestors tell.

#include "mockdriver/report/outcome.h"

namespace mockdriver::report {

/// Sets Process::test and Process::under_test_runner. Call it once the runner has ended.
void name_tests(std::vector<Process>& processes);

}  // namespace mockdriver::report
