#pragma once

#include <cstddef>

#include "mockdriver/search/workers.h"

namespace mockdriver::search {

struct Shrunk {
  Trial trial;
  std::size_t runs = 0;
  bool repeats = true;  ///< False if the failing scenario passed when it was run again.
  bool minimal = true;  ///< False if the runs or the time ran out first.
};

/// Looks, in at most `most_runs`, for the simplest scenario that fails as `failing` did: the
/// fewest thread switches, and a plain policy, else `instant` with rules none of which can be left
/// out, else the failing schedule. `failing.scenario` is `base` with another schedule and perhaps
/// more settings. All of `base` but its schedule is kept.
Shrunk shrink(Workers& workers, const scenario::Scenario& base, Trial failing,
              std::size_t most_runs);

}  // namespace mockdriver::search
