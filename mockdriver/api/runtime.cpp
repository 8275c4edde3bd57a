#include "mockdriver/api/runtime.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <optional>
#include <stdexcept>
#include <string_view>

#include "mockdriver/api/census.h"
#include "mockdriver/api/forks.h"
#include "mockdriver/api/host_access/host_access.h"
#include "mockdriver/api/posix/takeover.h"
#include "mockdriver/api/program_hooks.h"
#include "mockdriver/api/runtime_state.h"
#include "mockdriver/os/self.h"
#include "mockdriver/scenario/real.h"

namespace mockdriver::api {
namespace {

constexpr int kOwnErrorStatus = 125;

/// A run whose scenario or ledger is not in force must not look like a pass.
[[noreturn]] void give_up(const std::exception& error) {
  std::fprintf(stderr, "mockdriver: error: %s\n", error.what());
  try {
    ledger::Recorder(ledger_directory()).set_fatal_error(error.what());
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

std::size_t kernel_threads_for(const scenario::Scenario& scenario) {
  // They would see the reads by which a launch saves its neighbours' bytes.
  if (os::under_memory_checker() || os::under_thread_sanitizer()) return 1;
  return std::min(scenario.kernel_threads != 0 ? scenario.kernel_threads : os::usable_processors(),
                  os::kMostHiddenThreads);
}

[[noreturn]] void refuse_turns(std::string_view obstacle) {
  throw scenario::InputError("threads cannot take turns: " + std::string(obstacle));
}

void note_exit(int status) {
  Runtime::State& state = Runtime::instance().state();
  // If this is a signal handler and the lock is not to be had, this thread has it already.
  const core::Engine::Lock lock(state.engine);
  if (state.forked) return;
  ledger::Summary& summary = state.journal.summary();
  summary.exit_status = status & 0xff;
  summary.exited = 1;
  if (lock) summary.virtual_time = state.engine.now();
}

void after_all_destructors(int /*status*/) {
  Runtime::State& state = Runtime::instance().state();
  const core::Engine::Lock lock(state.engine);
  if (!lock) return;
  if (state.forked || state.journal.recorder().path().empty()) return stop_program_hooks(state);
  // Another thread that saw its work complete would go on, into a program that is torn down.
  const auto is_alone = [&](const Ref<core::HostThread>& thread) {
    return thread->runs_callbacks || thread->id == os::own_thread() || !os::is_alive(thread->id);
  };
  try {
    if (std::ranges::all_of(state.host.threads(), is_alone)) state.wind_down();
    // Leak checkers, ours among them, are about to read all memory.
    stop_program_hooks(state);
    take_census(state, Ending::kProcess);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): live objects count as lost.
  }
}

bool runtime_exists = false;

/// What a library's destructor registers runs once all libraries' destructors have.
[[gnu::destructor]] void at_unloading() {
  if (runtime_exists) os::on_process_exit(&after_all_destructors);
}

/// exit() destroys this before anything else. If a signal handler called it in the middle of a
/// call, other threads can never enter the engine again, and a destructor that joins one would
/// hang.
struct InterruptedExit {
  ~InterruptedExit() {
    Runtime::State& state = Runtime::instance().state();
    if (core::Engine::Lock(state.engine)) return;
    const auto is_programs = [](const auto& thread) { return !thread->runs_callbacks; };
    if (std::ranges::count_if(state.host.threads(), is_programs) < 2) return;
    os::on_process_exit([](int status) {
      note_exit(status);
      Runtime::instance().recorder().summary().refused_in_handler = 1;
      std::fflush(stdout);
      os::end_process(status);
    });
  }
};

void follow_forks() {
  static thread_local core::Engine::Lock* held = nullptr;
  os::around_fork([] { held = new core::Engine::Lock(Runtime::instance().engine()); },
                  [] { delete std::exchange(held, nullptr); },
                  [] {
                    Runtime::State& state = Runtime::instance().state();
                    state.forked = true;
                    if (*held) {
                      state.host.forget_other_threads();
                      stop_program_hooks(state);
                    }
                    delete std::exchange(held, nullptr);
                  });
}

}  // namespace

Runtime::State::State(scenario::Scenario initial, scenario::Profile device)
    : scenario(std::move(initial)),
      profile(std::move(device)),
      // A real driver reads the variables for itself.
      topology(scenario::real_device() ? scenario::Topology()
                                       : scenario::topology_from_environment(profile)),
      engine(scenario.schedule, events),
      kernel_threads(kernel_threads_for(scenario)) {
  open_ledger();
}

void Runtime::State::open_ledger() {
  rules.reset();
  try {
    journal.open();
  } catch (const std::exception& error) {
    give_up(error);
  }
  journal.summary().seed = scenario.schedule.seed;
  journal.summary().checks = scenario.checks;
  registry.open(journal.recorder(), journal.stop);
  rules.emplace(engine, journal.recorder(), scenario.schedule.seed);
  for (const scenario::Rule& rule : scenario.rules) rules->add(rule);
  entries.clear();
  used_beyond_device.clear();
}

void Runtime::State::restart() {
  // First, because a forked child must not write to its parent's ledger.
  open_ledger();
  forked = false;
  stop_program_hooks(*this);
  flags = {};
  earlier_time += engine.now();
  device_clock = {};
  // Their unmaps may be among the commands that are abandoned.
  while (!mapped_regions.empty()) mapped_regions.any()->close();
  events.abandoning = true;
  events.forget_failed_assert();
  engine.restart(scenario.schedule);
  events.abandoning = false;
  apply_thread_mode();
  apply_checks();
}

void Runtime::State::apply_checks() {
  // Memory from before counts as written.
  fresh.reset();
  if (scenario.checks.has(ledger::OptionalCheck::kUninitialized))
    fresh.emplace(engine.memory(), scenario.schedule.seed);
  apply_program_hooks(*this);
}

void Runtime::State::apply_thread_mode() {
  if (scenario.schedule.threads == core::ThreadMode::kTurns) {
    if (const std::optional<std::string_view> obstacle = posix::take_over(*this)) {
      // Only the command knows whether the user asked for turns by name.
      if (ledger_directory().empty()) refuse_turns(*obstacle);
      journal.summary().turns_obstacle = journal.recorder().intern(*obstacle);
    }
  }
  journal.summary().took_turns = host.takes_turns() ? 1 : 0;
}

void Runtime::State::wind_down() {
  if (scenario::real_device()) return;
  if (host_access) host_access->stop_watching();
  winding_down = true;
  data_is_missing = false;
  engine.wind_down();
  winding_down = false;
}

Runtime::Runtime() {
  try {
    clear_new_heap_blocks();
    scenario::Scenario scenario = for_this_process(scenario::scenario_from_environment());
    scenario::Profile profile = scenario::load_profile(scenario.device);
    state_ = new State(std::move(scenario), std::move(profile));
    const core::Engine::Lock lock(state_->engine);
    state_->apply_thread_mode();
    state_->apply_checks();
    state_->events.awaits_first_choice = is_fork_server();
  } catch (const std::exception& error) {
    give_up(error);
  }
  runtime_exists = true;
  os::on_process_exit(&note_exit);
  thread_local const InterruptedExit interrupted_exit;
  follow_forks();
}

core::Engine& Runtime::engine() { return state_->engine; }
const scenario::Profile& Runtime::profile() const { return state_->profile; }
const scenario::Topology& Runtime::topology() const { return state_->topology; }
const DeviceMemory& Runtime::device_memory() const { return state_->device_memory; }
ForeignMemory& Runtime::foreign_memory() { return state_->foreign_memory; }
const scenario::Scenario& Runtime::scenario() const { return state_->scenario; }
ledger::Recorder& Runtime::recorder() { return state_->journal.recorder(); }
Registry& Runtime::registry() { return state_->registry; }

void Runtime::add_rules(const std::vector<scenario::Rule>& rules) {
  if (scenario::real_device()) scenario::check_for_real({.rules = rules});
  for (const scenario::Rule& rule : rules) {
    state_->scenario.rules.push_back(rule);
    state_->rules->add(rule);
  }
}

void Runtime::take_turns() {
  if (const auto obstacle = posix::take_over(*state_)) refuse_turns(*obstacle);
  state_->journal.summary().took_turns = 1;
}

void Runtime::note_real_driver(const void* code) { state_->journal.note_real_driver(code); }

void Runtime::mark_round() { state_->registry.growth().mark(); }

std::vector<std::byte> Runtime::ledger_bytes() {
  state_->journal.recorder().summary().virtual_time = engine().now();
  const std::span<const std::byte> bytes = state_->journal.recorder().bytes();
  return {bytes.begin(), bytes.end()};
}

void Runtime::restart(scenario::Scenario scenario) {
  state_->scenario = for_this_process(std::move(scenario));
  state_->runs_tests = true;
  state_->restart();
}

void Runtime::wind_down() { state_->wind_down(); }
void Runtime::take_census() {
  if (state_->host_access) state_->host_access->lend_to_engine(kAllAddresses);
  api::take_census(*state_, Ending::kTest);
}

void Runtime::declare_flag(core::Range flag) { state_->flags.declare(flag); }

Control::Control() : runtime(Runtime::instance()), lock_(runtime.engine()) {
  if (!lock_) throw std::runtime_error("a signal handler has interrupted a call into the driver");
  runtime.state().follow_fork();
}

Control::~Control() {
  runtime.engine().catch_up();
  runtime.recorder().summary().virtual_time = runtime.engine().now();
}

core::Nanoseconds shown_time(core::Nanoseconds time, core::Nanoseconds since) {
  return time + Runtime::instance().state().device_clock.lead_at(since);
}

core::Nanoseconds read_device_clock(Call& call) {
  Runtime::State& state = call.runtime().state();
  state.events.before_choice();
  // Under `turns` the program's clock is the virtual one. A scenario that sets the timer wants to
  // know what it shows.
  state.device_clock.read(state.engine.now(),
                          !state.host.takes_turns() && !state.scenario.device_clock);
  return shown_time(state.engine.now());
}

core::Nanoseconds on_host_clock(core::Nanoseconds shown) {
  Runtime::State& state = Runtime::instance().state();
  return shown + (state.host.takes_turns() ? posix::monotonic_origin() + state.earlier_time
                                           : state.device_clock.origin(state.engine.now()));
}

std::uint64_t device_ticks(core::Nanoseconds time, std::uint32_t bits) {
  // A real timer has run for a while before any program starts.
  constexpr std::int64_t kDefaultStart = 1'000'000;
  Runtime::State& state = Runtime::instance().state();
  state.events.before_choice();
  const auto start =
      static_cast<std::uint64_t>(state.scenario.device_clock.value_or(kDefaultStart));
  const std::uint64_t ticks = start + state.profile.ticks_in(time);
  return bits >= 64 ? ticks : ticks & ((std::uint64_t{1} << bits) - 1);
}

}  // namespace mockdriver::api
