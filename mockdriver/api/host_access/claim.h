#pragma once

#include <cstdint>
#include <vector>

#include "mockdriver/core/command.h"

namespace mockdriver::api {

/// Ranges by rising address, which neither meet nor overlap.
class RangeList {
 public:
  RangeList() = default;
  explicit RangeList(std::vector<core::Range> ranges);

  /// The first that overlaps `range`; or null.
  [[nodiscard]] const core::Range* find(core::Range range) const;
  [[nodiscard]] auto begin() const { return ranges_.begin(); }
  [[nodiscard]] auto end() const { return ranges_.end(); }

 private:
  std::vector<core::Range> ranges_;
};

/// A load or store by the host.
struct HostTouch {
  core::Range range;
  bool stores = false;
  std::uint64_t time = 0;  ///< The history's host time.
  ledger::StackId stack = ledger::StackId::kNone;
  bool noticed_late =
      false;  ///< Some of `range` changed after `time`, and `stack` is a later call's.
};

/// The host-visible bytes that a command uses, from its submission until the host observes it.
struct Claim {
  /// The bytes of its that `touch` may not touch; or null. A load conflicts only with a write.
  [[nodiscard]] const core::Range* conflict_with(const HostTouch& touch) const {
    const core::Range* const written = writes.find(touch.range);
    return written || !touch.stores ? written : reads.find(touch.range);
  }
  [[nodiscard]] bool is_mapping() const {
    return command->kind() == core::CommandKind::kMap ||
           command->kind() == core::CommandKind::kUnmap;
  }

  core::CommandRef command;
  ledger::Party party;  ///< Kept, because an observed command soon forgets it.
  RangeList reads;
  RangeList writes;
  RangeList reachable;       ///< Of a kernel, until it has run.
  bool is_forecast = false;  ///< Its reads and writes were known before it ran.
  bool may_signal_host = false;
  bool is_reported = false;
  std::uint64_t not_before = 0;  ///< Set at its completion.

  // What it has asked of the guards and of the watch.
  RangeList unreadable;
  RangeList unwritable;
  std::vector<core::Range> watched;
};

}  // namespace mockdriver::api
