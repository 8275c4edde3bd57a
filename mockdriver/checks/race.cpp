#include "mockdriver/checks/race.h"

#include <algorithm>

namespace mockdriver::checks {
namespace {

using core::AccessMode;

/// More would only repeat the news, at a cost that grows with the square of the commands.
constexpr std::size_t kMaxRacesOfCommand = 4;

bool conflict(AccessMode a, AccessMode b) {
  if (a == AccessMode::kWrite || b == AccessMode::kWrite) return true;
  return a != b && a != AccessMode::kAtomicRead && b != AccessMode::kAtomicRead;
}

}  // namespace

std::vector<ledger::Finding> RaceDetector::check(core::Command& command,
                                                 std::span<const core::Access> accesses) {
  races_.clear();
  last_ordered_ = nullptr;
  read_flags_of_.clear();
  // Nothing is recorded until all is compared, so that what the races point to stays alive.
  for (const core::Access& access : accesses) {
    if (access.mode == AccessMode::kRead) {
      compare_read(command, access);
    } else {
      compare(command, access, access.range);
    }
  }
  std::vector<ledger::Finding> findings;
  findings.reserve(races_.size());
  for (const Race& race : races_) findings.push_back(describe(race));

  // Reads first, since its own writes leave them unclean.
  for (const bool reads : {true, false}) {
    for (const core::Access& access : accesses) {
      if (reads == (access.mode == AccessMode::kRead)) record(command, access);
    }
  }
  for (AccessMap& map : maps_) map.tidy();
  return findings;
}

void RaceDetector::compare_read(const core::Command& command, const core::Access& access) {
  core::Address done = access.range.begin;
  map_of(AccessMode::kRead)
      .for_each(access.range, [&](core::Range range, const AccessMap::Entries& entries) {
        const AccessMap::Entry& last = entries.back();
        if (!last.is_clean || !core::History::shares_past_of(*last.command, command)) return;
        compare(command, access, {done, range.begin});
        done = range.end;
      });
  compare(command, access, {done, access.range.end});
}

void RaceDetector::compare(const core::Command& command, const core::Access& access,
                           core::Range range) {
  if (range.begin >= range.end) return;
  for (const AccessMode mode :
       {AccessMode::kWrite, AccessMode::kRead, AccessMode::kAtomic, AccessMode::kAtomicRead}) {
    const bool reads_flag = mode == AccessMode::kAtomic && access.mode == AccessMode::kAtomicRead;
    if (map_of(mode).empty() || !(reads_flag || conflict(mode, access.mode))) continue;
    map_of(mode).for_each(range, [&](core::Range shared, const AccessMap::Entries& entries) {
      for (const AccessMap::Entry& entry : entries) {
        if (!reads_flag) {
          // Only a race that is known already can still grow.
          if (races_.size() == kMaxRacesOfCommand && entries.size() > 1) return;
          compare(entry, {entry.command.get(), mode}, {&command, access.mode}, shared,
                  access.mask.get());
        } else if (core::first_stretch(shared, entry.mask.get(), access.mask.get())) {
          read_flags_of_.push_back(entry.command.get());
        }
      }
    });
  }
}

void RaceDetector::compare(const AccessMap::Entry& entry, Side earlier, Side later,
                           core::Range range, const core::ByteMask* mask) {
  if (earlier.command == last_ordered_) return;
  const auto shared = [&] { return core::first_stretch(range, entry.mask.get(), mask); };
  for (Race& race : races_) {
    if (race.earlier.command != earlier.command) continue;
    if (race.range.end != range.begin || race.earlier.mode != earlier.mode ||
        race.later.mode != later.mode)
      return;
    if (const auto more = shared(); more && more->begin == range.begin) race.range.end = more->end;
    return;
  }
  if (races_.size() == kMaxRacesOfCommand) return;
  const bool is_ordered = history_.happens_before(*earlier.command, *later.command);
  if (is_ordered && !history_.ordered_by_luck(*earlier.command, *later.command)) {
    last_ordered_ = earlier.command;
    return;
  }
  // Luck does not count in the program's own memory, which malloc hands from thread to thread
  // unseen.
  if (is_ordered && !memory_.find(range.begin)) return;
  if (const auto bytes = shared()) races_.push_back({earlier, later, *bytes, is_ordered});
}

void RaceDetector::record(core::Command& command, const core::Access& access) {
  if (access.mode == AccessMode::kWrite && !access.mask) {
    forget(access.range);
  } else if (core::is_write(access.mode)) {
    map_of(AccessMode::kRead).for_each(access.range, [](core::Range, AccessMap::Entries& entries) {
      entries.back().is_clean = false;
    });
  }
  const bool is_clean = access.mode == AccessMode::kRead && !access.mask && races_.empty();
  map_of(access.mode).add(access.range, {&command, access.mask, is_clean});
}

void RaceDetector::forget(core::Range range) {
  for (AccessMap& map : maps_) map.clear(range);
}

ledger::Finding RaceDetector::describe(Race race) const {
  namespace field = ledger::field;
  ledger::Finding finding{.rule = ledger::Rule::kRace,
                          .fields = {field::kBytes(race.range.size())}};
  if (race.by_luck) {
    finding.rule = ledger::Rule::kOrderedByLuck;
    finding.fields.set(
        field::kThread(static_cast<ledger::Number>(race.earlier.command->observer())));
  } else if (std::ranges::count(read_flags_of_, race.earlier.command) != 0) {
    finding.rule = ledger::Rule::kAtomicFlag;
  }
  // In the order of submission, so that the finding does not depend on which ran first.
  if (race.earlier.command->id() > race.later.command->id()) std::swap(race.earlier, race.later);
  for (const Side& side : {race.later, race.earlier}) {
    finding.parties.emplace_back(side.command->party())
        .fields.set(field::kAccess(verb_of(side.mode)));
  }
  if (const core::Memory::Block* block = memory_.find(race.range.begin)) {
    finding.object = block->owner ? block->owner->kind_name() : block->kind;
    finding.fields.set(field::kObject(block->owner ? block->owner->name() : block->name));
    finding.fields.set(field::kOffset(race.range.begin - block->range.begin));
  }
  return finding;
}

}  // namespace mockdriver::checks
