#include "mockdriver/checks/growth.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace mockdriver::checks {
namespace {

using ledger::SiteRecord;

constexpr std::uint32_t kRisesForWarning = 4;
constexpr std::uint32_t kRisesForError = 6;

bool is_idle(const SiteRecord& site, const ledger::ObjectRecord& object) {
  return std::uint64_t{object.last_used_round} + 1 < site.round;
}

bool levelled_off(const ledger::Snapshot& snapshot, const SiteRecord& site) {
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

void GrowthTracker::mark() {
  marked_ = true;
  end_epoch(Boundary::kCertain, ledger::StackId::kNone);
}

void GrowthTracker::end_epoch(Boundary boundary, ledger::StackId stack) {
  ledger::BoundaryRecord*& record = boundaries_[stack];
  if (!record) record = &recorder_.add(ledger::BoundaryRecord{});
  ++record->crossings;
  boundary_ = record;
  certainty_ = boundary;
  working_ = false;
  ++epoch_;
}

void GrowthTracker::start_round(SiteRecord& site, bool weak_kind) {
  site.epoch = epoch_;
  site.destroyed_idle = 0;
  ++site.round;
  if (site.live <= site.live_at_last_rise || !boundary_) return;

  // OpenCL events that are collected for one final clFinish look unused while their commands run.
  const Boundary needed =
      site.reference_counted != 0 ? Boundary::kCertain : Boundary::kDestructionWhileBusy;
  if (weak_kind || certainty_ < needed) ++site.weak_rises;
  if (site.rises++ == 0) site.live_at_first_rise = site.live;
  site.live_at_last_rise = site.live;

  const ledger::RecordId boundary = recorder_.id_of(boundary_);
  const std::uint64_t gap =
      boundary == site.boundary ? boundary_->crossings - site.boundary_crossings : 1;
  site.longest_gap = std::max(site.longest_gap, gap);
  site.boundary = boundary;
  site.boundary_crossings = boundary_->crossings;
}

void GrowthTracker::created(SiteRecord& site, ledger::ObjectRecord& object, bool weak_kind) {
  work();
  if (site.epoch != epoch_) start_round(site, weak_kind);
  site.peak = std::max(site.peak, ++site.live);
  used(site, object);
}

void GrowthTracker::destroyed(SiteRecord& site, const ledger::ObjectRecord& object) {
  --site.live;
  if (is_idle(site, object)) ++site.destroyed_idle;
}

std::vector<ledger::Finding> growth_of(const ledger::Snapshot& snapshot) {
  std::map<ledger::RecordId, std::uint64_t> idle;
  for (const auto& [id, object] : snapshot.live) {
    if (object.references != 0 && is_idle(snapshot.sites.at(object.site), object)) {
      ++idle[object.site];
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

    const bool sure =
        site.rises - site.weak_rises >= kRisesForError && !rose_only_early(site, epochs);
    const std::string& kind = snapshot.text(site.kind);
    findings.push_back({.kind = ledger::FindingKind::kGrowth,
                        .severity = sure ? ledger::Severity::kError : ledger::Severity::kWarning,
                        .object = kind,
                        .message = fmt::format(
                            "live {} objects from one site rose by {:.6g} a round for {} rounds, "
                            "to {}; {} were never used again",
                            kind,
                            static_cast<double>(risen * 10 / (site.rises - 1)) /
                                10,  // NOLINT(bugprone-integer-division): one decimal
                            std::uint64_t{site.rises} + 1, site.peak, surplus),
                        .parties = {{"created", site.stack}},
                        .count = site.peak});
  }
  return findings;
}

}  // namespace mockdriver::checks
