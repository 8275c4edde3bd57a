#pragma once

#include "mockdriver/core/goal.h"
#include "mockdriver/core/graph.h"

namespace mockdriver::core {

struct ForceLimits {
  Nanoseconds deadline = kForever;  ///< A running command that ends later is left alone.
  bool flush = false;               ///< Also flush the commands on the way.
};

/// Completes what `goal` depends on and nothing else, as far as it can, in one pass over the graph.
/// False if it completed nothing.
[[gnu::noinline]] bool force(Graph& graph, Goal& goal, ForceLimits limits);

}  // namespace mockdriver::core
