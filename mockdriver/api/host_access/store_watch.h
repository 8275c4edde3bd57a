#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "mockdriver/core/access.h"
#include "mockdriver/os/threads.h"

namespace mockdriver::api {

/// Notices stores to the program's own memory by a hash of its contents. Its pages cannot be
/// protected: they also hold stacks, locks and the allocator's records. All but overlaps() needs
/// the engine's lock, and each `now` is the history's host time.
class StoreWatch {
 public:
  /// Commands that use the same range share one watch.
  void add(core::Range range, std::uint64_t now);
  void remove(core::Range range);
  void clear();
  /// In the child of a fork(), where a thread that is gone may have been reading.
  void recover_from_fork() { lock_.unlock(); }

  /// If the bytes have changed since the last look, the time of that look.
  std::optional<std::uint64_t> look(core::Range range, std::uint64_t now);
  [[nodiscard]] std::vector<core::Range> overlapping(core::Range range) const;
  [[nodiscard]] bool overlaps(core::Range range) const;

 private:
  struct Watch {
    std::size_t hash = 0;
    std::uint64_t time = 0;
    std::size_t users = 0;
  };
  using Key = std::pair<core::Address, core::Address>;

  /// Calls `visit(Range)` until it returns true, and returns whether it did.
  template <typename Visit>
  bool any_overlapping(core::Range range, const Visit& visit) const;

  mutable os::SpinLock lock_;
  std::map<Key, Watch> watches_;
  std::size_t longest_ = 0;
};

}  // namespace mockdriver::api
