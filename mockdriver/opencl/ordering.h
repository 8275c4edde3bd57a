#pragma once

#include "mockdriver/core/queue.h"

namespace mockdriver::opencl {

/// What the specification promises of a command in an out-of-order queue.
inline core::Order order_in_queue(core::CommandKind kind, bool has_wait_list) {
  switch (kind) {
    case core::CommandKind::kBarrier:
    case core::CommandKind::kWait:
      return has_wait_list ? core::kBeforeLater : core::kFullBarrier;
    case core::CommandKind::kMarker:
      return has_wait_list ? core::kUnordered : core::kAfterEarlier;
    default:
      return core::kUnordered;
  }
}

}  // namespace mockdriver::opencl
