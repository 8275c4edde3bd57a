#pragma once

// Finds host memory that piles up during a run, even if it stays reachable and is freed at exit.
//
// Every allocation is charged to its stack, a site. At the end of each round, as growth.h defines
// them, a site rises if it has more live bytes than at the end of any round before. A site that was
// still rising when the program's loop ended is a finding. A container that doubles rises ever more
// rarely, so a site has levelled off only after twice its longest pause.
//
// Whether the memory is used again is not seen, so only a large rise over many rounds is an error.

#include <cstdint>
#include <deque>
#include <map>
#include <thread>
#include <unordered_map>
#include <vector>

#include "mockdriver/checks/growth.h"
#include "mockdriver/os/threads.h"

namespace mockdriver::checks {

/// Any thread may tell it of blocks, but not while it is in one of these functions.
class HeapTracker {
 public:
  /// `frame` is the canonical frame address of the allocator's hook.
  void allocated(os::Span block, const void* frame);
  void freed(std::uintptr_t begin);
  /// These two need the engine's lock.
  void end_round(const RoundEnd& end, ledger::Recorder& recorder);
  void clear();

 private:
  struct Site {
    std::vector<os::ReturnAddress> stack;
    std::uint64_t bytes = 0;
    std::uint64_t blocks = 0;
    std::thread::id thread;  ///< The latest that allocated here.
    bool has_grown = false;  ///< In this round.
    std::uint64_t first_epoch = 0;
    ledger::SiteRecord record;
    ledger::SiteRecord* in_ledger = nullptr;  ///< Once it has risen often enough to matter.
  };
  struct Block {
    Site* site;
    std::size_t size;
  };

  void charge(os::Span block, Site& site);
  void discharge(std::uintptr_t begin);
  static void note_rise(Site& site, const RoundEnd& end);

  os::SpinLock lock_;
  ledger::StackCache stacks_;  ///< Its ids count the sites from 1.
  std::map<std::vector<std::uintptr_t>, ledger::StackId> ids_;
  std::deque<Site> sites_;
  std::vector<Site*> grown_;
  /// By inverted address, so that a leak checker does not take it for a pointer.
  std::unordered_map<std::uintptr_t, Block> blocks_;
};

/// The largest first, and the others folded under it. `first_index` is where they will be listed.
std::vector<ledger::Finding> heap_growth_of(const ledger::Snapshot& snapshot,
                                            std::size_t first_index);

}  // namespace mockdriver::checks
