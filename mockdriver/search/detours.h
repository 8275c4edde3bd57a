#pragma once

// Orders of threads that reach new pairs of call sites.
//
// A bug between threads needs one of them to stand at some place while another runs on from some
// other place. A run that follows a list of switches tells every switch that it could have made
// too, and the pair of places for each. A detour is such a run again, up to one of those switches.
// Each pair is tried once, and a detour in turn offers the pairs that only it has reached.
//
// Two cheap orders come first, because each reaches many pairs at once: every thread runs as soon
// as it exists, and the threads alternate at every point.

#include <map>
#include <unordered_set>
#include <vector>

#include "mockdriver/search/trial.h"

namespace mockdriver::search {

using Switches = std::vector<core::Switch>;

class Detours {
 public:
  /// `plain` is a run in the plain order. Shards split the pairs.
  Detours(const History& plain, Shard shard);

  /// Up to `count` of the most promising, or fewer if no more are known.
  std::vector<Switches> take(std::size_t count);
  /// Of a run that `take` has asked for. The order of these calls decides which come next.
  void learn(const History& run);

 private:
  struct Detour {
    std::size_t run;
    std::size_t departures;  ///< How many of that run's come first.
    core::Switch change;
  };

  Shard shard_;
  std::vector<Switches> openings_;
  std::vector<Switches> runs_;
  /// By rank, and then in the order of their discovery.
  std::multimap<std::size_t, Detour> waiting_;
  std::unordered_set<std::uint64_t> known_pairs_;
};

}  // namespace mockdriver::search
