#pragma once

// Finds races between the work-items of one launch.
//
// Batches of work-groups run one after another, so a single counter can date everything. It ticks
// at the start of a batch and at each synchronisation. Each cell of memory keeps the last write,
// two reads and two atomic updates since then, each with its time and lane. Two are enough: of two
// work-items that are not ordered, at least one is not the next to come.
//
// An earlier access is ordered before the present one if:
//
// 1. the same work-item made it;
// 2. their work-group has since passed a barrier that fences that kind of memory, or their
//    sub-group has since acted as one; or
// 3. it has since been released, and the present work-item has since acquired. An atomic update
//    releases if it says so or follows a fence, and stamps its address with that time. An atomic
//    in its scope that reads the address acquires the stamp, if it says so or once a fence follows.
//    A barrier is a fence, and shares both among the group.
//
// The third test does not ask whether that very release was acquired, as vector clocks would at a
// far higher price. So it can miss a race in a kernel that also synchronises through atomics, but
// it never invents one.

#include <span>

#include "mockdriver/kernel/checks/shadow.h"
#include "mockdriver/kernel/machine/batch.h"
#include "mockdriver/kernel/machine/memory_map.h"

namespace mockdriver::kernel {

class RaceDetector {
 public:
  struct Conflict {
    RaceKind kind;
    Trace earlier;
    Trace later;
    core::Address address;
  };

  explicit RaceDetector(const Batch& batch) : batch_(batch) {}

  void begin_batch();
  /// `access` has all but its time. For a plain write, `written` is what it is about to store.
  void touch(Trace access, core::Range range, bool is_local, const std::byte* written = nullptr);
  /// The same for the reads of several lanes, each `size` bytes at its address plus `offset`.
  void read(Trace access, Run lanes, const std::uint64_t* addresses, std::uint32_t offset,
            std::uint32_t size, const MemoryMap& memory);
  void atomic(Trace access, core::Range range, bool is_local, bool acquires, bool releases);
  void fence(const ActiveLanes& lanes);
  void sub_group_barrier(const ActiveLanes& lanes);
  void barrier(bool fences_local, bool fences_global);

  /// The first few for each kind, with one for each pair of source lines.
  [[nodiscard]] std::span<const Conflict> conflicts() const { return conflicts_; }
  [[nodiscard]] Size3 work_item_of(Trace trace) const;

 private:
  using Time = std::uint32_t;

  struct Item {
    Time fenced = 0;
    Time observed = 0;  ///< The latest stamp that it has read.
    Time acquired = 0;
  };
  /// What one batch has released.
  struct Releases {
    Time of_all = 0;  ///< Every work-item's accesses before this.
    Time of_some = 0;
    LaneMask some;
  };

  struct Stamp {
    Time time = 0;
    Trace by{};  ///< The latest atomic that released.
  };

  Time tick();
  template <bool kWrites>
  void touch_range(Trace access, core::Range range, bool is_local, const std::byte* written);
  template <bool kWrites>
  void touch_cell(ShadowPage& page, core::Address address, Trace access, bool is_local,
                  const std::byte* written);
  [[nodiscard]] bool is_ordered(Trace earlier, std::uint32_t lane, bool is_local) const;
  /// The two are not ordered, and one writes.
  void judge(Trace earlier, Trace later, core::Range cell, const std::byte* written);
  [[nodiscard]] bool is_released(Trace trace) const;
  [[nodiscard]] std::size_t batch_of(Trace trace) const;
  [[nodiscard]] bool are_in_reach(Trace earlier, Trace later) const;
  void release(Trace access, core::Address address, bool at_once);
  void share(Run lanes, Time time);
  void note(const Conflict& conflict);

  const Batch& batch_;
  Shadow shadow_;
  Time now_ = 0;
  std::vector<Time> batch_starts_;
  std::unordered_map<std::size_t, Releases> releases_;  ///< By batch.
  std::unordered_map<core::Address, Stamp> stamps_;
  std::vector<Conflict> conflicts_;

  // Of the present batch.
  Time start_ = 0;
  Time last_barrier_ = 0;
  Time last_release_ = 0;
  bool has_met_earlier_batch_ = false;  ///< One of its atomics has read a stamp of one.
  /// Any barrier passes on what one of its group has released, whichever memory it fences.
  Time released_by_barrier_ = 0;
  std::array<Time, 2> fenced_by_barrier_ = {};  ///< Global memory, then local.
  std::uint32_t sub_group_shift_ = 0;
  std::array<Time, kMaxLanes> sub_group_barriers_ = {};
  std::array<Item, kMaxLanes> items_;
};

}  // namespace mockdriver::kernel
