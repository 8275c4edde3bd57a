#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "mockdriver/core/engine.h"
#include "mockdriver/ledger/recorder.h"
#include "mockdriver/os/log.h"

namespace mockdriver::api {

/// Where the run is written down: the ledger, its trace and the log.
class Journal {
 public:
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

  void count_call(core::ThreadNumber thread) {
    ++calls_;
    if (thread != last_caller_) note_caller(thread);
  }
  /// Makes the schedule's hash depend on `event`, and on how many calls came before it.
  void add_to_hash(std::uint64_t event);
  /// `name` must be a lasting_copy(), so that a kernel that runs again is known by its address.
  ledger::TextId kernel_name(std::string_view name) {
    if (name.data() != last_kernel_.first) last_kernel_ = {name.data(), recorder_->intern(name)};
    return last_kernel_.second;
  }
  void trace(ledger::TraceRecord record);
  [[gnu::cold]] void report(const ledger::Finding& finding);

 private:
  [[gnu::cold]] void note_caller(core::ThreadNumber thread);

  const core::Engine& engine_;
  std::unique_ptr<os::Log> log_ = os::Log::from_environment();
  std::unique_ptr<ledger::Recorder> recorder_;
  std::uint32_t generation_ = 0;
  std::uint64_t calls_ = 0;
  std::pair<const char*, ledger::TextId> last_kernel_;
  core::ThreadNumber last_caller_ = core::ThreadNumber::kNone;
};

/// Empty if the run has no `mockdriver` command around it.
std::string ledger_directory();

}  // namespace mockdriver::api
