#pragma once

// The `crash` and `hang` findings: what each thread of a process was doing as it ended.

#include <string_view>

#include "mockdriver/report/outcome.h"
#include "mockdriver/report/raw_finding.h"

namespace mockdriver::report {

/// Reads a file in the form that os/stack_dump.h describes, which may be cut short.
StackDump parse_stack_dump(std::string_view text);

/// For a process that died of a fatal signal, or was running at the timeout.
RawFinding last_moments_of(const Process& process);

/// The same for a run in which no process that used the driver did so.
RawFinding last_moments_of(const Outcome& outcome);

/// The signal that a fault raised and that ended the program; or 0.
int fatal_signal_of(Outcome::Ending ending, int status);

}  // namespace mockdriver::report
