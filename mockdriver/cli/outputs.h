#pragma once

// Where a report goes.

#include <string>

#include "mockdriver/cli/command.h"
#include "mockdriver/report/formats.h"

namespace mockdriver::cli {

/// --report, --junit, --sarif, --write-suppressions, --full, --quiet.
Options output_options();
report::TextStyle style_from(const Arguments& arguments);
/// Refuses any file to write that cannot be written, or that is another of the command's files.
/// Then it sets the old reports aside, so that none is taken for this run's, however that ends.
void prepare_outputs(const Arguments& arguments);
/// If it fails, the old file is back.
void write_output(const std::string& path, std::string_view text);
/// Writes the files that were asked for.
void write_outputs(const report::Report& report, const Arguments& arguments);
/// Shows the text and writes the files. Returns the exit status, or dies of the signal that
/// interrupted the run or that the program crashed with.
int publish(const report::Report& report, const Arguments& arguments);

/// A shell command, after the variables of this process that decide how a run goes.
std::string with_variables(const std::vector<std::string>& words);

/// The subcommand and its options, with those that came from variables spelt out, but for those
/// that name outputs and the one called `except`.
std::vector<std::string> words_of(const Arguments& arguments, std::string_view except);
/// A shell command that makes the same run.
std::string repeat_command(const Arguments& arguments);

}  // namespace mockdriver::cli
