#pragma once

// Where a report goes.

#include <string>

#include "mockdriver/cli/command.h"
#include "mockdriver/report/formats.h"

namespace mockdriver::cli {

/// --report, --junit, --write-suppressions, --full, --quiet.
Options output_options();
report::TextStyle style_from(const Arguments& arguments);
/// Refuses any file to write that cannot be written, or that is another of the command's files.
void check_outputs(const Arguments& arguments);
/// Writes the files that were asked for.
void write_outputs(const report::Report& report, const Arguments& arguments);
/// Shows the text and writes the files. Returns the exit status, or dies of the signal that
/// interrupted the run.
int publish(const report::Report& report, const Arguments& arguments);

/// This command line again, with the options that came from variables spelt out, and without those
/// that only name outputs.
std::string repeat_command(const Arguments& arguments);

}  // namespace mockdriver::cli
