#include "mockdriver/level_zero/implicit_counter.h"

#include <level_zero/ze_api.h>

#include "mockdriver/api/features.h"

namespace mockdriver::level_zero {

void ImplicitCounter::signal_from_host(api::Call& call) const {
  if (state_ != State::kSignalled && state_ != State::kReset) return;
  api::go_beyond_intel(call,
                       "a host signal of an event that an in-order immediate list has signalled",
                       ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
}

void ImplicitCounter::wait(api::Call& call, bool on_immediate_list, bool has_timestamps) {
  const bool may_go_back =
      state_ == State::kUnused || (state_ == State::kSignalled && has_timestamps);
  if (may_go_back && !on_immediate_list) rule_out();
  if (state_ != State::kReset) return;
  api::go_beyond_intel(
      call,
      "a wait ahead of the signal, for an event that an in-order immediate list has signalled",
      ZE_RESULT_ERROR_INVALID_ARGUMENT);
}

}  // namespace mockdriver::level_zero
