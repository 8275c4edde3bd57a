#pragma once

#include <cstddef>
#include <optional>
#include <set>

#include "mockdriver/search/orders.h"
#include "mockdriver/search/workers.h"

namespace mockdriver::search {

struct ExploreOptions {
  std::size_t runs = 200;  ///< Of all shards together.
  Shard shard;
  bool orders_only = false;  ///< Leave callbacks and the device's timer as they are.
};

struct Exploration {
  Trial first;                   ///< The run under `instant`.
  std::optional<Trial> failing;  ///< The first that failed.
  std::size_t runs = 0;          ///< Up to and including that one.
  std::size_t seeded_runs = 0;
  Orders::State orders = Orders::State::kOpen;
  std::size_t orders_run = 0;
  bool out_of_time = false;
  std::set<std::size_t> rules_fired;  ///< In any run, by index.
};

/// Runs `base` under one schedule after another until it fails: the plain policies, then every
/// order if there are few enough, then seeded schedules that count up from `base`'s seed.
Exploration explore(Workers& workers, const scenario::Scenario& base,
                    const ExploreOptions& options);

}  // namespace mockdriver::search
