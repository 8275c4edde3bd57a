#include "mockdriver/checks/growth.h"

#include <algorithm>
#include <array>
#include <map>
#include <string_view>

#include "mockdriver/ledger/modules.h"

namespace mockdriver::checks {
namespace {

using ledger::Doubt;
using ledger::SiteRecord;

constexpr std::uint32_t kRisesForWarning = 4;
constexpr std::uint32_t kRisesForError = 6;
/// Threads' rounds overlap as the system schedules them, so their pools fill in fits and starts.
constexpr std::uint32_t kWeakRisesOfThreads = 256;

// A surplus is substantial from this many objects on, or from fewer if they are large and alike.
constexpr std::uint64_t kSubstantialObjects = 512;
constexpr std::uint64_t kSubstantialLargeObjects = 64;
constexpr std::uint64_t kSubstantialBytes = std::uint64_t{1} << 30U;

constexpr auto kCachedKinds =
    std::to_array<std::string_view>({"cl_command_buffer_khr", "cl_kernel", "cl_program",
                                     "ze_executable_graph", "ze_graph", "ze_kernel", "ze_module"});

/// The objects of one site that nothing has used lately.
struct Surplus {
  std::uint64_t all = 0;
  std::uint64_t polled = 0;

  [[nodiscard]] std::uint64_t sure() const { return all - polled; }
};

bool is_idle(const SiteRecord& site, const ledger::ObjectRecord& object) {
  return std::uint64_t{object.last_used_round} + 1 < site.round;
}

bool is_substantial(const SiteRecord& site, std::uint64_t surplus) {
  return surplus >= kSubstantialObjects ||
         (surplus >= kSubstantialLargeObjects && site.least_bytes >= kSubstantialBytes / surplus);
}

ledger::Finding judge_site(const ledger::Snapshot& snapshot, const SiteRecord& site,
                           Surplus surplus) {
  namespace field = ledger::field;
  ledger::Finding finding{.rule = ledger::Rule::kSteadyGrowth,
                          .object = snapshot.text(site.kind),
                          .fields = {field::kRounds(std::uint64_t{site.rises} + 1),
                                     field::kRise(rise_of(site)), field::kSurplus(surplus.all)},
                          .parties = {{ledger::Part::kCreated, site.stack}},
                          .count = site.peak};
  ledger::Doubts doubts;
  doubts.add(Doubt::kFewRounds, site.rises < kRisesForError);
  if (site.rises - site.weak_rises < kRisesForError) doubts.add(site.doubts);
  doubts.add(Doubt::kEarlyRise, rose_only_early(snapshot, site));
  doubts.add(Doubt::kPolledEvents, surplus.sure() * 2 < rise_of(site));
  doubts.add(Doubt::kCachedKind, std::ranges::count(kCachedKinds, finding.object) != 0);
  if (doubts.any()) {
    finding.rule = ledger::Rule::kDoubtfulGrowth;
  } else if (snapshot.summary.marked_rounds == 0) {
    doubts.add(Doubt::kSmallSurplus, !is_substantial(site, surplus.sure()));
    doubts.add(Doubt::kRoundsDiffer, site.repeated_rises < kRisesForError);
    doubts.add(Doubt::kLibraryThread, is_on_library_thread(snapshot, site));
    if (doubts.any()) finding.rule = ledger::Rule::kUnprovenGrowth;
  }
  finding.fields.set(field::kDoubts(doubts.names()));
  return finding;
}

}  // namespace

std::uint64_t rise_of(const SiteRecord& site) {
  return site.live_at_last_rise - site.live_at_first_rise;
}

bool levelled_off(const ledger::Snapshot& snapshot, const SiteRecord& site) {
  if (site.on_heap == 0 &&
      site.round - site.round_of_last_rise > 2 * site.most_rounds_between_rises)
    return true;
  const auto boundary = snapshot.boundaries.find(site.boundary);
  if (boundary == snapshot.boundaries.end()) return true;
  return boundary->second.crossings - site.boundary_crossings > 2 * site.longest_gap;
}

bool rose_only_early(const ledger::Snapshot& snapshot, const SiteRecord& site) {
  constexpr std::uint64_t kEpilogue = 16;
  std::uint64_t epochs = 0;
  for (const auto& [id, boundary] : snapshot.boundaries) epochs += boundary.crossings;
  return epochs > site.epoch && epochs - site.epoch > std::max(kEpilogue, site.epoch);
}

bool is_on_library_thread(const ledger::Snapshot& snapshot, const SiteRecord& site) {
  const std::span<const ledger::Frame> stack = snapshot.stack(site.stack);
  if (stack.size() < ledger::Recorder::kMaxFrames) {
    return !stack.empty() &&
           std::ranges::count(stack, snapshot.summary.program, &ledger::Frame::module) == 0;
  }
  // It is cut short, as when SYCL's scheduler recurses through a long chain of commands.
  return std::ranges::all_of(stack, [&](const ledger::Frame& frame) {
    const std::string& module = snapshot.text(frame.module);
    return ledger::is_gpu_runtime(module) || ledger::is_loader(module);
  });
}

void GrowthTracker::mark() {
  marked_ = true;
  recorder_.summary().marked_rounds = 1;
  end_epoch(Boundary::kCertain, ledger::StackId::kNone);
}

void GrowthTracker::end_epoch(Boundary boundary, ledger::StackId stack) {
  if (std::exchange(boundary_stack_, stack) != stack || !boundary_) {
    ledger::BoundaryRecord*& record = boundaries_[stack];
    if (!record) record = &recorder_.add(ledger::BoundaryRecord{});
    boundary_ = record;
  }
  ++boundary_->crossings;
  certainty_ = boundary;
  working_ = false;
  if (on_round && boundary == Boundary::kCertain)
    on_round({epoch_, recorder_.id_of(boundary_), boundary_->crossings});
  ++epoch_;
}

void GrowthTracker::start_round(SiteRecord& site, const Creation& creation) {
  site.epoch = epoch_;
  site.destroyed_idle = site.destroyed_polled = 0;
  ++site.round;
  if (site.live <= site.live_at_last_rise || !boundary_) return;

  // OpenCL events that are collected for one final clFinish look unused while their commands run.
  const Boundary needed =
      site.reference_counted != 0 ? Boundary::kCertain : Boundary::kDestructionWhileBusy;
  ledger::Doubts doubts;
  doubts.add(Doubt::kUnclearRounds, certainty_ < needed);
  doubts.add(Doubt::kSharedByThreads,
             site.thread == 0 && !marked_ && site.rises < kWeakRisesOfThreads);
  doubts.add(Doubt::kUseUnseen, creation.host_visible);
  site.doubts.add(doubts);
  if (doubts.any()) ++site.weak_rises;
  // A sweep over sizes passes the same place again, but never with a size that it has had.
  if (boundary_->crossings > 1 && site.least_bytes <= creation.bytes &&
      creation.bytes <= site.most_bytes) {
    ++site.repeated_rises;
  }
  site.most_rounds_between_rises =
      std::max(site.most_rounds_between_rises, site.round - site.round_of_last_rise);
  site.round_of_last_rise = site.round;
  if (site.rises++ == 0) site.live_at_first_rise = site.live;
  site.live_at_last_rise = site.live;

  const ledger::RecordId boundary = recorder_.id_of(boundary_);
  const std::uint64_t gap =
      boundary == site.boundary ? boundary_->crossings - site.boundary_crossings : 1;
  site.longest_gap = std::max(site.longest_gap, gap);
  site.boundary = boundary;
  site.boundary_crossings = boundary_->crossings;
}

void GrowthTracker::created(SiteRecord& site, ledger::ObjectRecord& object,
                            const Creation& creation) {
  working_ = true;
  const auto thread = static_cast<std::uint64_t>(creation.thread);
  if (site.round == 0) {
    site.thread = thread;
    site.least_bytes = creation.bytes;
  }
  if (site.thread != 0 && site.thread != thread) {
    site.thread = 0;
    if (!marked_ && site.rises < kWeakRisesOfThreads) {
      site.weak_rises = site.rises;
      site.doubts.add(Doubt::kSharedByThreads);
    }
  }
  if (site.epoch != epoch_) start_round(site, creation);
  site.least_bytes = std::min(site.least_bytes, creation.bytes);
  site.most_bytes = std::max(site.most_bytes, creation.bytes);
  site.peak = std::max(site.peak, ++site.live);
  used(site, object);
}

void GrowthTracker::destroyed(SiteRecord& site, const ledger::ObjectRecord& object) {
  --site.live;
  if (!is_idle(site, object)) return;
  ++site.destroyed_idle;
  site.destroyed_polled += object.polled ? 1 : 0;
}

std::vector<ledger::Finding> growth_of(const ledger::Snapshot& snapshot) {
  std::map<ledger::RecordId, Surplus> alive;
  for (const auto& [id, object] : snapshot.live) {
    if (object.references != 0 && is_idle(snapshot.sites.at(object.site), object)) {
      ++alive[object.site].all;
      alive[object.site].polled += object.polled ? 1 : 0;
    }
  }
  std::vector<ledger::Finding> findings;
  for (const auto& [id, site] : snapshot.sites) {
    if (site.on_heap != 0 || site.rises < kRisesForWarning || levelled_off(snapshot, site))
      continue;
    const Surplus surplus{site.destroyed_idle + alive[id].all,
                          site.destroyed_polled + alive[id].polled};
    if (surplus.all * 2 >= rise_of(site)) {
      findings.push_back(judge_site(snapshot, site, surplus));
    }
  }
  return findings;
}

}  // namespace mockdriver::checks
