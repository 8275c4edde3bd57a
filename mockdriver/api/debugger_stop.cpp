#include "mockdriver/api/debugger_stop.h"

#include <fmt/core.h>

#include <cstdlib>

#include "mockdriver/api/journal.h"
#include "mockdriver/ledger/modules.h"
#include "mockdriver/ledger/stop_point.h"
#include "mockdriver/os/debugger.h"
#include "mockdriver/os/files.h"
#include "mockdriver/os/self.h"

namespace mockdriver::api {

DebuggerStop::DebuggerStop() {
  const char* const value = std::getenv(ledger::kStopVariable);
  if (!value || ledger_directory().empty()) return;
  char* rest = nullptr;
  command_pid_ = static_cast<std::int32_t>(std::strtol(value, &rest, 10));
  if (*rest == ' ') place_ = rest + 1;
}

void DebuggerStop::announce() {
  place_.clear();
  os::allow_debugger(command_pid_);
  os::write_file(
      fmt::format("{}/{}{}", ledger_directory(), os::own_pid(), ledger::kStoppedExtension), "");
}

void DebuggerStop::reach_start() {
  for (const bool waits : {true, false}) {
    if (!is_set() || place_ != ledger::start_place(os::own_arguments(), waits)) continue;
    announce();
    if (waits) os::stop_in_debugger();
  }
}

void DebuggerStop::reach(std::string_view what, const ledger::Recorder& recorder,
                         ledger::StackId stack) {
  if (!place_.starts_with(ledger::stop_place(what, {}))) return;
  std::vector<std::uint64_t> offsets;
  for (const os::CodeLocation& frame : recorder.locations_of(stack)) {
    if (ledger::is_driver(frame.module) || ledger::is_loader(frame.module)) continue;
    offsets.push_back(frame.module.empty() ? 0 : frame.offset);
  }
  if (!ledger::stop_place(what, std::move(offsets)).starts_with(place_)) return;
  announce();
  os::stop_in_debugger();
}

void DebuggerStop::reach(const core::Command& submitted, const ledger::Recorder& recorder) {
  reach(fmt::format("{}#{}", name_of(submitted.kind()), submitted.nth()), recorder,
        submitted.stack());
}

}  // namespace mockdriver::api
