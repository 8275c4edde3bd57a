#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "mockdriver/core/command.h"

namespace mockdriver::core {

struct CallbackPlan {
  Nanoseconds delay = 0;
  bool on_calling_thread = false;
};

/// How the engine consults the scenario and feeds the checks and the ledger. It is called with the
/// lock held. The defaults change nothing.
class Listener {
 public:
  virtual ~Listener() = default;

  /// `plan` starts with the work's own duration.
  virtual void submitted(Command& /*command*/, std::span<const Ref<Object>> /*needs*/,
                         Plan& /*plan*/) {}
  virtual void ordered(const Command& /*earlier*/, const Command& /*later*/) {}
  virtual void completed(Command& /*command*/, std::span<const Access> /*accesses*/) {}
  virtual CallbackPlan plan_callback() { return {}; }
  /// Whether a wait that times out must also last its timeout in wall time.
  [[nodiscard]] virtual bool wall_timeouts() const { return false; }

  /// A wait succeeded, or a poll showed something new.
  virtual void synchronized(bool /*blocking*/) {}
  virtual void chose(std::uint32_t /*option*/, std::uint32_t /*options*/) {}
  virtual void helper_stepped() {}
  virtual void found(ledger::Finding /*finding*/) {}  // NOLINT(performance-unnecessary-value-param)
  /// What cannot go on at present; empty once something has.
  virtual void stuck(std::string_view /*wait_graph*/) {}
};

}  // namespace mockdriver::core
