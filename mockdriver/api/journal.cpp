#include "mockdriver/api/journal.h"

#include <fmt/core.h>

#include <cstdlib>
#include <string_view>

#include "mockdriver/core/random.h"
#include "mockdriver/scenario/scenario.h"

namespace mockdriver::api {

std::string ledger_directory() {
  const char* const directory = std::getenv(ledger::kDirectoryVariable);
  return directory ? directory : "";
}

void Journal::open() {
  recorder_ = std::make_unique<ledger::Recorder>(ledger_directory(),
                                                 recorder_ ? recorder_->next_stack() : 1);
  const char* const tracing = std::getenv(scenario::kTraceVariable);
  if (tracing && *tracing != '\0' && std::string_view(tracing) != "0") recorder_->start_trace();
  ++generation_;
  calls_ = 0;
  last_kernel_ = {};
  last_caller_ = core::ThreadNumber::kNone;
}

void Journal::note_caller(core::ThreadNumber thread) {
  if (thread == core::ThreadNumber::kNone) return;
  if (last_caller_ != core::ThreadNumber::kNone) summary().several_callers = 1;
  last_caller_ = thread;
}

void Journal::add_to_hash(std::uint64_t event) {
  std::uint64_t& hash = summary().schedule_hash;
  hash = core::mix(hash ^ calls_, event);
}

void Journal::trace(ledger::TraceRecord record) {
  if (record.time == 0) record.time = engine_.now();
  recorder_->trace(record);
}

void Journal::report(const ledger::Finding& finding) {
  const std::size_t index = recorder_->report(finding);
  trace({.type = ledger::TraceRecord::Type::kFinding, .id = index});
  if (log_) log_->warn(fmt::format("{}: {}", ledger::name_of(finding.kind), finding.message));
}

}  // namespace mockdriver::api
