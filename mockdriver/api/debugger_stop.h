#pragma once

#include <string>
#include <string_view>

#include "mockdriver/core/command.h"
#include "mockdriver/ledger/recorder.h"

namespace mockdriver::api {

/// Holds the process for `--gdb`, the first time that it reaches the place that the command named.
class DebuggerStop {
 public:
  DebuggerStop();

  [[nodiscard]] bool is_set() const { return !place_.empty(); }
  void reach_start();
  [[gnu::cold]] void reach(std::string_view what, const ledger::Recorder& recorder,
                           ledger::StackId stack);
  [[gnu::cold]] void reach(const core::Command& submitted, const ledger::Recorder& recorder);

 private:
  void announce();

  std::int32_t command_pid_ = 0;
  std::string place_;
};

}  // namespace mockdriver::api
