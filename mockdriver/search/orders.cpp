#include "mockdriver/search/orders.h"

#include <algorithm>
#include <utility>

namespace mockdriver::search {
namespace {

bool followed(const Script& script, const History& history) {
  const auto& choices = history.choices;
  return history.threads <= 1 && !history.truncated && choices.size() >= script.size() &&
         std::equal(script.begin(), script.end(), choices.begin(),
                    [](std::uint32_t asked, History::Choice made) { return asked == made.taken; });
}

}  // namespace

std::vector<Script> Orders::next_batch() {
  if (state_ == State::kOpen && next_.empty()) state_ = State::kCovered;
  if (state_ != State::kOpen) return {};
  std::ranges::sort(next_);
  return std::exchange(next_, {});
}

void Orders::report(const Script& script, const Trial& trial) {
  if (trial.processes.size() != 1 || !followed(script, trial.processes[0])) {
    state_ = State::kUnrepeatable;
  }
  if (state_ != State::kOpen) return;
  const auto& choices = trial.processes[0].choices;
  std::size_t branch = 0;
  for (std::size_t point = script.size(); point < choices.size(); ++point) {
    for (std::uint32_t option = 1; option < choices[point].options; ++option) {
      if (script.empty() && !shard_.owns(branch++)) continue;
      if (++known_ > most_) {
        state_ = State::kTooMany;
        return;
      }
      Script& longer = next_.emplace_back(script);
      longer.resize(point);
      longer.push_back(option);
    }
  }
}

}  // namespace mockdriver::search
