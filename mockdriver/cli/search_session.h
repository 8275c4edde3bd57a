#pragma once

// What `explore` and `sweep` share: their options, progress, saved failures and ending.

#include <chrono>
#include <functional>
#include <string>
#include <string_view>

#include "mockdriver/cli/command.h"
#include "mockdriver/cli/program_runner.h"
#include "mockdriver/report/formats.h"
#include "mockdriver/search/workers.h"

namespace mockdriver::cli {

/// --save, --jobs, --time-budget, --shard, and all that `run` takes.
Options search_options();

class SearchSession {
 public:
  /// Runs `search`, and turns a run that cannot be used, or Ctrl-C, into an exit status.
  static int conduct(const Arguments& arguments, const std::function<int(SearchSession&)>& search);

  [[nodiscard]] const Arguments& arguments() const { return arguments_; }
  [[nodiscard]] const scenario::Scenario& base() const { return job_.scenario; }
  [[nodiscard]] const report::TextStyle& style() const { return style_; }
  [[nodiscard]] std::string fork_obstacle() const { return runner_.fork_obstacle(); }
  [[nodiscard]] search::Shard shard() const { return shard_; }
  search::Workers& workers() { return workers_; }
  /// Why the search stopped early.
  [[nodiscard]] static std::string_view early_end();

  /// A search that was interrupted has not passed.
  [[nodiscard]] int exit_status(bool failed) const;

  /// Writes the replay file of a traced run, and returns its name; or nothing, if none is wanted.
  /// A file that cannot be written is an error in `report`.
  std::string save(const search::Trial& trial, std::string_view description, bool expected,
                   report::Report& report) const;
  /// `mockdriver VERB`, the options of this command that it must share, and the program.
  [[nodiscard]] std::string command_line(std::vector<std::string> verb,
                                         const std::vector<std::string_view>& more = {}) const;

  /// Shows `text`, and writes the report and the timeline of `shown`. Returns the exit status.
  int finish(std::string_view text, report::Report report, const JudgedRun& shown);

 private:
  /// `obstacle` says why threads cannot take turns, if an earlier try has shown that.
  SearchSession(const Arguments& arguments, std::string obstacle);

  int search_once(const std::function<int(SearchSession&)>& search);

  [[nodiscard]] search::Workers::Options worker_options();
  void show_progress(std::string_view stage, std::size_t done, std::size_t total);
  void clear_progress();

  const Arguments& arguments_;
  std::string turns_obstacle_;
  Job job_;
  report::Policy policy_;
  report::TextStyle style_;
  search::Shard shard_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point shown_ = start_;
  bool progress_shown_ = false;
  ProgramRunner runner_;
  search::Workers workers_;
};

/// The end of what a captured run wrote, indented under a heading; or nothing.
std::string output_excerpt(std::string_view heading, std::string_view output);

}  // namespace mockdriver::cli
