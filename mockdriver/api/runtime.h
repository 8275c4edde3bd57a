#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "mockdriver/api/call.h"
#include "mockdriver/scenario/scenario.h"
#include "mockdriver/scenario/topology.h"

namespace mockdriver::ledger {
class Recorder;
}

namespace mockdriver::api {

class DeviceMemory;
class ForeignMemory;
class Registry;

/// The process's one engine, ledger and scenario, set up from the environment on first use and
/// never destroyed. If the environment is wrong it says why and ends the process with status 125.
/// All but instance() needs the lock: hold a Call or a Control.
class Runtime {
 public:
  static Runtime& instance() {
    static Runtime runtime;
    return runtime;
  }

  core::Engine& engine();
  [[nodiscard]] const scenario::Profile& profile() const;
  [[nodiscard]] const scenario::Topology& topology() const;
  [[nodiscard]] const DeviceMemory& device_memory() const;
  ForeignMemory& foreign_memory();
  [[nodiscard]] const scenario::Scenario& scenario() const;
  ledger::Recorder& recorder();
  Registry& registry();

  /// Appends rules. They count their matches from now on.
  void add_rules(const std::vector<scenario::Rule>& rules);
  /// Makes threads take turns, or throws.
  void take_turns();
  /// --real calls the library that holds `code`.
  void note_real_driver(const void* code);
  /// Ends a round for the growth check. From then on only marks end rounds.
  void mark_round();
  /// See PolledFlags.
  void declare_flag(core::Range flag);
  /// For the end of a test: see State::wind_down() and api/census.h.
  void wind_down();
  void take_census();
  /// The ledger so far, for ledger::read.
  std::vector<std::byte> ledger_bytes();
  /// Starts afresh under `scenario`: a new ledger, clock, names and rule counters. Pending commands
  /// are abandoned. Objects that are alive stay usable, but are no longer counted. The device
  /// stays.
  void restart(scenario::Scenario scenario);

  struct State;
  State& state() { return *state_; }

 private:
  Runtime();

  State* state_ = nullptr;
};

/// Holds the lock for a test that steers the engine. Unlike a Call it is not counted, matches no
/// rule and costs no virtual time. Callbacks that it causes are delivered when it ends.
class Control {
 public:
  Control();
  Control(const Control&) = delete;
  Control& operator=(const Control&) = delete;
  ~Control();

  Runtime& runtime;

 private:
  core::Engine::Lock lock_;
};

}  // namespace mockdriver::api
