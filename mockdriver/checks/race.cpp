#include "mockdriver/checks/race.h"

#include <algorithm>

namespace mockdriver::checks {
namespace {

using core::AccessMode;
using core::CommandRef;

/// More would only repeat the news, at a cost that grows with the square of the commands.
constexpr std::size_t kMaxRacesOfCommand = 4;

/// Segments have the top bit of their addresses set. A leak checker would otherwise take them for
/// pointers, and miss the loss of any host buffer that a command ever touched.
constexpr core::Address kDisguise = ~(~core::Address{0} >> 1U);

core::Range disguised(core::Range range) {
  return {range.begin | kDisguise, range.end | kDisguise};
}
core::Range revealed(core::Range range) { return {range.begin ^ kDisguise, range.end ^ kDisguise}; }

bool is_forgotten(const CommandRef& command) { return !command || !command->remembered(); }

void remember(std::vector<CommandRef>& commands, core::Command& command) {
  if (!commands.empty() && (commands.back().get() == &command ||
                            core::History::plainly_before(*commands.back(), command))) {
    // Whatever follows this command follows that one too.
    commands.back() = &command;
    return;
  }
  if (commands.size() == commands.capacity()) {
    std::erase_if(commands, is_forgotten);
    commands.reserve(2 * commands.size());
  }
  commands.emplace_back(&command);
}

}  // namespace

std::vector<ledger::Finding> RaceDetector::check(core::Command& command,
                                                 std::span<const core::Access> accesses) {
  races_.clear();
  last_ordered_ = nullptr;
  read_flags_of_.clear();
  // Nothing is recorded until all is compared, so that what the races point to stays alive.
  for (const core::Access& access : accesses) {
    const auto [begin, end] = disguised(access.range);
    auto segment = segments_.upper_bound(begin);
    if (segment != segments_.begin()) --segment;
    for (; segment != segments_.end() && segment->first < end; ++segment) {
      const core::Range shared{std::max(segment->first, begin), std::min(segment->second.end, end)};
      if (shared.begin < shared.end) compare(segment->second, shared, {&command, access.mode});
    }
  }
  std::vector<ledger::Finding> findings;
  findings.reserve(races_.size());
  for (const Race& race : races_) findings.push_back(describe(race));

  for (const core::Access& access : accesses) record(command, access);
  if (segments_.size() > prune_at_) prune();
  return findings;
}

void RaceDetector::compare(const Segment& segment, core::Range range, Side access) {
  const auto compare_all = [&](const std::vector<CommandRef>& commands, AccessMode mode) {
    if (mode == access.mode || access.mode == AccessMode::kAtomicRead) return;
    for (const CommandRef& other : commands) {
      if (races_.size() == kMaxRacesOfCommand) return;
      compare({other.get(), mode}, access, range);
    }
  };
  if (segment.writer) compare({segment.writer.get(), AccessMode::kWrite}, access, range);
  if (access.mode == AccessMode::kAtomicRead) {
    for (const CommandRef& other : segment.atomics) read_flags_of_.push_back(other.get());
  }
  compare_all(segment.readers, AccessMode::kRead);
  compare_all(segment.atomics, AccessMode::kAtomic);
  if (access.mode == AccessMode::kWrite)
    compare_all(segment.atomic_readers, AccessMode::kAtomicRead);
}

void RaceDetector::compare(Side earlier, Side later, core::Range range) {
  if (earlier.command == last_ordered_) return;
  for (Race& race : races_) {
    if (race.earlier.command != earlier.command) continue;
    if (race.range.end == range.begin && race.earlier.mode == earlier.mode &&
        race.later.mode == later.mode) {
      race.range.end = range.end;
    }
    return;
  }
  if (races_.size() == kMaxRacesOfCommand) return;
  if (!history_.happens_before(*earlier.command, *later.command)) {
    races_.push_back({earlier, later, range});
  } else if (!history_.ordered_by_luck(*earlier.command, *later.command)) {
    last_ordered_ = earlier.command;
  } else if (memory_.find(revealed(range).begin)) {
    // Not for the program's own memory, which malloc hands from thread to thread unseen.
    races_.push_back({earlier, later, range, true});
  }
}

RaceDetector::Segments::iterator RaceDetector::split_at(core::Address address) {
  const auto next = segments_.lower_bound(address);
  if (next == segments_.begin()) return next;
  Segment& spanning = std::prev(next)->second;
  if (spanning.end <= address) return next;
  const auto rest = segments_.emplace_hint(next, address, spanning);
  spanning.end = address;
  return rest;
}

void RaceDetector::record(core::Command& command, const core::Access& access) {
  const auto [begin, end] = disguised(access.range);
  if (begin >= end) return;
  split_at(end);
  auto segment = split_at(begin);
  for (core::Address at = begin; at < end; at = segment->second.end, ++segment) {
    if (segment == segments_.end() || segment->first != at) {
      const core::Address gap_end =
          segment == segments_.end() ? end : std::min(segment->first, end);
      segment = segments_.emplace_hint(segment, at, Segment{.end = gap_end});
    }
    Segment& state = segment->second;
    if (access.mode == AccessMode::kAtomicRead) {
      remember(state.atomic_readers, command);
      continue;
    }
    if (access.mode != AccessMode::kWrite) {
      remember(access.mode == AccessMode::kRead ? state.readers : state.atomics, command);
      continue;
    }
    state.end = end;
    state.writer = &command;
    state.readers.clear();
    state.atomics.clear();
    state.atomic_readers.clear();
    for (auto next = std::next(segment); next != segments_.end() && next->first < end;) {
      next = segments_.erase(next);
    }
  }
}

void RaceDetector::forget(core::Range range) {
  range = disguised(range);
  const auto end = split_at(range.end);
  if (range.begin < range.end) segments_.erase(split_at(range.begin), end);
}

void RaceDetector::prune() {
  constexpr std::size_t kSlack = 64;
  std::erase_if(segments_, [](const auto& entry) {
    const Segment& segment = entry.second;
    return is_forgotten(segment.writer) &&
           std::all_of(segment.readers.rbegin(), segment.readers.rend(), is_forgotten) &&
           std::all_of(segment.atomics.rbegin(), segment.atomics.rend(), is_forgotten) &&
           std::all_of(segment.atomic_readers.rbegin(), segment.atomic_readers.rend(),
                       is_forgotten);
  });
  prune_at_ = 2 * segments_.size() + kSlack;
}

ledger::Finding RaceDetector::describe(Race race) const {
  race.range = revealed(race.range);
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
