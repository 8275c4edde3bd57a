#include "mockdriver/forward/host_wait.h"

#include <fmt/core.h>

#include <atomic>
#include <chrono>
#include <thread>
#include <utility>

#include "mockdriver/api/runtime.h"
#include "mockdriver/forward/gates.h"
#include "mockdriver/forward/untraced.h"
#include "mockdriver/ledger/recorder.h"
#include "mockdriver/os/threads.h"

namespace mockdriver::forward {
namespace {

HostWait* newest_wait = nullptr;
bool waits_are_described = false;

// The watcher reads these with no lock.
std::atomic<std::uint64_t> waits_begun = 0;
std::atomic<std::uint64_t> oldest_wait = 0;  ///< By the count above; 0 if there is none.
std::atomic<bool> has_watcher = false;

}  // namespace

HostWait::HostWait(std::span<const core::CommandRef> commands, const Shadow* signal)
    : commands_(commands), signal_(signal), older_(std::exchange(newest_wait, this)) {
  const std::uint64_t number = ++waits_begun;
  if (!older_) oldest_wait = number;
  if (!has_watcher.exchange(true)) os::start_background_thread(watch);
}

HostWait::~HostWait() {
  HostWait** link = &newest_wait;
  while (*link != this) link = &(*link)->older_;
  *link = older_;
  if (!newest_wait) oldest_wait = 0;
  if (waits_are_described) describe_all();
}

// It ends once it has taken the lock, since from then on it counts as a thread of the program.
void HostWait::watch() {
  constexpr auto kLongWait = std::chrono::milliseconds(50);
  std::uint64_t seen = 0;
  do {
    seen = oldest_wait;
    std::this_thread::sleep_for(kLongWait);
  } while (seen == 0 || seen != oldest_wait);
  const api::Control control;
  describe_all();
  has_watcher = false;
}

void HostWait::describe_all() {
  waits_are_described = newest_wait != nullptr;
  if (!newest_wait) return Gates::instance().describe_holds();
  ledger::Stall all;
  for (const HostWait* wait = newest_wait; wait; wait = wait->older_) {
    const ledger::Stall stall = wait->describe();
    all.waits.insert(all.waits.begin(), stall.waits.begin(), stall.waits.end());
    all.held_by.insert(all.held_by.begin(), stall.held_by.begin(), stall.held_by.end());
  }
  api::Runtime::instance().recorder().set_stall(all);
}

ledger::Stall HostWait::describe() const {
  if (signal_ && !signal_->signaller && !signal_->host_signalled) {
    return {.waits = {fmt::format("the host waits for {}, which no submitted command signals",
                                  signal_->name())}};
  }
  const UntracedWaits& untraced = UntracedWaits::instance();
  std::vector<core::CommandRef> commands = untraced.late_signallers();
  commands.insert(commands.begin(), commands_.begin(), commands_.end());
  if (signal_) commands.insert(commands.begin(), signal_->signaller);
  return api::Runtime::instance().engine().describe_wait(
      commands, "the host",
      [&](const core::Command& command) { return untraced.cause_of(command); });
}

}  // namespace mockdriver::forward
