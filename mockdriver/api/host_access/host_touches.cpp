// What the host does, and the verdict on it.

#include <algorithm>

#include "mockdriver/api/host_access/host_access.h"
#include "mockdriver/api/runtime_state.h"
#include "mockdriver/os/unwind.h"

namespace mockdriver::api {
namespace {

using os::page_faults::Response;

// A step takes some tens of microseconds. Without any left, a page is open after its first access.
constexpr std::int64_t kMostSingleSteps = 16384;
constexpr std::int64_t kStepsForEachCall = 16;
/// So many faults in a row of one instruction at one address are a loop that waits.
constexpr std::uint32_t kRepeatsOfSpin = 2;
constexpr std::size_t kLongestLog = std::size_t{1} << 16U;
/// Opening more would cost a small kernel on a large buffer much time.
constexpr core::Address kEngineLoanBytes = core::Address{4} << 20U;

/// The pages that are open for this thread's next instruction. A gather can touch many.
struct SteppedPages {
  std::array<core::Address, 32> pages;
  std::size_t count;
};
thread_local constinit SteppedPages stepped_pages{};

}  // namespace

/// Another thread may have opened the page since the fault.
Response HostAccess::unless_stale() {
  thread_local std::uint64_t generation = 0;
  return std::exchange(generation, guards_.generation()) != guards_.generation()
             ? Response::kRetry
             : Response::kNotOurs;
}

Response HostAccess::engine_faulted(const os::page_faults::Fault& fault) {
  const core::Address address = fault.bytes.begin;
  const core::Address begin = address / kEngineLoanBytes * kEngineLoanBytes;
  core::Range around{begin, begin + kEngineLoanBytes};
  if (const core::Memory::Block* const block = state_.engine.memory().find_near(address)) {
    around = around.shared_with(block->padded);
  }
  lend_to_engine(around);
  return unless_stale();
}

Response HostAccess::faulted(const os::page_faults::Fault& fault) {
  const core::Address address = fault.bytes.begin;
  if (!guards_.at(address).forbids(fault.stores || !os::page_faults::kCanStep))
    return unless_stale();

  HostTouch touch{{address, fault.bytes.end}, fault.stores, now()};
  // The access may have begun on the page before, so its end is not known.
  const core::Memory::Block* const block = state_.engine.memory().find_given(address);
  if (!fault.repeats && address % os::page_size() == 0 &&
      !(block && block->range.begin == address)) {
    touch.range.end = address + 1;
  }
  const bool same_place = fault.instruction == last_fault_.instruction;
  repeats_of_fault_ = same_place && address == last_fault_.bytes.begin ? repeats_of_fault_ + 1 : 0;
  last_fault_ = fault;
  const bool is_wrong = judge(touch, [&] {
    return state_.journal.recorder().intern_stack(
        os::unwind_from_signal(ledger::Recorder::kMaxFrames));
  });

  const std::uint64_t calls =
      state_.journal.calls() - std::exchange(calls_at_last_step_, state_.journal.calls());
  steps_taken_ = std::max<std::int64_t>(
      0, steps_taken_ - kStepsForEachCall * static_cast<std::int64_t>(
                                                std::min<std::uint64_t>(calls, kMostSingleSteps)));
  const bool can_step = os::page_faults::kCanStep && !debugged_ && !fault.repeats &&
                        stepped_pages.count < stepped_pages.pages.size();
  const bool is_settled = is_wrong || fault.repeats || repeats_of_fault_ >= kRepeatsOfSpin;
  const bool gives_up = !is_settled && (!can_step || steps_taken_ >= kMostSingleSteps);
  if (is_settled || gives_up) {
    for (const core::Range pages : guards_.protected_in(pages_around(touch.range))) lend(pages);
    if (gives_up) ++state_.journal.summary().pages_given_up;
  } else {
    ++steps_taken_;
  }
  // Also with a loan, which another thread's call could end before this one has got on.
  if (!can_step) return Response::kRetry;
  stepped_pages.pages.at(stepped_pages.count++) = address;
  guards_.count(pages_around({address, address + 1}), &PageGuards::Reasons::loans, 1);
  return Response::kStep;
}

void HostAccess::stepped() {
  while (stepped_pages.count != 0) {
    const core::Address address = stepped_pages.pages.at(--stepped_pages.count);
    guards_.count(pages_around({address, address + 1}), &PageGuards::Reasons::loans, -1);
  }
}

void HostAccess::begin_system_call(core::Range buffer, bool stores, ledger::StackId stack) {
  judge({buffer, stores, now()}, [&] { return stack; });
  guards_.count(pages_around(buffer), &PageGuards::Reasons::loans, 1);
}

void HostAccess::end_system_call(core::Range buffer) {
  guards_.count(pages_around(buffer), &PageGuards::Reasons::loans, -1);
}

void HostAccess::freeing(core::Range range, ledger::StackId stack) {
  const HostTouch touch{range, true, now(), stack};
  for (auto& [id, claim] : claims_) {
    if (!claim.conflict_with(touch)) continue;
    ledger::Finding finding = finding_for(ledger::Rule::kEarlyFree, touch, range.begin);
    finding.fields.set(ledger::field::kAccess("frees"));
    finding.fields.set(ledger::field::kOtherAccess(claim.writes.find(range) ? "writes" : "reads"));
    finding.parties.push_back(claim.party);
    state_.journal.report(std::move(finding));
    claim.command->skip();
    disarm(claim);
    claim.reads = claim.writes = {};
  }
}

void HostAccess::look_for_stores(const Claim& claim) {
  for (const RangeList* list : {&claim.reads, &claim.writes}) {
    for (const core::Range range : *list) look_for_stores(watch_.overlapping(range));
  }
}

void HostAccess::look_for_stores(std::span<const core::Range> watched) {
  for (const core::Range range : watched) {
    const std::optional<std::uint64_t> since = watch_.look(range, now());
    if (!since) continue;
    judge({range, true, *since, {}, true}, [&] {
      Call* const call = state_.current_call();
      return call ? call->stack() : ledger::StackId::kNone;
    });
  }
}

bool HostAccess::is_mapped(core::Address address) const {
  return std::any_of(mappings_.begin(), mappings_.upper_bound(address), [&](const auto& each) {
    return each.second.is_open && each.second.range.contains(address);
  });
}

bool HostAccess::judge(HostTouch touch, const Where& where) {
  bool is_located = false;
  const auto located = [&]() -> const HostTouch& {
    if (!std::exchange(is_located, true)) touch.stack = where();
    return touch;
  };
  bool is_claimed = false;
  bool must_keep = false;
  for (auto& [id, claim] : claims_) {
    const bool conflicts =
        claim.conflict_with(touch) && !(claim.is_mapping() && is_mapped(touch.range.begin));
    if (!claim.command->complete()) {
      is_claimed = is_claimed || conflicts;
      must_keep = must_keep || conflicts || claim.reachable.find(touch.range);
    } else if (conflicts && report(located(), claim)) {
      return true;
    }
  }
  if (!is_claimed && guards_.at(touch.range.begin).is_out_of_reach())
    return judge_closed_memory(located());
  if (must_keep) keep(located());
  return is_claimed;
}

void HostAccess::keep(const HostTouch& touch) {
  if (HostTouch* const last = log_.empty() ? nullptr : &log_.back();
      last && last->stack == touch.stack && last->time == touch.time &&
      last->stores == touch.stores && !touch.noticed_late && last->range.end == touch.range.begin) {
    last->range.end = touch.range.end;
    return;
  }
  if (log_.size() == kLongestLog) log_.pop_front();
  log_.push_back(touch);
}

void HostAccess::judge_log(Claim& claim) {
  const auto is_flag = [&](const HostTouch& touch) {
    const core::Range* const bytes = claim.conflict_with(touch);
    return bytes && state_.flags.covers(*bytes, state_);
  };
  // What else the two have in common may have been handed over by that flag.
  if (std::ranges::any_of(log_, is_flag)) return;
  for (const HostTouch& touch : log_) {
    if (claim.conflict_with(touch)) report(touch, claim);
  }
}

bool HostAccess::report(const HostTouch& touch, Claim& claim) {
  const core::Range bytes = *claim.conflict_with(touch);
  if (touch.time < claim.not_before || state_.flags.covers(bytes, state_) ||
      (touch.noticed_late && (claim.is_reported || !bytes.contains(touch.range)))) {
    return false;
  }
  claim.is_reported = true;
  ledger::Rule rule = touch.stores ? ledger::Rule::kEarlyStore : ledger::Rule::kEarlyLoad;
  if (claim.may_signal_host) rule = ledger::Rule::kHandshake;
  if (claim.command->kind() == core::CommandKind::kUnmap) rule = ledger::Rule::kAfterUnmap;
  ledger::Finding finding = finding_for(rule, touch, std::max(bytes.begin, touch.range.begin));
  finding.fields.set(
      ledger::field::kOtherAccess(claim.writes.find(touch.range) ? "writes" : "reads"));
  if (rule == ledger::Rule::kEarlyLoad && bytes.size() <= PolledFlags::kLargest &&
      !is_own_memory(bytes.begin)) {
    finding.fields.set(ledger::field::kBytes(bytes.size()));
  }
  finding.parties.insert(finding.parties.begin() + 1, claim.party);
  state_.journal.report(std::move(finding));
  return true;
}

bool HostAccess::judge_closed_memory(const HostTouch& touch) {
  const core::Address address = touch.range.begin;
  const core::Memory& memory = state_.engine.memory();
  const core::Memory::Block* const block = memory.find_given(address);
  // Such as the padding after an allocation.
  if (!block) return false;
  ledger::Finding finding = finding_for(ledger::Rule::kDeviceMemory, touch, address);
  if (!block->owner) {
    finding.rule = ledger::Rule::kFreedMemory;
    finding.parties.push_back(
        {ledger::Part::kEnded,
         block->freed_at,
         {ledger::field::kObject(block->name), ledger::field::kEnded("freed")}});
  } else if (const auto unmap = last_unmaps_.find(block->range.begin);
             unmap != last_unmaps_.end()) {
    finding.rule = ledger::Rule::kAfterUnmap;
    finding.parties.insert(finding.parties.begin() + 1, unmap->second);
  }
  state_.journal.report(std::move(finding));
  return true;
}

ledger::Finding HostAccess::finding_for(ledger::Rule rule, const HostTouch& touch,
                                        core::Address address) const {
  namespace field = ledger::field;
  ledger::Finding finding{
      .rule = rule,
      .fields = {field::kAccess(touch.stores ? "writes" : "reads")},
      .parties = {
          {touch.noticed_late ? ledger::Part::kNoticed : ledger::Part::kAccessed, touch.stack}}};
  const core::Memory::Block* const block = state_.engine.memory().find_given(address);
  if (!block) return finding;
  const auto* const owner = static_cast<const Object*>(block->owner);
  finding.object = owner ? owner->kind_name() : block->kind;
  finding.fields.set(field::kObject(owner ? owner->name() : block->name));
  finding.fields.set(field::kOffset(address - block->range.begin));
  if (owner) finding.parties.push_back(owner->creation());
  return finding;
}

}  // namespace mockdriver::api
