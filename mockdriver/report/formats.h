#pragma once

#include <string>

#include "mockdriver/report/report.h"

namespace mockdriver::report {

struct TextStyle {
  bool colour = false;
  bool full = false;  ///< Every finding and frame, with whole names.
  bool quiet =
      false;  ///< Nothing for a run that passed with no findings but known and expected ones.
  std::string folder;  ///< Source files under it are shown relative to it.
};

/// Each ends with a newline, unless it is empty.
std::string to_text(const Stack& stack, const TextStyle& style = {});
std::string to_text(const Finding& finding, const TextStyle& style = {});
/// Also names the finding's processes, unless the report's only one is its command.
std::string to_text(const Finding& finding, const Report& report, const TextStyle& style = {});
std::string to_text(const Report& report, const TextStyle& style = {});

// The pieces of a report's text, for commands that make many runs.

/// The findings and remarks, without the verdict.
std::string body_text(const Report& report, const TextStyle& style);
/// The first line of a finding, for something that is none.
std::string heading_text(const Stack& stack, bool expected, std::string_view message,
                         std::string_view tag, const TextStyle& style);
std::string note_text(std::string_view text, const TextStyle& style);
std::string verdict_text(bool passed, std::string_view text, const TextStyle& style);

std::string to_json(const Report& report);
std::string to_junit(const Report& report);

/// A line for each switch, with where it happened.
std::string story_text(const std::vector<StoryLine>& story, const TextStyle& style);

}  // namespace mockdriver::report
