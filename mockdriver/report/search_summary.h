#pragma once

// What `explore`, `sweep` and `replay` add to a report.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "mockdriver/report/stack.h"

namespace mockdriver::report {

/// `--shard INDEX/COUNT`
struct ShardSummary {
  std::uint64_t index = 1;
  std::uint64_t count = 1;
};

struct ExploreSummary {
  std::uint64_t runs = 0;  ///< Until the first failure; shrinking is counted apart.
  std::uint64_t shrink_runs = 0;
  std::uint64_t orders = 0;
  bool every_order = false;
  bool out_of_time = false;
  std::string scenario;  ///< Of the failing run, as TOML; or empty.
  std::string saved;     ///< The replay file; or empty.
};

/// The faults at one site to which the program responded badly in one way.
struct SweepFailure {
  std::string response;
  std::uint64_t faults = 0;
  std::string rule;                   ///< Of the first.
  std::string details;                ///< What came of it.
  std::vector<std::string> findings;  ///< Ids.
  std::string repeat;
  bool fails = true;
};

struct SweepSite {
  std::string call;
  Stack stack;
  std::uint64_t calls = 0;
  std::map<std::string, std::uint64_t> responses;
  std::vector<SweepFailure> failures;
};

struct SweepSummary {
  std::uint64_t faults = 0;
  std::uint64_t untried = 0;  ///< For want of time.
  std::map<std::string, std::uint64_t> responses;
  std::vector<SweepSite> sites;
  std::string saved;
};

struct ReplaySummary {
  bool reproduced = false;
  std::string departure;  ///< Empty if the calls were those recorded.
};

}  // namespace mockdriver::report
