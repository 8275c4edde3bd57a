#include "mockdriver/checks/growth.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace mockdriver::checks {
namespace {

using ledger::SiteRecord;

constexpr std::uint32_t kRisesForWarning = 4;
constexpr std::uint32_t kRisesForError = 6;
/// Threads' rounds overlap as the system schedules them, so their pools fill in fits and starts.
constexpr std::uint32_t kWeakRisesOfThreads = 256;

bool is_idle(const SiteRecord& site, const ledger::ObjectRecord& object) {
  return std::uint64_t{object.last_used_round} + 1 < site.round;
}

bool levelled_off(const ledger::Snapshot& snapshot, const SiteRecord& site) {
  if (site.round - site.round_of_last_rise > 2 * site.most_rounds_between_rises) return true;
  const auto boundary = snapshot.boundaries.find(site.boundary);
  if (boundary == snapshot.boundaries.end()) return true;
  return boundary->second.crossings - site.boundary_crossings > 2 * site.longest_gap;
}

/// Whether the rise was only a short prelude to the run, as a set-up loop is.
bool rose_only_early(const SiteRecord& site, std::uint64_t epochs) {
  constexpr std::uint64_t kEpilogue = 16;
  return epochs > site.epoch && epochs - site.epoch > std::max(kEpilogue, site.epoch);
}

}  // namespace

std::optional<GrowthTracker::Boundary> GrowthTracker::synchronized(bool blocking, bool idle) {
  if (!blocking && !idle) return std::nullopt;
  // While the device falls ever further behind, what piles up may only be waiting for it.
  const bool falling_behind = std::exchange(backlog_rise_, 0) > 0 && !idle;
  return blocking && !falling_behind ? Boundary::kCertain : Boundary::kPoll;
}

void GrowthTracker::mark() {
  marked_ = true;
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
  ++epoch_;
}

void GrowthTracker::start_round(SiteRecord& site, bool weak_kind) {
  site.epoch = epoch_;
  site.destroyed_idle = site.destroyed_polled = 0;
  ++site.round;
  if (site.live <= site.live_at_last_rise || !boundary_) return;

  // OpenCL events that are collected for one final clFinish look unused while their commands run.
  const Boundary needed =
      site.reference_counted != 0 ? Boundary::kCertain : Boundary::kDestructionWhileBusy;
  const bool overlapping = site.thread == 0 && !marked_ && site.rises < kWeakRisesOfThreads;
  if (weak_kind || overlapping || certainty_ < needed) ++site.weak_rises;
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

void GrowthTracker::created(SiteRecord& site, ledger::ObjectRecord& object, bool weak_kind,
                            core::ThreadNumber creator) {
  work();
  const auto thread = static_cast<std::uint64_t>(creator);
  if (site.round == 0) site.thread = thread;
  if (site.thread != 0 && site.thread != thread) {
    site.thread = 0;
    if (!marked_ && site.rises < kWeakRisesOfThreads) site.weak_rises = site.rises;
  }
  if (site.epoch != epoch_) start_round(site, weak_kind);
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
  std::map<ledger::RecordId, std::uint64_t> idle;
  std::map<ledger::RecordId, std::uint64_t> polled;
  for (const auto& [id, object] : snapshot.live) {
    if (object.references != 0 && is_idle(snapshot.sites.at(object.site), object)) {
      ++idle[object.site];
      polled[object.site] += object.polled ? 1 : 0;
    }
  }
  std::uint64_t epochs = 0;
  for (const auto& [id, boundary] : snapshot.boundaries) epochs += boundary.crossings;

  std::vector<ledger::Finding> findings;
  for (const auto& [id, site] : snapshot.sites) {
    if (site.rises < kRisesForWarning || levelled_off(snapshot, site)) continue;
    const std::uint64_t risen = site.live_at_last_rise - site.live_at_first_rise;
    const std::uint64_t surplus = site.destroyed_idle + idle[id];
    if (surplus * 2 < risen) continue;

    const std::uint64_t sure_surplus = surplus - site.destroyed_polled - polled[id];
    const bool sure = sure_surplus * 2 >= risen && site.rises - site.weak_rises >= kRisesForError &&
                      !rose_only_early(site, epochs);
    const double rate = std::round(10.0 * static_cast<double>(risen) / (site.rises - 1)) / 10;
    const std::string& kind = snapshot.text(site.kind);
    findings.push_back({.kind = ledger::FindingKind::kGrowth,
                        .severity = sure ? ledger::Severity::kError : ledger::Severity::kWarning,
                        .object = kind,
                        .message = fmt::format(
                            "live {} objects from one site rose by {:.6g} a round for {} rounds, "
                            "to {}; {} were never used again",
                            kind, rate, std::uint64_t{site.rises} + 1, site.peak, surplus),
                        .parties = {{"created", site.stack}},
                        .count = site.peak});
  }
  return findings;
}

}  // namespace mockdriver::checks
