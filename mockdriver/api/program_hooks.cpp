#include "mockdriver/api/program_hooks.h"

#include <atomic>

#include "mockdriver/api/host_access/host_access.h"
#include "mockdriver/api/runtime_state.h"
#include "mockdriver/checks/heap_growth.h"
#include "mockdriver/ledger/modules.h"
#include "mockdriver/os/allocator_hooks.h"
#include "mockdriver/os/io_hooks.h"
#include "mockdriver/os/self.h"

namespace mockdriver::api {
namespace {

using os::page_faults::Response;

/// Other threads may be in a hook at any time, so none of this is ever destroyed.
struct ProgramHooks {
  Runtime::State* state = nullptr;
  std::atomic<HostAccess*> host_access = nullptr;
  checks::HeapTracker* heap = nullptr;
  std::atomic<bool> tracks_heap = false;
  os::ImportHooks* allocator = nullptr;
  os::ImportHooks* signals_and_io = nullptr;
};
constinit ProgramHooks program_hooks;

bool is_programs_module(std::string_view path) {
  return !ledger::is_driver(path) &&
         !ledger::is_one_of(path, {"ld-linux", "libasan.", "liblsan.", "libtsan.", "libclang_rt.",
                                   "libmockdriver_heap.", "libmockdriver_turns."});
}

core::Range range_of(os::Span span) { return {span.begin, span.end}; }

Response on_page_fault(const os::page_faults::Fault& fault) {
  HostAccess& access = *program_hooks.host_access;
  const core::Engine::Lock lock(program_hooks.state->engine);
  return lock ? access.faulted(fault) : access.engine_faulted(fault);
}

void after_step() {
  const core::Engine::Lock lock(program_hooks.state->engine);
  program_hooks.host_access.load()->stepped();
}

bool before_io(os::Span buffer, bool stores, const void* frame) {
  HostAccess& access = *program_hooks.host_access;
  if (core::Host::is_inside() ||
      !(os::Pages::lie_around(buffer.begin) || access.is_watched(range_of(buffer)))) {
    return false;
  }
  Runtime::State& state = *program_hooks.state;
  const core::Engine::Lock lock(state.engine);
  if (!state.host_access) return false;
  access.begin_system_call(range_of(buffer), stores, state.journal.recorder().stack(frame));
  return true;
}

void after_io(os::Span buffer) {
  const core::Engine::Lock lock(program_hooks.state->engine);
  program_hooks.host_access.load()->end_system_call(range_of(buffer));
}

void after_allocation(os::Span block, const void* frame) {
  if (program_hooks.tracks_heap && !core::Host::is_inside())
    program_hooks.heap->allocated(block, frame);
}

void before_free(os::Span block, const void* frame) {
  if (core::Host::is_inside()) return;
  if (program_hooks.tracks_heap) program_hooks.heap->freed(block.begin);
  HostAccess* const access = program_hooks.host_access;
  if (!access || !access->is_watched(range_of(block))) return;
  Runtime::State& state = *program_hooks.state;
  const core::Engine::Lock lock(state.engine);
  if (state.host_access) access->freeing(range_of(block), state.journal.recorder().stack(frame));
}

void start_host_access(Runtime::State& state) {
  if (!program_hooks.host_access) {
    program_hooks.host_access = new HostAccess(state);
    os::page_faults::take_over({on_page_fault, after_step});
    std::vector<os::ImportHook> hooks = os::page_faults::signal_hooks();
    std::ranges::copy(os::io_hooks({before_io, after_io}), std::back_inserter(hooks));
    program_hooks.signals_and_io = new os::ImportHooks(std::move(hooks), is_programs_module);
    program_hooks.signals_and_io->install_behind_wrappers();
  }
  state.host_access = program_hooks.host_access;
  state.events.watches_memory = true;
  state.engine.history().on_observed = [&state](const core::Command& command) {
    state.host_access->observed(command);
  };
  state.journal.summary().debugged = os::is_debugged() ? 1 : 0;
}

void start_heap_growth(Runtime::State& state) {
  if (!program_hooks.heap) program_hooks.heap = new checks::HeapTracker;
  program_hooks.heap->clear();
  program_hooks.tracks_heap = true;
  state.registry.growth().on_round = [&state](const checks::RoundEnd& end) {
    if (program_hooks.tracks_heap) program_hooks.heap->end_round(end, state.journal.recorder());
  };
}

}  // namespace

void clear_new_heap_blocks() {
  os::ImportHooks(os::clearing_hooks(), is_programs_module).install();
}

void apply_program_hooks(Runtime::State& state) {
  const bool watches_host = state.scenario.checks.has(ledger::OptionalCheck::kHostAccess);
  const bool tracks_heap = state.scenario.checks.has(ledger::OptionalCheck::kHeapGrowth);
  if (!watches_host && !tracks_heap) return;
  if (!program_hooks.state) {
    program_hooks.state = &state;
    program_hooks.allocator = new os::ImportHooks(
        os::allocator_hooks({after_allocation, before_free}), is_programs_module);
  }
  if (watches_host) start_host_access(state);
  if (tracks_heap) start_heap_growth(state);
  state.hooks_program = true;
  renew_program_hooks(state);
}

void renew_program_hooks(Runtime::State& state) {
  program_hooks.allocator->install();
  if (!state.host_access) return;
  program_hooks.signals_and_io->install();
  os::page_faults::prepare_thread();
}

void stop_program_hooks(Runtime::State& state) {
  if (state.forked) {
    if (HostAccess* const access = program_hooks.host_access) access->recover_from_fork();
    // A thread that is gone may have been half-way through changing it.
    if (program_hooks.heap) program_hooks.heap = new checks::HeapTracker;
  }
  program_hooks.tracks_heap = false;
  state.hooks_program = state.events.watches_memory = false;
  state.engine.history().on_observed = nullptr;
  if (HostAccess* const access = std::exchange(state.host_access, nullptr)) access->clear();
}

}  // namespace mockdriver::api
