#include "mockdriver/api/engine_events.h"

#include <fmt/core.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <set>
#include <utility>

#include "mockdriver/api/forks.h"
#include "mockdriver/api/host_access/host_access.h"
#include "mockdriver/api/runtime_state.h"
#include "mockdriver/core/strategy/strategy.h"
#include "mockdriver/ledger/wording.h"
#include "mockdriver/os/self.h"

namespace mockdriver::api {

using TraceType = ledger::TraceRecord::Type;

void EngineEvents::submitted(core::Command& command, std::span<const Ref<core::Object>> needs,
                             core::Plan& plan) {
  state_.registry.growth().submitted();
  state_.journal.submitted(command);
  state_.device_clock.submitted(command.times().queued, command.kind());
  if (!state_.rules->empty()) state_.rules->on_submit(command, plan);
  if (plan.skip && command.kind() == core::CommandKind::kKernel) {
    ++state_.journal.recorder().summary().skipped_kernels;
  }
  // A recorded list can be executed after something that it needs was destroyed.
  for (const Ref<core::Object>& need : needs) {
    const auto& object = static_cast<const Object&>(*need);
    if (object.references() != 0 || object.kind().reference_counted) continue;
    Call* call = state_.current_call();
    ledger::Finding finding = checks::used_by_command(epitaph_of(object), command.party().fields,
                                                      call ? call->stack() : command.stack());
    if (call) finding.call = call->name();
    state_.journal.report(finding);
    plan.skip = true;
  }
  if (state_.journal.is_detailed()) write_submission(command);
  if (state_.host_access) state_.host_access->submitted(command);
}

void EngineEvents::starting(core::Command& command) { state_.host_access->starting(command); }
void EngineEvents::leaving() { state_.host_access->leaving(); }

void EngineEvents::write_submission(const core::Command& command) {
  if (os::Log* log = state_.journal.log())
    log->debug(fmt::format("{} ns: {} is submitted", state_.engine.now(), command.describe()));
  if (!state_.journal.recorder().tracing()) return;
  state_.journal.trace(
      {.type = TraceType::kSubmit,
       .kind = static_cast<std::uint8_t>(command.kind()),
       .name = state_.journal.recorder().intern(command.kernel_name()),
       .stack = command.stack(),
       .id = command.id(),
       .nth = command.nth(),
       .value = static_cast<std::int64_t>(state_.journal.recorder().intern(command.queue_name()))});
}

std::uint16_t EngineEvents::effects_of(const core::Command& command,
                                       std::span<const core::Access> accesses) const {
  std::uint16_t effects =
      command.resets_signal() || command.failure() ? ledger::TraceRecord::kDependsOnOrder : 0;
  for (const core::Access& access : accesses) {
    const core::Memory::Block* const block = state_.engine.memory().find(access.range.begin);
    if (!block || !block->owner ||
        static_cast<const Object*>(block->owner)->footprint().host_visible) {
      effects |= ledger::TraceRecord::kShowsInMemory;
    }
    if (access.mode >= core::AccessMode::kAtomic) effects |= ledger::TraceRecord::kDependsOnOrder;
  }
  // A mapping lets the host into a buffer.
  if (!accesses.empty() && !state_.mapped_regions.empty())
    effects |= ledger::TraceRecord::kShowsInMemory;
  return effects;
}

void EngineEvents::write_completion(const core::Command& command,
                                    std::span<const core::Access> accesses) {
  if (state_.journal.recorder().tracing()) {
    state_.journal.trace({.type = TraceType::kComplete,
                          .kind = static_cast<std::uint8_t>(command.kind()),
                          .wait = effects_of(command, accesses),
                          .time = command.times().ended,
                          .id = command.id(),
                          .nth = command.failure() ? 1U : 0U,
                          .value = static_cast<std::int64_t>(command.times().started)});
  }
  if (os::Log* log = state_.journal.log())
    log->debug(fmt::format("{} ns: {} completes", command.times().ended, command.describe()));
}

void EngineEvents::ordered(const core::Command& earlier, const core::Command& later) {
  if (!state_.journal.recorder().tracing() || abandoning || state_.winding_down) return;
  state_.journal.trace({.type = TraceType::kEdge,
                        .id = later.id(),
                        .value = static_cast<std::int64_t>(earlier.id())});
}

void EngineEvents::completed(core::Command& command, std::span<const core::Access> accesses) {
  if (abandoning) return;
  state_.journal.completed(command);
  if (state_.winding_down) {
    check_for_races(command, accesses);
    return tell_optional_checks(command, accesses);
  }
  state_.registry.growth().completed();
  state_.journal.add_to_hash(command.nth() << 8U | static_cast<std::uint64_t>(command.kind()));
  if (state_.journal.is_detailed()) write_completion(command, accesses);
  if (!accesses.empty()) check_for_races(command, accesses);
  if (!state_.rules->empty()) state_.rules->on_complete(command);
  if (state_.host_access || state_.fresh || state_.scenario.polled_flags ||
      state_.flags.has_declared()) {
    tell_optional_checks(command, accesses);
  }
}

void EngineEvents::tell_optional_checks(core::Command& command,
                                        std::span<const core::Access> accesses) {
  if (state_.host_access) state_.host_access->completed(command, accesses);
  bool sets_flag = false;
  for (const core::Access& access : accesses) {
    if (!core::is_write(access.mode)) continue;
    access.for_each_stretch(
        [&](core::Range bytes) { sets_flag = sets_flag || state_.flags.covers(bytes, state_); });
    if (!state_.fresh) continue;
    // Copies and kernels keep track by themselves.
    if (command.kind() == core::CommandKind::kMap) state_.fresh->bytes.expose(access.range.begin);
    if (command.kind() == core::CommandKind::kFill ||
        command.kind() == core::CommandKind::kTimestamp) {
      access.for_each_stretch([&](core::Range bytes) { state_.fresh->bytes.define(bytes); });
    }
  }
  if (!sets_flag) return;
  // Any thread may be the one that polls.
  state_.engine.history().observe(command);
  state_.engine.history().announce();
  if (state_.host_access) state_.host_access->release_observed();
}

void EngineEvents::check_for_races(core::Command& command, std::span<const core::Access> accesses) {
  for (ledger::Finding& race : state_.races.check(command, accesses)) {
    state_.journal.report(std::move(race));
  }
}

core::CallbackPlan EngineEvents::plan_callback() {
  before_choice();
  return abandoning || state_.winding_down || !state_.rules ? core::CallbackPlan()
                                                            : state_.rules->on_callback();
}

void EngineEvents::synchronized(bool blocking) {
  if (asserted_ && asserted_->observed()) [[unlikely]] {
    tell_of_failed_assert();
  }
  if (Call* const call = state_.current_call()) {
    state_.registry.growth().synchronized(blocking, state_.engine.history().all_observed(),
                                          [&] { return call->stack(); });
  }
}

void EngineEvents::failed_assert(core::Command& kernel, std::string text) {
  if (asserted_) return;
  asserted_ = &kernel;
  assert_text_ = std::move(text);
}

void EngineEvents::tell_of_failed_assert() {
  asserted_ = nullptr;
  std::fflush(stdout);
  std::fprintf(stderr, "%s\n", assert_text_.c_str());
  // The finding fails the one test; an abort would end them all.
  if (!state_.runs_tests) std::abort();
}

void EngineEvents::first_choice() {
  awaits_first_choice = false;
  serve_forks(state_);
}

void EngineEvents::chose(std::uint32_t option, std::uint32_t options,
                         std::span<core::Command* const> ready) {
  constexpr std::size_t kMostOptions = 32;
  if (state_.winding_down) return;
  if (ready.size() <= kMostOptions) {
    std::set<std::uint64_t> ids;
    for (const core::Command* command : ready) ids.insert(command->id());
    for (const std::uint64_t id : ids) state_.journal.trace({.type = TraceType::kOption, .id = id});
  }
  state_.journal.trace({.type = TraceType::kChoice, .id = option, .value = options});
}

void EngineEvents::chose_thread(const core::ThreadChoice& choice, const core::HostThread& next) {
  constexpr std::size_t kMostAlternatives = 4096;
  Journal& journal = state_.journal;
  if (!journal.recorder().tracing() || alternatives_ >= kMostAlternatives) return;
  core::HostThread& from = choice.current;
  core::Activity* const activity = from.activity;
  for (const core::HostThread* other : choice.runnable) {
    if (other == &next) continue;
    ++alternatives_;
    journal.trace({.type = TraceType::kAlternative,
                   .kind = static_cast<std::uint8_t>(
                       activity && activity->is_driver_call ? choice.site % 2 : 0),
                   .wait = from.waits,
                   .name = journal.lasting_text(activity ? activity->name() : ""),
                   .stack = activity ? activity->stack() : ledger::StackId::kNone,
                   .id = static_cast<std::uint64_t>(from.number),
                   .nth = from.points,
                   .value = static_cast<std::int64_t>(other->number)});
  }
}

bool EngineEvents::wall_timeouts() const { return state_.scenario.wall_timeouts; }
bool EngineEvents::flushes_when_stuck() const { return state_.scenario.flush_when_stuck; }

void EngineEvents::switched(core::HostThread& from, const core::HostThread& to,
                            core::SwitchReason reason, bool departs) {
  Journal& journal = state_.journal;
  const auto from_number = static_cast<std::uint64_t>(from.number);
  const auto to_number = static_cast<std::uint64_t>(to.number);
  ++journal.summary().thread_switches;
  journal.summary().virtual_time = state_.engine.now();
  journal.add_to_hash(~(from_number << 32U | to_number));
  if (os::Log* log = journal.log()) {
    log->debug(fmt::format("{} ns: thread {} hands over to thread {} at its point {}",
                           state_.engine.now(), from_number, to_number, from.points));
  }
  if (!journal.recorder().tracing()) return;
  core::Activity* const activity =
      reason == core::SwitchReason::kSetAside ? nullptr : from.activity;
  journal.trace({.type = departs ? TraceType::kDeparture : TraceType::kSwitch,
                 .kind = static_cast<std::uint8_t>(reason),
                 .wait = from.waits,
                 .name = journal.recorder().intern(activity ? activity->name() : ""),
                 .stack = activity ? activity->stack() : ledger::StackId::kNone,
                 .id = from_number,
                 .nth = from.points,
                 .value = static_cast<std::int64_t>(to_number)});
}

bool EngineEvents::in_dynamic_linker(core::HostThread& thread) {
  return thread.activity && state_.journal.recorder().in_dynamic_linker(thread.activity->stack());
}

void EngineEvents::lost_control(core::Lapse lapse) {
  ledger::Summary& summary = state_.journal.summary();
  switch (lapse) {
    case core::Lapse::kDeviceStep:
      ++summary.helper_steps;
      return;
    case core::Lapse::kStalledCallback:
      ++summary.stalled_callbacks;
      return state_.journal.add_to_hash(0);
    case core::Lapse::kSetAside:
      ++summary.threads_set_aside;
      return;
    case core::Lapse::kUnseenThread:
      ++summary.unseen_threads;
      return;
    case core::Lapse::kSharedWait:
      summary.waited_for_outsider = 1;
      return;
  }
}

void EngineEvents::deadlocked(const ledger::Finding& finding) {
  state_.journal.report(finding);
  state_.journal.summary().virtual_time = state_.engine.now();
  state_.journal.summary().deadlocked = 1;
  const bool debugged = os::is_debugged();
  if (debugged || ledger_directory().empty()) {
    std::fprintf(stderr, "mockdriver: deadlock: %s\n", ledger::message_of(finding).c_str());
  }
  // A blocked thread may hold the stream's lock.
  fflush_unlocked(stdout);
  if (debugged) std::raise(SIGTRAP);
  os::end_process(1);
}

void EngineEvents::found(ledger::Finding finding) {
  if (Call* call = state_.current_call()) {
    finding.parties.insert(finding.parties.begin(), {ledger::Part::kWaited, call->stack()});
    call->report(std::move(finding));
  } else {
    state_.journal.report(finding);
  }
}

void EngineEvents::stuck(const ledger::Stall& stall) { state_.journal.recorder().set_stall(stall); }

}  // namespace mockdriver::api
