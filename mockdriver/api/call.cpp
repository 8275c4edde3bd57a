#include "mockdriver/api/call.h"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>
#include <new>
#include <stdexcept>
#include <string_view>

#include "mockdriver/api/runtime_state.h"

namespace mockdriver::api {
namespace {

using TraceType = ledger::TraceRecord::Type;

bool contains_any(std::string_view name, std::initializer_list<std::string_view> words) {
  return std::any_of(words.begin(), words.end(),
                     [&](std::string_view word) { return name.find(word) != name.npos; });
}

[[gnu::cold]] void bind(Entry& entry, Runtime::State& state) {
  const bool enqueues = contains_any(entry.name, {"Append", "Enqueue"});
  const bool ends = !enqueues && contains_any(entry.name, {"Destroy", "Release", "Free"});
  const bool asks = !enqueues && contains_any(entry.name, {"Get", "Init", "Retain"});
  ledger::Recorder& recorder = state.journal.recorder();
  entry.state = &state.entries.emplace_back(
      EntryState{.record = &recorder.add(ledger::CallRecord{.name = recorder.intern(entry.name)}),
                 .tears_down = ends || contains_any(entry.name, {"Reset"}),
                 .needs_device = !ends && !asks});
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
  EntryState& entry = *entry_.state;
  const std::uint64_t nth = ++entry.record->count;
  journal.count_call(thread_->runs_callbacks ? core::ThreadNumber::kNone : thread_->number);
  begun_ = true;
  tears_down_ = entry.tears_down;
  if (journal.recorder().tracing()) write_call(nth);

  const Code injected = state.rules->on_call(name(), entry.rules);
  engine_.begin_call();
  injected_ = injected.is_error();
  if (!injected_ && entry.needs_device && engine_.device_lost()) return dialect().device_lost;
  return injected;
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
    if (error.finding) report(std::move(*error.finding));
    return error.code;
  } catch (const std::bad_alloc&) {
    return dialect().out_of_host_memory;
  } catch (const std::length_error&) {
    return dialect().out_of_host_memory;
  } catch (const std::exception& error) {
    report({.kind = ledger::FindingKind::kUnsupported,
            .message = std::string("the driver itself failed: ") + error.what()});
    return dialect().internal_error;
  }
}

const scenario::Profile& Call::profile() const { return runtime_.profile(); }

ledger::StackId Call::stack() {
  if (stack_ == ledger::StackId::kNone) stack_ = runtime_.recorder().stack(frame_);
  return stack_;
}

void Call::adopt(Object& object) { runtime_.state().registry.adopt(*this, object); }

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
    throw Error(kind.bad_error,
                checks::use_after_destroy(epitaph_of(object), "is released again", stack()));
  }
  Runtime::State& state = runtime_.state();
  const bool last = object.references() == 1;
  if (last) {
    using Boundary = checks::GrowthTracker::Boundary;
    state.boundary(engine_.history().all_observed() ? Boundary::kCertain
                                                    : Boundary::kDestructionWhileBusy);
    if (!kind.reference_counted) check_idle(object, done);
  }
  state.registry.release(object, last ? stack() : ledger::StackId::kNone);
}

void Call::check_idle(Object& object, const char* done) {
  if (!object.in_flight()) return;
  checks::Epitaph epitaph = epitaph_of(object);
  epitaph.ended = done;
  epitaph.ended_at = stack();
  for (const core::CommandRef& user : engine_.history().users_of(object, 1)) {
    report(checks::destroy_in_flight(epitaph, *user));
  }
}

void Call::report(ledger::Finding finding) {
  finding.call = name();
  finding.message = fmt::format("{}: {}", name(), finding.message);
  if (finding.parties.empty() || finding.parties.front().stack != stack()) {
    finding.parties.insert(finding.parties.begin(), {"called", stack()});
  }
  runtime_.state().journal.report(finding);
}

std::optional<std::string> Call::injected_build_failure() {
  return runtime_.state().rules->on_build();
}

}  // namespace mockdriver::api
