#include "mockdriver/api/journal.h"

#include <fmt/core.h>

#include <cstdlib>
#include <string_view>

#include "mockdriver/core/random.h"
#include "mockdriver/ledger/modules.h"
#include "mockdriver/ledger/wording.h"
#include "mockdriver/os/files.h"
#include "mockdriver/os/self.h"
#include "mockdriver/os/stack_dump.h"
#include "mockdriver/scenario/scenario.h"

namespace mockdriver::api {
namespace {

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value ? value : "";
}

}  // namespace

std::string ledger_directory() {
  const std::string own = variable(ledger::kDirectoryVariable);
  const std::string open = variable(ledger::kOpenDirectoryVariable);
  return own.empty() || open.empty() || os::can_write_in(own) ? own : open;
}

void Journal::open() {
  recorder_ = std::make_unique<ledger::Recorder>(ledger_directory(),
                                                 recorder_ ? recorder_->next_stack() : 1);
  const std::string tracing = variable(scenario::kTraceVariable);
  if (!tracing.empty() && tracing != "0") recorder_->start_trace();
  ++generation_;
  calls_ = 0;
  failed_call = {};
  lasting_texts_ = {};
  threads_.clear();
  caller_number_ = last_own_caller_ = core::ThreadNumber::kNone;
  unwaited_.clear();
  describe_process();
  stop.reach_start();
}

void Journal::describe_process() {
  summary().program = recorder_->intern(os::program_path());
  for (const std::string& path : real_drivers_) recorder_->add_real_driver(path);
  if (recorder_->path().empty()) return;

  summary().test = recorder_->intern(variable(ledger::kTestVariable));
  summary().working_folder = recorder_->intern(os::working_folder());
  if (generation_ == 1) ancestors_ = os::arguments_of_ancestors();
  for (const std::vector<std::string>& ancestor : ancestors_) recorder_->add_ancestor(ancestor);
  const std::string open = variable(ledger::kOpenDirectoryVariable);
  os::stack_dump::prepare(
      (open.empty() ? recorder_->path() : open + '/' + os::file_name(recorder_->path())) +
      os::stack_dump::kFileExtension);
}

void Journal::note_caller(const core::HostThread& thread) {
  ledger::ThreadRecord*& record = threads_[thread.number];
  if (!record) {
    record =
        &recorder_->add(ledger::ThreadRecord{.number = static_cast<std::uint32_t>(thread.number),
                                             .id = static_cast<std::int32_t>(os::own_thread()),
                                             .stack = os::own_stack()});
  }
  caller_ = record;
  caller_number_ = thread.number;
  if (thread.runs_callbacks) return;
  const core::ThreadNumber before = std::exchange(last_own_caller_, thread.number);
  if (before != core::ThreadNumber::kNone && before != thread.number) summary().several_callers = 1;
}

void Journal::note_error(const core::HostThread& thread, std::string_view error) {
  if (const auto found = threads_.find(thread.number); found != threads_.end()) {
    found->second->calls.at(found->second->latest).error = recorder_->intern(error);
  }
}

void Journal::submitted(const core::Command& command) {
  if (command.kind() == core::CommandKind::kHost) return;
  if (stop.is_set()) [[unlikely]]
    stop.reach(command, *recorder_);
  ledger::Summary& state = summary();
  ++state.pending_count;
  ledger::PendingRecord& record = state.pending[command.id() % state.pending.size()];
  if (record.id != 0) return;
  const core::QueueName queue = command.queue();
  const std::string_view kernel = command.kernel_name();
  record = {.id = command.id(),
            .nth = command.nth(),
            .queue_serial = queue.serial,
            .queue_label = queue.label ? lasting_text(queue.label) : ledger::TextId::kNone,
            .kernel = kernel.empty() ? ledger::TextId::kNone : lasting_text(kernel),
            .stack = command.stack(),
            .kind = static_cast<std::uint32_t>(command.kind())};
}

void Journal::add_to_hash(std::uint64_t event) {
  std::uint64_t& hash = summary().schedule_hash;
  hash = core::mix(hash ^ calls_, event);
}

void Journal::trace(ledger::TraceRecord record) {
  if (record.time == 0) record.time = engine_.now();
  recorder_->trace(record);
}

std::size_t Journal::report(ledger::Finding finding) {
  // Such as "tests/test_a.py::test_b (call)". It changes as the process runs.
  const std::string pytest = variable("PYTEST_CURRENT_TEST");
  finding.test = pytest.substr(0, pytest.rfind(" ("));
  const std::size_t index = recorder_->report(finding);
  trace({.type = ledger::TraceRecord::Type::kFinding, .id = index});
  if (log_) {
    log_->warn(fmt::format("{}: {}", ledger::name_of(finding.kind()), ledger::message_of(finding)));
  }
  if (stop.is_set()) {
    stop.reach(ledger::name_of(finding.kind()), *recorder_,
               finding.parties.empty() ? ledger::StackId::kNone : finding.parties.front().stack);
  }
  return index;
}

void Journal::judge_unwaited_commands() {
  for (const auto& [finding, user] : unwaited_) {
    recorder_->set_rule(
        finding, user->observed() ? ledger::Rule::kEndedTooEarly : ledger::Rule::kNeverWaited);
  }
}

void Journal::note_real_driver(const void* code) {
  const std::string path = os::locate_code(core::address_of(code)).module;
  if (path.empty() || ledger::is_loader(path) || !real_drivers_.insert(path).second) return;
  recorder_->add_real_driver(path);
}

}  // namespace mockdriver::api
