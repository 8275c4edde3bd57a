#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "mockdriver/scenario/recording.h"
#include "mockdriver/search/history.h"

namespace mockdriver::search {

/// The calls of traced processes, in an order that does not depend on which started first.
std::vector<scenario::Recording::Process> record_calls(const std::vector<History>& processes);

/// Where a run first did something other than what was recorded.
struct Departure {
  std::string text;
  std::size_t process = 0;
  ledger::StackId stack = ledger::StackId::kNone;  ///< Of the call that departed, if one did.
};

std::optional<Departure> first_departure(const scenario::Recording& recording,
                                         const std::vector<History>& processes);

}  // namespace mockdriver::search
