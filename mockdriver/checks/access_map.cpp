#include "mockdriver/checks/access_map.h"

#include <algorithm>

namespace mockdriver::checks {
namespace {

using Entry = AccessMap::Entry;

bool is_forgotten(const Entry& entry) { return !entry.command || !entry.command->remembered(); }

bool leads_to(const core::Command& earlier, const core::Command& later) {
  return &earlier == &later || core::History::plainly_before(earlier, later);
}

bool gives_way(const Entry& old, const Entry& entry) {
  return leads_to(*old.command, *entry.command) &&
         (!entry.mask || (old.mask && old.mask->is_within(*entry.mask)));
}

/// Several later masks together may cover one that none covers alone.
void drop_covered(AccessMap::Entries& entries) {
  std::unique_ptr<core::ByteMask> later;
  const core::Command* earliest = nullptr;
  for (auto each = entries.rbegin(); each != entries.rend(); ++each) {
    if (!each->mask || is_forgotten(*each)) continue;
    if (!earliest) {
      later = std::make_unique<core::ByteMask>();
    } else if (!leads_to(*each->command, *earliest)) {
      continue;
    } else if (each->mask->is_within(*later)) {
      each->command = nullptr;
      continue;
    }
    later->add(*each->mask);
    earliest = each->command.get();
  }
}

void remember(AccessMap::Entries& entries, const Entry& entry) {
  while (!entries.empty() && gives_way(entries.back(), entry)) entries.pop_back();
  if (entries.size() == entries.capacity()) {
    drop_covered(entries);
    std::erase_if(entries, is_forgotten);
    entries.reserve(2 * entries.size());
  }
  entries.push_back(entry);
}

}  // namespace

AccessMap::Segments::iterator AccessMap::split_at(core::Address address) {
  const auto next = segments_.lower_bound(address);
  if (next == segments_.begin()) return next;
  Segment& spanning = std::prev(next)->second;
  if (spanning.end <= address) return next;
  const auto rest = segments_.emplace_hint(next, address, spanning);
  spanning.end = address;
  return rest;
}

void AccessMap::add(core::Range range, const Entry& entry) {
  const auto [begin, end] = flipped(range);
  if (begin >= end) return;
  split_at(end);
  auto segment = split_at(begin);
  for (core::Address at = begin; at < end; at = segment->second.end, ++segment) {
    ++visits_;
    if (segment == segments_.end() || segment->first != at) {
      const core::Address gap_end =
          segment == segments_.end() ? end : std::min(segment->first, end);
      segment = segments_.emplace_hint(segment, at, Segment{.end = gap_end});
    }
    remember(segment->second.entries, entry);
    if (at != begin && std::prev(segment)->second.entries == segment->second.entries) {
      std::prev(segment)->second.end = segment->second.end;
      segment = std::prev(segments_.erase(segment));
    }
  }
}

void AccessMap::clear(core::Range range) {
  const auto [begin, end] = flipped(range);
  if (segments_.empty() || begin >= end) return;
  const auto last = split_at(end);
  const auto first = split_at(begin);
  // The same bytes are often touched again.
  if (first != last && first->first == begin && first->second.end == end) {
    return first->second.entries.clear();
  }
  segments_.erase(first, last);
}

void AccessMap::drop_forgotten() {
  constexpr std::size_t kSlack = 1024;
  std::erase_if(segments_, [](const auto& segment) {
    const Entries& entries = segment.second.entries;
    return std::all_of(entries.rbegin(), entries.rend(), is_forgotten);
  });
  visits_ = 0;
  tidy_at_ = 2 * segments_.size() + kSlack;
}

}  // namespace mockdriver::checks
