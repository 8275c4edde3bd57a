#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "mockdriver/checks/access_map.h"
#include "mockdriver/core/history.h"
#include "mockdriver/core/memory.h"
#include "mockdriver/ledger/finding.h"

namespace mockdriver::checks {

/// Finds accesses to the same bytes that nothing orders. For each byte it remembers the last write
/// and the reads and atomic accesses since, and asks the history whether they precede a new access,
/// so that the order which the run happened to take does not matter.
///
/// A masked write does not wipe out what came before it. That can only add races which are real.
/// A read skips the bytes where it shares the past of an earlier read that had no race, so that
/// many large reads of what many small writes left cost no more than one.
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

  AccessMap& map_of(core::AccessMode mode) { return maps_[static_cast<std::size_t>(mode)]; }
  void record(core::Command& command, const core::Access& access);
  void compare_read(const core::Command& command, const core::Access& access);
  void compare(const core::Command& command, const core::Access& access, core::Range range);
  void compare(const AccessMap::Entry& entry, Side earlier, Side later, core::Range range,
               const core::ByteMask* mask);
  [[nodiscard]] ledger::Finding describe(Race race) const;

  core::History& history_;
  const core::Memory& memory_;
  std::array<AccessMap, 4> maps_;  ///< By mode.
  std::vector<Race> races_;
  const core::Command* last_ordered_ = nullptr;
  /// Commands whose atomic writes the one being checked has read atomically.
  std::vector<const core::Command*> read_flags_of_;
};

}  // namespace mockdriver::checks
