#pragma once

// One verdict from the JSON reports of several runs, such as the shards of a search.

#include <set>
#include <span>
#include <string>
#include <vector>

#include "mockdriver/report/formats.h"

namespace mockdriver::report {

struct ReportFile {
  std::string name;
  std::string text;
};

struct Merged {
  struct Part {
    std::string name;  ///< Its file, and which shard it is.
    bool passed = false;
    std::string details;  ///< Why it failed, and how to repeat it.
    int exit = 0;
    std::size_t errors = 0;  ///< This and the next leave out expected findings.
    std::size_t warnings = 0;
    std::set<std::string> rules;  ///< Of the findings that failed it.
  };

  std::vector<Part> parts;
  std::vector<std::string> errors;  ///< Such as a shard that is missing.
  std::string summary;
  std::string json;

  [[nodiscard]] bool has_failure() const;
};

/// Throws std::runtime_error, naming the file, for one that is no report of format 1.
Merged merge_reports(std::span<const ReportFile> files);

std::string to_text(const Merged& merged, const TextStyle& style);
/// A row for each part, under `heading`, and then the verdict.
std::string to_table(const Merged& merged, std::string_view heading, const TextStyle& style);
std::string to_junit(const Merged& merged);

}  // namespace mockdriver::report
