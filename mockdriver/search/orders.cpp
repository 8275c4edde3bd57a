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
         std::equal(script.begin(), script.end(), choices.begin(),
                    [](std::uint32_t asked, History::Choice made) { return asked == made.taken; });
}

}  // namespace

std::vector<Script> Orders::next_batch() {
  // Sorted, so that it does not matter which run of the batch ended first.
  std::ranges::sort(found_);
  std::ranges::move(found_, std::back_inserter(waiting_));
  found_.clear();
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
  const auto& choices = trial.processes[0].choices;
  const Shard shard = script.empty() ? shard_ : Shard();
  std::size_t branches = 0;
  for (std::size_t point = script.size(); point < choices.size(); ++point) {
    branches += choices[point].options - 1;
  }
  known_ += shard.share_of(branches);
  if (known_ > most_ || choices.size() > kLongestScript || trial.processes[0].truncated) {
    state_ = State::kTooMany;
    return;
  }
  std::size_t branch = 0;
  for (std::size_t point = script.size(); point < choices.size(); ++point) {
    for (std::uint32_t option = 1; option < choices[point].options; ++option) {
      if (!shard.owns(branch++)) continue;
      Script& longer = found_.emplace_back(script);
      longer.resize(point);
      longer.push_back(option);
    }
  }
}

}  // namespace mockdriver::search
