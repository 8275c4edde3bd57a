#pragma once

#include <set>
#include <string>

#include "mockdriver/cli/search_session.h"
#include "mockdriver/search/sweep.h"

namespace mockdriver::cli {

struct SweepReport {
  /// The fault-free run's, with each finding that a fault caused added once, and the summary.
  report::Report report;
  std::string failures_text;
  /// The first that fails the sweep; or else the first that was expected; or null.
  const search::FaultResult* first_failure = nullptr;
};

/// Groups the results by site and decides the verdict. `accepted` responses do not fail it.
SweepReport report_on(const search::Sweep& sweep, const SearchSession& session,
                      const std::set<search::Response>& accepted);

/// Such as "zeEventCreate returns ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY at call 3".
std::string describe(const search::Fault& fault);
/// Such as "the program crashes".
std::string_view describe(search::Response response);

/// The responses to each entry point, as a table.
std::string table_of(const report::SweepSummary& summary);

}  // namespace mockdriver::cli
