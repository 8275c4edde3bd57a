#pragma once

// The parts of the Runtime. Private to api.

#include <cstdint>
#include <deque>
#include <optional>

#include "mockdriver/api/bindless_images.h"
#include "mockdriver/api/device_clock.h"
#include "mockdriver/api/device_memory.h"
#include "mockdriver/api/engine_events.h"
#include "mockdriver/api/foreign_memory.h"
#include "mockdriver/api/fresh_memory.h"
#include "mockdriver/api/journal.h"
#include "mockdriver/api/mapped_region.h"
#include "mockdriver/api/polled_flags.h"
#include "mockdriver/api/registry.h"
#include "mockdriver/api/rule_book.h"
#include "mockdriver/api/runtime.h"
#include "mockdriver/checks/race.h"
#include "mockdriver/core/host/host.h"

namespace mockdriver::api {

class HostAccess;

/// An entry point's place in the current ledger and scenario.
struct EntryState {
  ledger::CallRecord* record = nullptr;
  RuleBook::Matches rules;
  // From its scenario::EntryInfo.
  bool tears_down = false;
  bool provides = false;
  bool needs_device = false;
};

struct Runtime::State {
  State(scenario::Scenario initial, scenario::Profile device);

  /// Starts a new ledger and rule book for `scenario`.
  void open_ledger();
  [[gnu::cold]] void restart();
  /// Call with the lock just taken. A forked child gets its own ledger here, so one that goes
  /// straight on to exec leaves none.
  void follow_fork() {
    if (forked) [[unlikely]] {
      restart();
    }
  }
  /// Turns on the checks that the scenario names, and turns the others off.
  void apply_checks();
  /// Has threads take turns if the scenario says so. If they cannot, the ledger says why.
  void apply_thread_mode();
  /// The driver call that the thread with the lock is in, or null.
  [[nodiscard]] Call* current_call() const {
    core::Activity* const activity = host.has_current() ? host.current().activity : nullptr;
    return activity && activity->is_driver_call ? static_cast<Call*>(activity) : nullptr;
  }
  /// Completes the work that nobody waited for, so that its races and faults are found. The
  /// program's own memory may be gone by now, so nothing touches that.
  void wind_down();

  scenario::Scenario scenario;
  const scenario::Profile profile;
  const scenario::Topology topology;
  EngineEvents events{*this};
  core::Engine engine;
  core::Host& host = engine.host();
  Journal journal{engine};
  checks::RaceDetector races{engine.history(), engine.memory()};
  Registry registry;
  std::optional<RuleBook> rules;
  std::deque<EntryState> entries;
  DeviceClock device_clock;
  MappedRegion::List mapped_regions;
  BindlessImages bindless_images;
  PolledFlags flags;
  // Each is there while its check is on.
  HostAccess* host_access = nullptr;
  std::optional<FreshMemory> fresh;
  bool hooks_program = false;
  const std::size_t kernel_threads;  ///< Unless a check needs all on one.

  std::uint64_t bytes_allocated = 0;
  DeviceMemory device_memory{profile};
  ForeignMemory foreign_memory;
  std::set<std::string> used_beyond_device;
  /// Virtual time before the last restart. The program's own clocks go on across one.
  core::Nanoseconds earlier_time = 0;
  bool forked = false;
  bool winding_down = false;
  bool data_is_missing = false;  ///< A command has been left undone while winding down.
  bool runs_tests = false;       ///< A test has reset the driver, and judges the findings itself.
};

/// Of a freed block.
checks::Epitaph epitaph_of(const core::Memory::Block& block);

}  // namespace mockdriver::api
