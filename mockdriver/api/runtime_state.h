#pragma once

// The parts of the Runtime. Private to api.

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>

#include "mockdriver/api/registry.h"
#include "mockdriver/api/rule_book.h"
#include "mockdriver/api/runtime.h"
#include "mockdriver/checks/race.h"
#include "mockdriver/core/listener.h"
#include "mockdriver/os/log.h"

namespace mockdriver::api {

/// An entry point's place in the current ledger and scenario.
struct EntryState {
  ledger::CallRecord* record = nullptr;
  RuleBook::CallRules rules;
  bool tears_down = false;    ///< It destroys, releases, frees or resets.
  bool needs_device = false;  ///< It fails once the device is lost.
};

/// Also the engine's listener, which passes its events on to the rules, the checks and the ledger.
struct Runtime::State final : core::Listener {
  State(scenario::Scenario initial, scenario::Profile device);

  /// Starts a new ledger and rule book for `scenario`.
  void open_ledger();
  /// Takes the engine's lock. A forked child gets its own ledger here, so one that never calls the
  /// driver leaves none.
  void enter() {
    engine.enter();
    if (forked) [[unlikely]] {
      restart();
    }
  }
  void leave();
  void restart();
  void report(const ledger::Finding& finding);
  /// Notes that a round of the program's work may have ended here.
  void boundary(checks::GrowthTracker::Boundary boundary);
  void trace(ledger::TraceRecord record);

  void submitted(core::Command& command, std::span<const Ref<core::Object>> needs,
                 core::Plan& plan) override;
  void ordered(const core::Command& earlier, const core::Command& later) override;
  void completed(core::Command& command, std::span<const core::Access> accesses) override;
  core::CallbackPlan plan_callback() override;
  [[nodiscard]] bool wall_timeouts() const override { return scenario.wall_timeouts; }
  void synchronized(bool blocking) override;
  void chose(std::uint32_t option, std::uint32_t options) override;
  void helper_stepped() override;
  void found(ledger::Finding finding) override;
  void stuck(std::string_view wait_graph) override;

  scenario::Scenario scenario;
  const scenario::Profile profile;
  core::Engine engine;
  checks::RaceDetector races{engine.history(), engine.memory()};
  Registry registry;
  std::unique_ptr<os::Log> log = os::Log::from_environment();

  std::unique_ptr<ledger::Recorder> recorder;
  std::optional<RuleBook> rules;
  std::deque<EntryState> entries;
  /// Counts the ledgers; whatever points into one notes which.
  std::uint32_t generation = 0;
  std::uint64_t calls = 0;
  std::uint64_t threads = 0;

  std::uint64_t bytes_allocated = 0;
  std::uint64_t device_bytes_allocated = 0;
  bool forked = false;
  bool abandoning = false;  ///< Commands that end now belong to the ledger that is being left.
};

/// The call that this thread is in, or null.
Call* current_call();

/// Of a freed block.
checks::Epitaph epitaph_of(const core::Memory::Block& block);

}  // namespace mockdriver::api
