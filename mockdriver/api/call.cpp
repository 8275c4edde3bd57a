#include "mockdriver/api/call.h"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>
#include <new>
#include <stdexcept>
#include <string_view>

#include "mockdriver/api/program_hooks.h"
#include "mockdriver/api/runtime_state.h"
#include "mockdriver/scenario/catalog.h"
#include "mockdriver/scenario/entry_table.h"
#include "mockdriver/scenario/real.h"

namespace mockdriver::api {
namespace {

using TraceType = ledger::TraceRecord::Type;

/// OpenCL specifies how each query is refused, so a program may count on that. Level Zero does not.
bool only_asks(std::string_view call, const ledger::Finding& finding) {
  // A finding that names a kind of object is about a handle that is none.
  return scenario::api_of(call) == scenario::Api::kOpenCl &&
         scenario::entry_info(call).action == scenario::Action::kAsk &&
         finding.kind() == ledger::FindingKind::kInvalidUsage && finding.object.empty();
}

/// Whether it is what a program does next when it has not heeded a failure.
bool can_follow_failure(ledger::Rule rule) {
  return rule == ledger::Rule::kNullHandle || rule == ledger::Rule::kNotBuilt ||
         rule == ledger::Rule::kUnsetArgument;
}

[[gnu::cold]] void bind(Entry& entry, Runtime::State& state) {
  const scenario::EntryInfo& info = scenario::entry_info(entry.name);
  ledger::Recorder& recorder = state.journal.recorder();
  entry.state = &state.entries.emplace_back(
      EntryState{.record = &recorder.add(ledger::CallRecord{.name = recorder.intern(entry.name)}),
                 .tears_down = info.tears_down(),
                 .provides = info.provides(),
                 .needs_device = info.needs_device()});
  entry.generation = state.journal.generation();
  // Above the sites of the C library's calls, and even, so that each end of a call has its own.
  entry.site = static_cast<std::uint32_t>(0x1000 + 2 * state.entries.size());
}

}  // namespace

Call::Call(Entry& entry, const void* frame)
    : Activity(true),
      entry_(entry),
      runtime_(Runtime::instance()),
      engine_(runtime_.state().engine),
      lock_(engine_),
      frame_(frame) {
  if (!lock_) [[unlikely]] {
    return;
  }
  Runtime::State& state = runtime_.state();
  state.follow_fork();
  thread_ = &state.host.current();
  outer_ = std::exchange(thread_->activity, this);
}

Call::~Call() {
  if (!lock_) [[unlikely]] {
    return;
  }
  Runtime::State& state = runtime_.state();
  Journal& journal = state.journal;
  engine_.catch_up();
  if (journal.is_detailed()) write_return();
  journal.summary().virtual_time = engine_.now();
  if (thread_->takes_turns) state.host.point_after_call(entry_.site + 1);
  thread_->activity = outer_;
}

Code Call::begin() {
  Runtime::State& state = runtime_.state();
  Journal& journal = state.journal;
  if (!lock_) [[unlikely]] {
    journal.summary().refused_in_handler = 1;
    return dialect().internal_error;
  }
  if (entry_.generation != journal.generation()) bind(entry_, state);
  if (thread_->takes_turns) {
    state.host.point(entry_.site);
    // Another thread may have started the run afresh.
    if (entry_.generation != journal.generation()) bind(entry_, state);
  }
  if (state.hooks_program) [[unlikely]] {
    renew_program_hooks(state);
  }
  EntryState& entry = *entry_.state;
  const std::uint64_t nth = ++entry.record->count;
  journal.count_call(*thread_, entry.record->name);
  begun_ = true;
  tears_down_ = entry.tears_down;
  provides_ = entry.provides;
  if (journal.recorder().tracing()) write_call(nth);

  const Code injected = state.rules->on_call(name(), entry.rules);
  engine_.begin_call();
  if (injected.is_error()) return inject(injected);
  return entry.needs_device && engine_.device_lost() ? dialect().device_lost : kSuccess;
}

Code Call::inject(Code error) {
  injected_ = true;
  ledger::Summary& summary = runtime_.state().journal.summary();
  if (summary.first_injected_call == ledger::TextId::kNone) {
    summary.first_injected_call = entry_.state->record->name;
    summary.first_injected_stack = stack();
  }
  // A build that fails has begun, so it leaves a log and calls back.
  fails_build_ = scenario::is_failed_build(name(), error.value()) && !scenario::real_device();
  return fails_build_ ? kSuccess : error;
}

void Call::note_failure() {
  Journal& journal = runtime_.state().journal;
  journal.note_error(*thread_, name_of(Code(result_)));
  if (follows_failure_) return;
  journal.failed_call = {static_cast<std::uint32_t>(journal.calls()), name(), stack()};
}

void Call::rule_out(Code error) {
  runtime_.state().journal.trace({.type = TraceType::kRuledOut, .value = error.value()});
}

void Call::write_call(std::uint64_t nth) {
  runtime_.state().journal.trace({.type = TraceType::kCall,
                                  .name = entry_.state->record->name,
                                  .stack = stack(),
                                  .id = static_cast<std::uint64_t>(thread_->number),
                                  .nth = nth});
}

void Call::write_return() {
  Journal& journal = runtime_.state().journal;
  if (begun_ && journal.recorder().tracing()) {
    journal.trace({.type = TraceType::kReturn,
                   .name = journal.recorder().intern(name()),
                   .id = static_cast<std::uint64_t>(thread_->number),
                   .nth = injected_ ? 1U : 0U,
                   .value = result_});
  }
  if (os::Log* log = journal.log()) {
    log->debug(fmt::format("{} ns: {} returns {}", engine_.now(), name(), result_));
  }
}

Code Call::fail() noexcept {
  try {
    throw;
  } catch (Error& error) {
    if (error.finding) {
      if (only_asks(name(), *error.finding)) error.finding->rule = ledger::Rule::kQuestion;
      error.finding->fields.set(ledger::field::kError(name_of(error.code)));
      report(std::move(*error.finding));
    }
    return error.code;
  } catch (const std::bad_alloc&) {
    return dialect().out_of_host_memory;
  } catch (const std::length_error&) {
    return dialect().out_of_host_memory;
  } catch (const std::exception& error) {
    report(misuse(ledger::Rule::kInternalError, error.what()));
    return dialect().internal_error;
  }
}

const scenario::Profile& Call::profile() const { return runtime_.profile(); }

ledger::StackId Call::stack() {
  if (stack_ == ledger::StackId::kNone) stack_ = runtime_.recorder().stack(frame_);
  return stack_;
}

void Call::adopt(Object& object) {
  const auto dispatch = dialect().dispatch;
  runtime_.state().registry.adopt(object, object.permanent() ? ledger::StackId::kNone : stack(),
                                  dispatch ? dispatch() : nullptr);
}

Object& Call::resolve(const void* handle, const Kind& kind, const std::optional<Code>& bad_error) {
  return runtime_.state().registry.resolve(*this, handle, kind, bad_error);
}

bool Call::is_handle(const void* handle, const Kind& kind) const {
  return runtime_.registry().is_handle(handle, kind);
}

void Call::retain(Object& object) { runtime_.registry().retain(*this, object); }

void Call::release(Object& object, const char* done) {
  const Kind& kind = object.kind();
  if (object.permanent()) return;
  if (object.references() == 0) {
    throw Error(kind.bad_error, checks::ended_twice(epitaph_of(object), "released", stack()));
  }
  Runtime::State& state = runtime_.state();
  const bool last = object.references() == 1;
  if (last) {
    state.registry.growth().destroying(engine_.history().all_observed(), [&] { return stack(); });
    if (!kind.reference_counted) check_idle(object, done);
  }
  state.registry.release(object, last ? stack() : ledger::StackId::kNone);
}

void Call::check_idle(Object& object, const char* done) { check_idle(object, done, object); }

void Call::check_idle(const Object& object, const char* done, const Object& part) {
  if (!part.in_flight()) return;
  checks::Epitaph epitaph = epitaph_of(object);
  epitaph.ended = done;
  epitaph.ended_at = stack();
  for (const core::CommandRef& user : engine_.history().users_of(part, 1)) {
    runtime_.state().journal.watch_for_wait(report(checks::destroy_in_flight(epitaph, *user)),
                                            user);
  }
}

std::size_t Call::report(ledger::Finding finding) {
  Journal& journal = runtime_.state().journal;
  finding.call = name();
  if (finding.parties.empty() || finding.parties.front().stack != stack()) {
    finding.parties.insert(finding.parties.begin(), {ledger::Part::kCalled, stack()});
  }
  const Journal::FailedCall& failed = journal.failed_call;
  follows_failure_ = failed.cascade != 0 && can_follow_failure(finding.rule);
  if (follows_failure_) {
    finding.cascade = failed.cascade;
    finding.parties.push_back(
        {ledger::Part::kFailed, failed.stack, {ledger::field::kCall(failed.name)}});
  } else if (provides_) {
    finding.cascade = static_cast<std::uint32_t>(journal.calls());
  }
  return journal.report(std::move(finding));
}

void report(ledger::Finding finding) {
  Runtime::instance().state().journal.report(std::move(finding));
}

std::optional<std::string> Call::injected_build_failure() {
  std::optional<std::string> log = runtime_.state().rules->on_build();
  return log ? log : injected_failure_of_this_build();
}

std::optional<std::string> Call::injected_failure_of_this_build() const {
  if (!fails_build_) return std::nullopt;
  return "error: mockdriver was told to fail this build";
}

}  // namespace mockdriver::api
