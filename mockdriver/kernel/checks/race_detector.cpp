#include "mockdriver/kernel/checks/race_detector.h"

#include <algorithm>
#include <cstring>

namespace mockdriver::kernel {
namespace {

constexpr std::ptrdiff_t kMostConflictsOfKind = 8;

/// Of two accesses that are not ordered, of which one writes and one is not atomic.
RaceKind kind_of(Trace a, Trace b) {
  if (a.writes() && b.writes()) return RaceKind::kWriteWrite;
  const Touch read = a.writes() ? b.touch : a.touch;
  const Touch write = a.writes() ? a.touch : b.touch;
  if (write == Touch::kCompareExchange) return RaceKind::kReadBeforeExchange;
  return read == Touch::kSpeculativeRead ? RaceKind::kSpeculativeRead : RaceKind::kReadWrite;
}

}  // namespace

RaceDetector::Time RaceDetector::tick() {
  if (now_ != UINT32_MAX) ++now_;
  return now_;
}

void RaceDetector::begin_batch() {
  batch_starts_.push_back(start_ = tick());
  has_met_earlier_batch_ = false;
  sub_group_shift_ = static_cast<std::uint32_t>(std::countr_zero(batch_.sub_group_size()));
  std::fill_n(items_.begin(), batch_.lanes(), Item());
}

[[gnu::always_inline]] inline bool RaceDetector::is_ordered(Trace earlier, std::uint32_t lane,
                                                            bool is_local) const {
  if (earlier.time >= start_) {
    if (earlier.lane == lane || earlier.time < fenced_by_barrier_[is_local]) return true;
    const std::uint32_t sub_group = lane >> sub_group_shift_;
    if (earlier.time < sub_group_barriers_[sub_group] &&
        static_cast<std::uint32_t>(earlier.lane >> sub_group_shift_) == sub_group) {
      return true;
    }
    if (earlier.time < released_by_barrier_ && is_released(earlier)) return true;
  } else if (is_local || earlier.time == 0) {
    return true;
  } else if (!has_met_earlier_batch_) {
    return false;
  }
  return earlier.time < items_[lane].acquired && is_released(earlier);
}

std::size_t RaceDetector::batch_of(Trace trace) const {
  return static_cast<std::size_t>(std::ranges::upper_bound(batch_starts_, trace.time) -
                                  batch_starts_.begin() - 1);
}

bool RaceDetector::is_released(Trace trace) const {
  const auto found = releases_.find(batch_of(trace));
  if (found == releases_.end()) return false;
  const Releases& releases = found->second;
  return trace.time < releases.of_all ||
         (trace.time < releases.of_some && releases.some.has(trace.lane));
}

bool RaceDetector::are_in_reach(Trace earlier, Trace later) const {
  const Reach reach = std::min<Reach>(earlier.reach, later.reach);
  if (reach == Reach::kDevice) return true;
  const std::uint32_t first = batch_.first_lane_of_group(later.lane);
  if (earlier.time < start_ || batch_.first_lane_of_group(earlier.lane) != first) return false;
  const bool in_one_sub_group =
      (earlier.lane - first) >> sub_group_shift_ == (later.lane - first) >> sub_group_shift_;
  return reach >= (in_one_sub_group ? Reach::kSubGroup : Reach::kWorkGroup);
}

void RaceDetector::judge(Trace earlier, Trace later, core::Range cell, const std::byte* written) {
  if (earlier.is_atomic() && later.is_atomic()) {
    if (!are_in_reach(earlier, later)) note({RaceKind::kAtomicScope, earlier, later, cell.begin});
    return;
  }
  const bool same_value =
      written != nullptr && earlier.touch == Touch::kWrite &&
      std::memcmp(written, reinterpret_cast<const void*>(cell.begin), cell.size()) == 0;
  note({same_value ? RaceKind::kSameValue : kind_of(earlier, later), earlier, later, cell.begin});
}

template <bool kWrites>
[[gnu::always_inline]] inline void RaceDetector::touch_cell(ShadowPage& page, core::Address address,
                                                            Trace access, bool is_local,
                                                            const std::byte* written) {
  const std::size_t offset = address % ShadowPage::kBytes;
  const auto compare = [&](std::size_t plane) __attribute__((always_inline)) {
    const Trace earlier = page.get(plane, offset);
    if (earlier.time != 0 && !is_ordered(earlier, access.lane, is_local)) {
      judge(earlier, access, {address, address + page.cell_bytes()}, written);
    }
  };
  compare(ShadowPage::kWrite);
  if (page.get(ShadowPage::kAtomic, offset).time != 0) {
    compare(ShadowPage::kAtomic);
    compare(ShadowPage::kOtherAtomic);
  }
  if (kWrites) {
    compare(ShadowPage::kRead);
    compare(ShadowPage::kOtherRead);
  }

  if (kWrites && access.touch == Touch::kWrite) {
    page.set(ShadowPage::kWrite, offset, access);
    for (std::size_t plane = ShadowPage::kRead; plane < ShadowPage::kPlanes; ++plane) {
      if (page.get(plane, offset).time != 0) page.set(plane, offset, {});
    }
    return;
  }
  const std::size_t plane = kWrites ? ShadowPage::kAtomic : ShadowPage::kRead;
  const Trace first = page.get(plane, offset);
  if (is_ordered(first, access.lane, is_local)) return page.set(plane, offset, access);
  // One from an earlier batch conflicts with whatever comes, and so needs no second.
  if (first.time < start_) return;
  // Two of one sub-group may both be ordered before its next access.
  const Trace second = page.get(plane + 1, offset);
  if (second.lane >> sub_group_shift_ == first.lane >> sub_group_shift_ ||
      is_ordered(second, access.lane, is_local)) {
    page.set(plane + 1, offset, access);
  }
}

template <bool kWrites>
[[gnu::always_inline]] inline void RaceDetector::touch_range(Trace access, core::Range range,
                                                             bool is_local,
                                                             const std::byte* written) {
  // With no more ticks, nothing can be seen to be ordered.
  if (now_ == UINT32_MAX) return;
  access.time = now_;
  for (core::Address at = range.begin; at != range.end;) {
    ShadowPage& page = shadow_.page_of(at);
    const std::size_t offset = at % ShadowPage::kBytes;
    const std::size_t size = std::min(range.end - at, ShadowPage::kBytes - offset);
    page.fit(offset, size);
    for (const core::Address end = at + size; at != end; at += page.cell_bytes()) {
      touch_cell<kWrites>(page, at, access, is_local,
                          written != nullptr ? written + (at - range.begin) : nullptr);
    }
  }
}

void RaceDetector::touch(Trace access, core::Range range, bool is_local, const std::byte* written) {
  if (access.writes()) return touch_range<true>(access, range, is_local, written);
  touch_range<false>(access, range, is_local, nullptr);
}

void RaceDetector::read(Trace access, Run lanes, const std::uint64_t* addresses,
                        std::uint32_t offset, std::uint32_t size, const MemoryMap& memory) {
  for (std::uint32_t lane = lanes.begin; lane < lanes.end; ++lane) {
    // Two readers from one sub-group stand for all of it.
    if (lane >= lanes.begin + 2 && addresses[lane] == addresses[lane - 1] &&
        addresses[lane] == addresses[lane - 2] &&
        lane >> sub_group_shift_ == (lane - 2) >> sub_group_shift_) {
      continue;
    }
    const core::Address address = addresses[lane] + offset;
    const Space space = memory.space_at(address);
    if (space == Space::kPrivate) continue;
    access.lane = lane % kMaxLanes;
    touch_range<false>(access, {address, address + size}, space == Space::kLocal, nullptr);
  }
}

void RaceDetector::atomic(Trace access, core::Range range, bool is_local, bool acquires,
                          bool releases) {
  access.time = now_;
  Item& item = items_[access.lane];
  if (const auto found = stamps_.find(range.begin); found != stamps_.end()) {
    const Stamp& stamp = found->second;
    if (are_in_reach(stamp.by, access)) item.observed = std::max(item.observed, stamp.time);
    if (stamp.by.time < start_) has_met_earlier_batch_ = true;
  }
  if (acquires) item.acquired = item.observed;
  touch(access, range, is_local);
  if (access.writes()) release(access, range.begin, releases);
}

void RaceDetector::release(Trace access, core::Address address, bool at_once) {
  const std::uint32_t lane = access.lane;
  const Time time = at_once ? tick() : items_[lane].fenced;
  if (time == 0) return;
  last_release_ = std::max(last_release_, time);
  Stamp& stamp = stamps_[address];
  stamp = {std::max(stamp.time, time), access};
  Releases& releases = releases_[batch_starts_.size() - 1];
  releases.of_all = last_barrier_;
  releases.of_some = std::max(releases.of_some, time);
  const std::uint32_t sub_group = lane >> sub_group_shift_;
  releases.some.add(sub_group_barriers_[sub_group] > start_
                        ? Run{sub_group << sub_group_shift_, (sub_group + 1) << sub_group_shift_}
                        : Run{lane, lane + 1});
}

void RaceDetector::share(Run lanes, Time time) {
  const std::span items(&items_[lanes.begin], lanes.size());
  const Time observed = std::ranges::max(items, {}, &Item::observed).observed;
  std::ranges::fill(items, Item{time, observed, observed});
}

void RaceDetector::fence(const ActiveLanes& lanes) {
  const Time time = tick();
  lanes.for_each([&](std::size_t lane) {
    items_[lane].fenced = time;
    items_[lane].acquired = items_[lane].observed;
  });
}

void RaceDetector::sub_group_barrier(const ActiveLanes& lanes) {
  const Time time = tick();
  for (const Run run : lanes.runs()) {
    for (std::uint32_t each = run.begin >> sub_group_shift_; each << sub_group_shift_ < run.end;
         ++each) {
      sub_group_barriers_[each] = time;
      share({each << sub_group_shift_, std::min((each + 1) << sub_group_shift_, batch_.lanes())},
            time);
    }
  }
}

void RaceDetector::barrier(bool fences_local, bool fences_global) {
  last_barrier_ = tick();
  released_by_barrier_ = last_release_;
  if (fences_global) fenced_by_barrier_[0] = last_barrier_;
  if (fences_local) fenced_by_barrier_[1] = last_barrier_;
  share({0, batch_.lanes()}, last_barrier_);
}

void RaceDetector::note(const Conflict& conflict) {
  const auto sides_of = [](const Conflict& each) {
    const auto side = [](Trace trace) {
      return std::pair<std::uint32_t, bool>(+trace.line, trace.writes());
    };
    return std::pair(std::min(side(each.earlier), side(each.later)),
                     std::max(side(each.earlier), side(each.later)));
  };
  const auto is_like = [&](const Conflict& other) {
    return other.kind == conflict.kind && sides_of(other) == sides_of(conflict);
  };
  if (std::ranges::none_of(conflicts_, is_like) &&
      std::ranges::count(conflicts_, conflict.kind, &Conflict::kind) < kMostConflictsOfKind) {
    conflicts_.push_back(conflict);
  }
}

Size3 RaceDetector::work_item_of(Trace trace) const {
  return batch_.global_id(batch_of(trace), trace.lane);
}

}  // namespace mockdriver::kernel
