#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>

#include "mockdriver/core/access.h"
#include "mockdriver/core/object.h"
#include "mockdriver/ledger/finding.h"
#include "mockdriver/os/pages.h"

namespace mockdriver::core {

/// All memory that the driver has handed out. Pages are committed only when they are touched.
/// A freed block keeps its contents while earlier commands are pending, and its addresses for the
/// next kQuarantine frees, so that a stale pointer is recognised.
class Memory {
 public:
  static constexpr std::size_t kQuarantine = 1024;
  static constexpr std::uint64_t kQuarantineBytes = std::uint64_t{64} << 30;

  struct Block {
    Range range;
    os::Pages pages;
    Object* owner = nullptr;  ///< Null once freed.
    std::string name;         ///< These are set once freed.
    std::string kind;
    ledger::StackId freed_at = ledger::StackId::kNone;
    std::uint64_t last_command = 0;  ///< The id of the last command submitted before the free.
    bool deferred = false;           ///< The free waits for those commands, so they may use it.
  };

  /// Zeroed. Throws std::bad_alloc.
  Range allocate(std::size_t size, std::size_t alignment, Object& owner);
  void free(Range range, std::string name, std::string kind, ledger::StackId stack,
            std::uint64_t last_command);
  void defer_free(Range range) { blocks_.at(range.begin).deferred = true; }
  /// Gives back the pages of blocks that were freed before command `oldest_pending` was submitted.
  void reclaim(std::uint64_t oldest_pending);
  /// Whether any block is left to reclaim.
  [[nodiscard]] bool has_freed() const { return !freed_.empty(); }

  /// The block, live or freed, that holds `address`.
  [[nodiscard]] const Block* find(Address address) const;
  /// The same, but also for an address in the padding just past a block's end.
  [[nodiscard]] const Block* find_near(Address address) const;

 private:
  std::map<Address, Block> blocks_;
  std::deque<Address> freed_;
  std::deque<Address> quarantine_;
  std::uint64_t quarantined_bytes_ = 0;
};

}  // namespace mockdriver::core
