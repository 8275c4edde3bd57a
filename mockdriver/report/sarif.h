#pragma once

// Findings as SARIF 2.1.0, which code review shows beside the source.

#include <span>
#include <string>

#include "mockdriver/report/merge.h"
#include "mockdriver/report/report.h"

namespace mockdriver::report {

struct SarifSettings {
  std::string version;
  std::string root;  ///< Files under it are named relative to it.
  std::string (*explain)(const std::string& rule) = nullptr;
};

std::string to_sarif(const Report& report, const SarifSettings& settings);
/// One log with the run of each of these, in a category of its name.
std::string joined_sarif(std::span<const ReportFile> logs);

}  // namespace mockdriver::report
