#pragma once

#include <cstdint>

#include "mockdriver/api/call.h"

namespace mockdriver::level_zero {

/// On some devices Intel's driver turns an ordinary event into a counter-based one, if an in-order
/// immediate list is the first to use it. It then refuses two things that the specification allows.
class ImplicitCounter {
 public:
  /// It has been used in a way that only an ordinary event can be, and stays one.
  void rule_out() { state_ = State::kRuledOut; }
  void signal_in_order() {
    if (state_ != State::kRuledOut) state_ = State::kSignalled;
  }
  void reset_from_host() {
    if (state_ == State::kSignalled) state_ = State::kReset;
  }

  /// These throw on a strict profile, and warn on others.
  void signal_from_host(api::Call& call) const;
  void wait(api::Call& call, bool on_immediate_list, bool has_timestamps);

 private:
  enum class State : std::uint8_t { kUnused, kRuledOut, kSignalled, kReset };

  State state_ = State::kUnused;
};

}  // namespace mockdriver::level_zero
