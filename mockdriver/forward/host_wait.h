#pragma once

#include <span>

#include "mockdriver/forward/shadow.h"

namespace mockdriver::forward {

/// Lives while a thread is blocked in the real driver, so that the report of a run that times out
/// can say what for. Wording that costs more than most waits, so a background thread does it, and
/// only for one that lasts. Made and destroyed under the lock.
class HostWait {
 public:
  /// Null commands are left out. `signal` is an event or fence that is waited for, or null.
  /// Both must outlive it.
  HostWait(std::span<const core::CommandRef> commands, const Shadow* signal);
  HostWait(const HostWait&) = delete;
  HostWait& operator=(const HostWait&) = delete;
  ~HostWait();

 private:
  static void watch();
  static void describe_all();
  [[nodiscard]] ledger::Stall describe() const;

  std::span<const core::CommandRef> commands_;
  const Shadow* signal_;
  HostWait* older_;
};

}  // namespace mockdriver::forward
