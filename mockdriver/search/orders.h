#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "mockdriver/search/trial.h"

namespace mockdriver::search {

/// The choices that a scripted run takes; after them it takes option 0.
using Script = std::vector<std::uint32_t>;

/// Lists every order of completions once, those with the fewest departures from "as late as
/// possible, oldest first" first. Each run of a script reveals the scripts that branch off it.
class Orders {
 public:
  enum class State : std::uint8_t {
    kOpen,
    kCovered,
    kTooMany,
    kUnrepeatable,  ///< Processes or threads make choices in an order that no script controls.
  };

  /// Gives up as soon as more than `most` orders are known. Shards split the first branches. With
  /// `skips_equivalent`, orders that lead to the same state (states.h) count as one.
  Orders(std::size_t most, Shard shard, bool skips_equivalent)
      : most_(most), shard_(shard), skips_equivalent_(skips_equivalent) {}

  [[nodiscard]] State state() const { return state_; }

  /// A few scripts to run next. Empty once the state is no longer kOpen.
  std::vector<Script> next_batch();
  /// Each script of a batch must be reported before the next batch, in any order.
  void report(const Script& script, const Trial& trial);

 private:
  void branch(const Script& script, const std::vector<History::Choice>& choices);
  bool is_new(History::NextState state);

  std::size_t most_;
  Shard shard_;
  bool skips_equivalent_;
  State state_ = State::kOpen;
  std::size_t known_ = 1;
  std::deque<Script> waiting_{Script{}};
  std::map<Script, std::vector<History::Choice>> reported_;  ///< In the present batch.
  std::unordered_set<std::uint64_t> visited_;
  std::unordered_map<std::uint64_t, std::size_t> earliest_calls_;  ///< By NextState::key.
};

}  // namespace mockdriver::search
