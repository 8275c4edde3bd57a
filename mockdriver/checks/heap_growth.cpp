#include "mockdriver/checks/heap_growth.h"

#include <algorithm>
#include <mutex>

#include "mockdriver/ledger/modules.h"

namespace mockdriver::checks {
namespace {

constexpr std::uint32_t kLeastHeapRises = 4;
constexpr std::uint32_t kHeapRisesForError = 6;
// Unless rounds are marked, less than this is not worth a word, or is no error.
constexpr std::uint64_t kLeastRise = std::uint64_t{64} << 10U;
constexpr std::uint32_t kLeastRounds = 16;
constexpr std::uint64_t kSubstantialRise = std::uint64_t{1} << 20U;
constexpr std::uint32_t kManyRounds = 64;

/// Whether the program's own blocks get larger, not more: a list of results, or a sweep of sizes.
bool is_own_container(const ledger::Snapshot& snapshot, const ledger::SiteRecord& site) {
  const std::span<const ledger::Frame> stack = snapshot.stack(site.stack);
  const auto caller = std::ranges::find_if(stack, [&](const ledger::Frame& frame) {
    const std::string& module = snapshot.text(frame.module);
    return !ledger::is_language_runtime(module) && !ledger::is_driver(module);
  });
  return 2 * site.rises_in_blocks < site.rises &&
         (caller == stack.end() || !ledger::is_gpu_runtime(snapshot.text(caller->module)));
}

}  // namespace

void HeapTracker::allocated(os::Span block, const void* frame) {
  const auto site_of = [&](ledger::StackId id) -> Site& {
    return sites_[static_cast<std::size_t>(id) - 1];
  };
  {
    const std::lock_guard lock(lock_);
    const ledger::StackId known = stacks_.find(frame);
    if (known != ledger::StackId::kNone) return charge(block, site_of(known));
  }
  // Unlocked, since it may wait for a thread that is loading a library, and allocates.
  const std::vector<os::ReturnAddress> stack = os::unwind_from(frame, ledger::Recorder::kMaxFrames);
  std::vector<std::uintptr_t> key(stack.size());
  std::ranges::transform(stack, key.begin(), &os::ReturnAddress::value);
  const std::lock_guard lock(lock_);
  const auto [found, is_new] =
      ids_.try_emplace(std::move(key), static_cast<ledger::StackId>(sites_.size() + 1));
  if (is_new) sites_.push_back({stack});
  stacks_.add(frame, stack, found->second);
  charge(block, site_of(found->second));
}

void HeapTracker::charge(os::Span block, Site& site) {
  // Its last free may not have been seen.
  discharge(block.begin);
  blocks_.emplace(~block.begin, Block{&site, block.size()});
  site.bytes += block.size();
  ++site.blocks;
  site.thread = std::this_thread::get_id();
  if (!std::exchange(site.has_grown, true)) grown_.push_back(&site);
}

void HeapTracker::freed(std::uintptr_t begin) {
  const std::lock_guard lock(lock_);
  discharge(begin);
}

void HeapTracker::discharge(std::uintptr_t begin) {
  const auto found = blocks_.find(~begin);
  if (found == blocks_.end()) return;
  found->second.site->bytes -= found->second.size;
  --found->second.site->blocks;
  blocks_.erase(found);
}

void HeapTracker::clear() {
  const std::lock_guard lock(lock_);
  blocks_.clear();
  grown_.clear();
  for (Site& site : sites_) site = {std::move(site.stack)};
}

void HeapTracker::note_rise(Site& site, const RoundEnd& end) {
  // One round of the program's loop may have several waits.
  const auto in_rounds = [&](std::uint64_t epochs) {
    return (epochs * end.crossings + end.epoch - 1) / end.epoch;
  };
  ledger::SiteRecord& record = site.record;
  if (record.rises++ == 0) {
    site.first_epoch = record.epoch = end.epoch;
    record.live_at_first_rise = site.bytes;
  }
  // A thread that submits faster than another one waits builds a backlog.
  if (site.thread != std::this_thread::get_id()) ++record.weak_rises;
  record.on_heap = 1;
  record.longest_gap =
      std::max({record.longest_gap, in_rounds(end.epoch - record.epoch), std::uint64_t{1}});
  record.round = static_cast<std::uint32_t>(in_rounds(end.epoch - site.first_epoch) + 1);
  record.epoch = end.epoch;
  record.boundary = end.boundary;
  record.boundary_crossings = end.crossings;
  record.live_at_last_rise = site.bytes;
  if (site.blocks > record.peak) ++record.rises_in_blocks;
  record.peak = site.blocks;
}

void HeapTracker::end_round(const RoundEnd& end, ledger::Recorder& recorder) {
  std::vector<Site*> risen;
  {
    const std::lock_guard lock(lock_);
    for (Site* const site : grown_) {
      site->has_grown = false;
      if (site->bytes <= site->record.live_at_last_rise) continue;
      note_rise(*site, end);
      if (site->record.rises >= kLeastHeapRises) risen.push_back(site);
    }
    grown_.clear();
  }
  for (Site* const site : risen) {
    if (!site->in_ledger) {
      site->record.stack = recorder.intern_stack(site->stack);
      site->in_ledger = &recorder.add(site->record);
    }
    *site->in_ledger = site->record;
  }
}

std::vector<ledger::Finding> heap_growth_of(const ledger::Snapshot& snapshot,
                                            std::size_t first_index) {
  namespace field = ledger::field;
  using ledger::Doubt;
  const bool marked = snapshot.summary.marked_rounds != 0;
  std::vector<ledger::Finding> findings;
  for (const auto& [id, site] : snapshot.sites) {
    const std::uint64_t rise = rise_of(site);
    if (site.on_heap == 0 || levelled_off(snapshot, site) ||
        (!marked && (rise < kLeastRise || site.round < kLeastRounds))) {
      continue;
    }
    ledger::Doubts doubts;
    doubts.add(Doubt::kFewRounds,
               site.rises < kHeapRisesForError || (!marked && site.round < kManyRounds));
    doubts.add(Doubt::kEarlyRise, rose_only_early(snapshot, site));
    doubts.add(Doubt::kSharedByThreads, !marked && 2 * site.weak_rises > site.rises);
    doubts.add(Doubt::kLibraryThread, !marked && is_on_library_thread(snapshot, site));
    doubts.add(Doubt::kSmallSurplus, !marked && rise < kSubstantialRise);
    doubts.add(Doubt::kOwnContainer, !marked && is_own_container(snapshot, site));
    findings.push_back(
        {.rule = doubts.any() ? ledger::Rule::kUnprovenHeapGrowth : ledger::Rule::kSteadyHeapGrowth,
         .fields = {field::kRounds(site.round), field::kRise(rise),
                    field::kBytes(site.live_at_last_rise), field::kBlocks(site.peak),
                    field::kDoubts(doubts.names())},
         .parties = {{ledger::Part::kAllocated, site.stack}},
         .count = site.peak});
  }
  std::ranges::stable_sort(findings, {}, [](const ledger::Finding& finding) {
    return std::pair(finding.rule, ~finding.fields[field::kRise]);
  });
  for (std::size_t i = 1; i < findings.size(); ++i) findings[i].cause = {{first_index}};
  return findings;
}

}  // namespace mockdriver::checks
