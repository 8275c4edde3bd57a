#pragma once

#include "mockdriver/core/queue.h"

namespace mockdriver::level_zero {

/// What the specification promises of a command in a list that is not in-order.
///
/// A device signals, waits and resets as it reads the list: before it starts any later command, and
/// without waiting for the earlier ones to end. A hint has no event, so programs signal one after
/// it.
inline core::Order order_in_list(core::CommandKind kind, bool has_wait_list) {
  switch (kind) {
    case core::CommandKind::kBarrier:
      return has_wait_list ? core::kBeforeLater : core::kFullBarrier;
    case core::CommandKind::kSignal:
    case core::CommandKind::kWait:
    case core::CommandKind::kReset:
    case core::CommandKind::kMigrate:
      return core::kBeforeLater;
    default:
      return core::kUnordered;
  }
}

}  // namespace mockdriver::level_zero
