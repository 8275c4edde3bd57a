#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "mockdriver/api/debugger_stop.h"
#include "mockdriver/core/engine.h"
#include "mockdriver/core/host/thread.h"
#include "mockdriver/ledger/recorder.h"
#include "mockdriver/os/log.h"

namespace mockdriver::api {

/// Where the run is written down: the ledger, its trace and the log.
class Journal {
 public:
  /// A call that should have made, built or set something, and did not.
  struct FailedCall {
    std::uint32_t cascade = 0;
    const char* name = "";
    ledger::StackId stack = ledger::StackId::kNone;
  };

  explicit Journal(const core::Engine& engine) : engine_(engine) {}

  /// Starts a new ledger. Throws if it cannot be written.
  void open();

  [[nodiscard]] ledger::Recorder& recorder() const { return *recorder_; }
  [[nodiscard]] ledger::Summary& summary() const { return recorder_->summary(); }
  /// Null unless the user asked for a log.
  [[nodiscard]] os::Log* log() const { return log_.get(); }
  [[nodiscard]] bool is_detailed() const { return log_ || recorder_->tracing(); }
  /// Counts the ledgers; whatever points into one notes which.
  [[nodiscard]] std::uint32_t generation() const { return generation_; }

  void count_call(const core::HostThread& thread, ledger::TextId name) {
    ++calls_;
    if (thread.number != caller_number_) note_caller(thread);
    ledger::ThreadRecord& caller = *caller_;
    if (caller.calls[caller.latest].name != name) {
      caller.latest = (caller.latest + 1) % caller.calls.size();
    }
    caller.calls[caller.latest] = {name};
  }
  [[nodiscard]] std::uint64_t calls() const { return calls_; }
  [[nodiscard]] const std::map<core::ThreadNumber, ledger::ThreadRecord*>& threads() const {
    return threads_;
  }
  /// The thread's latest call has returned `error`.
  void note_error(const core::HostThread& thread, std::string_view error);

  // For the report of a crash or a hang.
  void submitted(const core::Command& command);
  void completed(const core::Command& command) const {
    if (command.kind() == core::CommandKind::kHost) return;
    ledger::Summary& state = summary();
    ledger::PendingRecord& record = state.pending[command.id() % state.pending.size()];
    if (record.id == command.id()) record.id = 0;
    --state.pending_count;
  }

  /// Makes the schedule's hash depend on `event`, and on how many calls came before it.
  void add_to_hash(std::uint64_t event);
  /// `text` must last, so that it can be known again by its address.
  ledger::TextId lasting_text(std::string_view text) {
    auto& [address, id] = lasting_texts_[core::address_of(text.data()) / 8 % lasting_texts_.size()];
    if (address != text.data())
      std::tie(address, id) = std::pair(text.data(), recorder_->intern(text));
    return id;
  }
  void trace(ledger::TraceRecord record);

  /// Returns its index in the ledger.
  [[gnu::cold]] std::size_t report(ledger::Finding finding);
  /// That `destroy_in_flight` finding is about work that is never waited for, unless the host
  /// observes `user` in the end.
  void watch_for_wait(std::size_t finding, const core::CommandRef& user) {
    unwaited_.try_emplace(finding, user);
  }
  void judge_unwaited_commands();

  /// --real calls the library that holds `code`.
  void note_real_driver(const void* code);
  [[nodiscard]] bool has_real_driver() const { return !real_drivers_.empty(); }
  [[nodiscard]] bool is_real_driver(const std::string& path) const {
    return real_drivers_.contains(path);
  }

  FailedCall failed_call;  ///< The latest.
  DebuggerStop stop;

 private:
  [[gnu::cold]] void note_caller(const core::HostThread& thread);
  void describe_process();

  const core::Engine& engine_;
  std::unique_ptr<os::Log> log_ = os::Log::from_environment();
  std::unique_ptr<ledger::Recorder> recorder_;
  std::uint32_t generation_ = 0;
  std::uint64_t calls_ = 0;
  std::array<std::pair<const char*, ledger::TextId>, 61> lasting_texts_{};
  std::map<core::ThreadNumber, ledger::ThreadRecord*> threads_;
  ledger::ThreadRecord* caller_ = nullptr;
  core::ThreadNumber caller_number_ = core::ThreadNumber::kNone;
  core::ThreadNumber last_own_caller_ = core::ThreadNumber::kNone;  ///< Of the program's threads.
  std::map<std::size_t, core::CommandRef> unwaited_;
  std::set<std::string> real_drivers_;
  std::vector<std::vector<std::string>> ancestors_;
};

/// Empty if the run has no `mockdriver` command around it.
std::string ledger_directory();

}  // namespace mockdriver::api
