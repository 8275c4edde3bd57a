#include "mockdriver/core/vector_clock.h"

namespace mockdriver::core {

bool VectorClock::covers(const VectorClock& other) const {
  return other.empty() || std::ranges::all_of(other.entries_->list, [&](const Entry& entry) {
           return covers(entry.thread, entry.time);
         });
}

void VectorClock::join_different(const VectorClock& other) {
  if (other.covers(*this)) {
    entries_ = other.entries_;
  } else if (!covers(other)) {
    add(other.entries_->list);
  }
}

void VectorClock::advance(ThreadNumber thread, std::uint64_t time) { add({{thread, time}}); }

void VectorClock::add(const std::vector<Entry>& more) {
  const Ref<Entries> sum = make<Entries>();
  std::vector<Entry>& list = sum->list;
  const std::vector<Entry>& own = entries_ ? entries_->list : more;
  list.resize(own.size() + more.size());
  std::ranges::merge(own, more, list.begin(), [](const Entry& a, const Entry& b) {
    return std::pair(a.thread, b.time) < std::pair(b.thread, a.time);
  });
  list.erase(std::ranges::unique(list, {}, &Entry::thread).begin(), list.end());
  entries_ = sum;
}

}  // namespace mockdriver::core
