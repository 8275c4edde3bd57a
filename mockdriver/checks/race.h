#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <vector>

#include "mockdriver/core/history.h"
#include "mockdriver/core/memory.h"
#include "mockdriver/ledger/finding.h"

namespace mockdriver::checks {

/// Finds accesses to the same bytes that nothing orders. For each byte it remembers the last write
/// and the reads and atomic accesses since, and asks the history whether they precede a new access,
/// so that the order which the run happened to take does not matter.
class RaceDetector {
 public:
  RaceDetector(core::History& history, const core::Memory& memory)
      : history_(history), memory_(memory) {}

  /// Call as each command completes. One finding for each command that it races with.
  std::vector<ledger::Finding> check(core::Command& command,
                                     std::span<const core::Access> accesses);
  /// The addresses now mean other memory.
  void forget(core::Range range);

 private:
  struct Segment {
    core::Address end = 0;
    core::CommandRef writer;
    std::vector<core::CommandRef> readers;
    std::vector<core::CommandRef> atomics;
    std::vector<core::CommandRef> atomic_readers;
  };
  using Segments = std::map<core::Address, Segment>;

  struct Side {
    const core::Command* command;
    core::AccessMode mode;
  };
  struct Race {
    Side earlier;
    Side later;
    core::Range range;
    bool by_luck = false;  ///< One thread saw the first end before another submitted the second.
  };

  Segments::iterator split_at(core::Address address);
  void record(core::Command& command, const core::Access& access);
  void compare(const Segment& segment, core::Range range, Side access);
  void compare(Side earlier, Side later, core::Range range);
  [[nodiscard]] ledger::Finding describe(Race race) const;
  void prune();

  core::History& history_;
  const core::Memory& memory_;
  Segments segments_;
  std::size_t prune_at_ = 0;
  std::vector<Race> races_;
  const core::Command* last_ordered_ = nullptr;
  /// Commands whose atomic writes the one being checked has read atomically.
  std::vector<const core::Command*> read_flags_of_;
};

}  // namespace mockdriver::checks
