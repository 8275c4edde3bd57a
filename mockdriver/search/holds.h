#pragma once

#include <vector>

#include "mockdriver/search/trial.h"

namespace mockdriver::search {

enum class HoldOrder : bool {
  kByCall,  ///< Commands that completed during one call may complete in any order.
  kExact,
};

/// Rules under which `instant` timing completes each command where `trial` did. Those of one
/// process are in the order of completion.
std::vector<scenario::Rule> holds_for(const Trial& trial, HoldOrder order);

/// In place of a hold, makes the command so slow that only a wait completes it; the higher `rank`,
/// the slower. Unlike a hold, this cannot block a program that is later mended by adding a wait.
scenario::Rule slowed(scenario::Rule hold, std::size_t rank);

}  // namespace mockdriver::search
