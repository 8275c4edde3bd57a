#include "mockdriver/api/runtime.h"

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string_view>

#include "mockdriver/api/runtime_state.h"
#include "mockdriver/os/self.h"
#include "mockdriver/scenario/real.h"

namespace mockdriver::api {
namespace {

constexpr int kOwnErrorStatus = 125;

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

/// A run whose scenario or ledger is not in force must not look like a pass.
[[noreturn]] void give_up(const std::exception& error) {
  std::fprintf(stderr, "mockdriver: error: %s\n", error.what());
  try {
    ledger::Recorder(environment(ledger::kDirectoryVariable)).set_fatal_error(error.what());
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the status still tells.
  }
  os::end_process(kOwnErrorStatus);
}

/// In front of a real driver the engine only mirrors commands, and completes none by itself.
scenario::Scenario for_this_process(scenario::Scenario scenario) {
  if (!scenario::real_device()) return scenario;
  scenario::check_for_real(scenario);
  scenario.schedule.timing = core::Timing::kManual;
  return scenario;
}

void note_exit(int status) {
  Runtime::State& state = Runtime::instance().state();
  state.engine.enter();
  if (!state.forked) {
    state.recorder->summary().exit_status = status & 0xff;
    state.recorder->summary().exited = 1;
  }
  state.engine.unlock();
}

void follow_forks() {
  os::around_fork([] { Runtime::instance().engine().enter(); },
                  [] { Runtime::instance().engine().unlock(); },
                  [] {
                    Runtime::instance().state().forked = true;
                    Runtime::instance().engine().leave_in_child();
                  });
}

}  // namespace

Runtime::State::State(scenario::Scenario initial, scenario::Profile device)
    : scenario(std::move(initial)), profile(std::move(device)), engine(scenario.schedule, *this) {
  open_ledger();
}

void Runtime::State::open_ledger() {
  rules.reset();
  try {
    recorder = std::make_unique<ledger::Recorder>(environment(ledger::kDirectoryVariable),
                                                  recorder ? recorder->next_stack() : 1);
  } catch (const std::exception& error) {
    give_up(error);
  }
  const std::string tracing = environment(scenario::kTraceVariable);
  if (!tracing.empty() && tracing != "0") recorder->start_trace();
  recorder->summary().seed = scenario.schedule.seed;
  registry.open(*recorder);
  rules.emplace(engine, *recorder, scenario.schedule.seed);
  for (const scenario::Rule& rule : scenario.rules) rules->add(rule);
  entries.clear();
  ++generation;
  calls = threads = 0;
}

void Runtime::State::restart() {
  // First, because a forked child must not write to its parent's ledger.
  open_ledger();
  forked = false;
  abandoning = true;
  engine.restart(scenario.schedule);
  abandoning = false;
}

void Runtime::State::leave() {
  engine.catch_up();
  recorder->summary().virtual_time = engine.now();
  engine.unlock();
}

Runtime::Runtime() {
  try {
    scenario::Scenario scenario = for_this_process(scenario::scenario_from_environment());
    scenario::Profile profile = scenario::load_profile(scenario.device);
    state_ = new State(std::move(scenario), std::move(profile));
  } catch (const std::exception& error) {
    give_up(error);
  }
  os::on_process_exit(&note_exit);
  follow_forks();
}

core::Engine& Runtime::engine() { return state_->engine; }
const scenario::Profile& Runtime::profile() const { return state_->profile; }
const scenario::Scenario& Runtime::scenario() const { return state_->scenario; }
ledger::Recorder& Runtime::recorder() { return *state_->recorder; }
Registry& Runtime::registry() { return state_->registry; }

void Runtime::add_rules(const std::vector<scenario::Rule>& rules) {
  if (scenario::real_device()) scenario::check_for_real({.rules = rules});
  for (const scenario::Rule& rule : rules) {
    state_->scenario.rules.push_back(rule);
    state_->rules->add(rule);
  }
}

void Runtime::mark_round() { state_->registry.growth().mark(); }

std::vector<std::byte> Runtime::ledger_bytes() {
  state_->recorder->summary().virtual_time = engine().now();
  const std::span<const std::byte> bytes = state_->recorder->bytes();
  return {bytes.begin(), bytes.end()};
}

void Runtime::restart(scenario::Scenario scenario) {
  state_->scenario = for_this_process(std::move(scenario));
  state_->restart();
}

Control::Control() : runtime(Runtime::instance()) { runtime.state().enter(); }
Control::~Control() { runtime.state().leave(); }

std::uint64_t device_ticks(core::Nanoseconds time, std::uint32_t bits) {
  // A real timer has run for a while before any program starts.
  constexpr std::int64_t kDefaultStart = 1'000'000;
  const Runtime::State& state = Runtime::instance().state();
  const auto start =
      static_cast<std::uint64_t>(state.scenario.device_clock.value_or(kDefaultStart));
  const std::uint64_t ticks = start + time / state.profile.timer_resolution_ns;
  return bits >= 64 ? ticks : ticks & ((std::uint64_t{1} << bits) - 1);
}

}  // namespace mockdriver::api
