#include "mockdriver/search/orders.h"

#include <algorithm>
#include <utility>

namespace mockdriver::search {
namespace {

/// Few, so that most runs are left for seeded schedules once the orders prove too many.
constexpr std::size_t kLargestBatch = 32;
constexpr std::size_t kLongestScript = 2000;

bool followed(const Script& script, const History& history) {
  const auto& choices = history.choices;
  return history.threads <= 1 && !history.has_threads && choices.size() >= script.size() &&
         std::equal(
             script.begin(), script.end(), choices.begin(),
             [](std::uint32_t asked, const History::Choice& made) { return asked == made.taken; });
}

}  // namespace

std::vector<Script> Orders::next_batch() {
  // Sorted, so that it does not matter which run of the batch ended first.
  for (const auto& [script, choices] : std::exchange(reported_, {})) {
    if (state_ == State::kOpen) branch(script, choices);
  }
  if (state_ == State::kOpen && waiting_.empty()) state_ = State::kCovered;
  std::vector<Script> batch;
  for (; state_ == State::kOpen && !waiting_.empty() && batch.size() < kLargestBatch;
       waiting_.pop_front()) {
    batch.push_back(std::move(waiting_.front()));
  }
  return batch;
}

void Orders::report(const Script& script, const Trial& trial) {
  if (trial.processes.size() != 1 || !followed(script, trial.processes[0])) {
    state_ = State::kUnrepeatable;
  }
  if (state_ != State::kOpen) return;
  const History& history = trial.processes[0];
  if (history.choices.size() > kLongestScript || history.truncated) state_ = State::kTooMany;
  reported_[script] = history.choices;
}

bool Orders::is_new(History::NextState state) {
  const auto [known, is_first] = earliest_calls_.try_emplace(state.key, state.call);
  if (!is_first && known->second <= state.call) return false;
  known->second = state.call;
  return true;
}

void Orders::branch(const Script& script, const std::vector<History::Choice>& choices) {
  const Shard shard = script.empty() ? shard_ : Shard();
  std::size_t branches = 0;
  for (std::size_t point = script.size(); point < choices.size(); ++point) {
    const History::Choice& choice = choices[point];
    const bool compares = skips_equivalent_ && choice.state != 0;
    // Another run has gone on from here.
    if (compares && !visited_.insert(choice.state).second) return;
    if (compares && choice.next[0].key != 0) is_new(choice.next[0]);
    for (std::uint32_t option = 1; option < choice.options; ++option) {
      if ((compares && !is_new(choice.next[option])) || !shard.owns(branches++)) continue;
      if (++known_ > most_) {
        state_ = State::kTooMany;
        return;
      }
      Script& longer = waiting_.emplace_back(script);
      longer.resize(point);
      longer.push_back(option);
    }
  }
}

}  // namespace mockdriver::search
