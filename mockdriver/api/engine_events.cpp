// What the runtime does about each of the engine's events.

#include <fmt/core.h>

#include <utility>

#include "mockdriver/api/runtime_state.h"
#include "mockdriver/core/random.h"

namespace mockdriver::api {

using Boundary = checks::GrowthTracker::Boundary;
using TraceType = ledger::TraceRecord::Type;

void Runtime::State::trace(ledger::TraceRecord record) {
  if (record.time == 0) record.time = engine.now();
  recorder->trace(record);
}

void Runtime::State::report(const ledger::Finding& finding) {
  const std::size_t index = recorder->report(finding);
  trace({.type = TraceType::kFinding, .id = index});
  if (log) log->warn(fmt::format("{}: {}", ledger::name_of(finding.kind), finding.message));
}

void Runtime::State::boundary(Boundary boundary) {
  if (Call* call = current_call())
    registry.growth().boundary(boundary, [&] { return call->stack(); });
}

void Runtime::State::submitted(core::Command& command, std::span<const Ref<core::Object>> needs,
                               core::Plan& plan) {
  registry.growth().submitted();
  if (!rules->empty()) rules->on_submit(command, plan);
  if (plan.skip && command.kind() == core::CommandKind::kKernel) {
    ++recorder->summary().skipped_kernels;
  }
  // A recorded list can be executed after something that it needs was destroyed.
  for (const Ref<core::Object>& need : needs) {
    const auto& object = static_cast<const Object&>(*need);
    if (object.references() != 0 || object.kind().reference_counted) continue;
    Call* call = current_call();
    ledger::Finding finding =
        checks::use_after_destroy(epitaph_of(object), "is used by " + command.describe(),
                                  call ? call->stack() : command.stack());
    if (call) finding.call = call->name();
    report(finding);
    plan.skip = true;
  }
  if (log) log->debug(fmt::format("{} ns: {} is submitted", engine.now(), command.describe()));
  if (!recorder->tracing()) return;
  trace({.type = TraceType::kSubmit,
         .kind = static_cast<std::uint8_t>(command.kind()),
         .name = recorder->intern(command.kernel_name()),
         .stack = command.stack(),
         .id = command.id(),
         .nth = command.nth(),
         .value = static_cast<std::int64_t>(recorder->intern(command.queue_name()))});
}

void Runtime::State::ordered(const core::Command& earlier, const core::Command& later) {
  if (!recorder->tracing() || abandoning) return;
  trace({.type = TraceType::kEdge,
         .id = later.id(),
         .value = static_cast<std::int64_t>(earlier.id())});
}

void Runtime::State::completed(core::Command& command, std::span<const core::Access> accesses) {
  if (abandoning) return;
  registry.growth().completed();
  std::uint64_t& hash = recorder->summary().schedule_hash;
  hash = core::mix(hash ^ calls, command.nth() << 8U | static_cast<std::uint64_t>(command.kind()));
  if (recorder->tracing()) {
    trace({.type = TraceType::kComplete,
           .kind = static_cast<std::uint8_t>(command.kind()),
           .time = command.times().ended,
           .id = command.id(),
           .nth = command.failure() ? 1U : 0U,
           .value = static_cast<std::int64_t>(command.times().started)});
  }
  if (log)
    log->debug(fmt::format("{} ns: {} completes", command.times().ended, command.describe()));
  if (!accesses.empty()) {
    for (const ledger::Finding& race : races.check(command, accesses)) report(race);
  }
  if (!rules->empty()) rules->on_complete(command);
}

core::CallbackPlan Runtime::State::plan_callback() {
  return abandoning || !rules ? core::CallbackPlan() : rules->on_callback();
}

void Runtime::State::synchronized(bool blocking) {
  const bool idle = engine.history().all_observed();
  if (const auto ended = registry.growth().synchronized(blocking, idle)) boundary(*ended);
}

void Runtime::State::chose(std::uint32_t option, std::uint32_t options) {
  trace({.type = TraceType::kChoice, .id = option, .value = options});
}

void Runtime::State::helper_stepped() { ++recorder->summary().helper_steps; }

void Runtime::State::found(ledger::Finding finding) {
  if (Call* call = current_call()) {
    finding.parties.insert(finding.parties.begin(), {"waited", call->stack()});
    call->report(std::move(finding));
  } else {
    report(finding);
  }
}

void Runtime::State::stuck(std::string_view wait_graph) { recorder->set_wait_graph(wait_graph); }

}  // namespace mockdriver::api
