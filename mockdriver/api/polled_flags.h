#pragma once

#include <span>
#include <vector>

#include "mockdriver/api/runtime.h"
#include "mockdriver/core/range_map.h"

namespace mockdriver::api {

/// Memory through which the program says that the host and the device synchronise. The host's loads
/// of it are not seen, so a command that writes a flag counts as observed once it completes.
class PolledFlags {
 public:
  /// With the scenario's `polled_flags`, any access this small to host-visible memory is to a flag.
  static constexpr std::size_t kLargest = 8;

  void declare(core::Range flag) {
    declared_.set(flag, true);
    has_declared_ = true;
  }
  /// The addresses now mean other memory.
  void forget(core::Range range) {
    if (has_declared_) declared_.set(range, false);
  }

  [[nodiscard]] bool has_declared() const { return has_declared_; }
  /// `bytes` are one access of a command.
  [[nodiscard]] bool covers(core::Range bytes, Runtime::State& state) const;

 private:
  core::RangeMap<bool> declared_;
  bool has_declared_ = false;
};

}  // namespace mockdriver::api
