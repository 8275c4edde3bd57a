#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "mockdriver/core/ref.h"
#include "mockdriver/core/vocabulary.h"

namespace mockdriver::core {

/// For each thread, the host time up to which its observations are known. Copies share their
/// entries, so handing one from a thread to a lock and on to the next costs a pointer.
class VectorClock {
 public:
  [[nodiscard]] bool empty() const { return !entries_; }

  [[nodiscard]] bool covers(ThreadNumber thread, std::uint64_t time) const {
    if (empty()) return false;
    const auto found = std::ranges::lower_bound(entries_->list, thread, {}, &Entry::thread);
    return found != entries_->list.end() && found->thread == thread && found->time >= time;
  }

  [[nodiscard]] bool covers(const VectorClock& other) const;

  void join(const VectorClock& other) {
    if (other.entries_ && other.entries_ != entries_) join_different(other);
  }
  void advance(ThreadNumber thread, std::uint64_t time);

 private:
  struct Entry {
    ThreadNumber thread;
    std::uint64_t time;
  };
  /// Sorted by thread, and never changed once shared.
  struct Entries : Counted {
    std::vector<Entry> list;
  };

  [[gnu::noinline]] void join_different(const VectorClock& other);
  void add(const std::vector<Entry>& more);

  Ref<Entries> entries_;
};

}  // namespace mockdriver::core
