#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <ranges>
#include <string>

#include "mockdriver/core/access.h"
#include "mockdriver/core/object.h"
#include "mockdriver/ledger/finding.h"
#include "mockdriver/os/pages.h"
#include "mockdriver/os/shared_pages.h"

namespace mockdriver::core {

/// All memory that the driver has handed out. Pages are committed only when they are touched.
/// A freed block keeps its contents while earlier commands are pending, and its addresses for the
/// next kQuarantine frees, so that a stale pointer is recognised.
///
/// A block has pages of its own, which can be protected or shared. Only once a program holds very
/// many small ones are further ones packed into common pages.
///
/// A runtime's pool cuts the program's allocations out of a block. Each such piece is a Block with
/// no pages, and a freed one is remembered until its bytes are handed out again.
class Memory {
 public:
  static constexpr std::size_t kQuarantine = 1024;
  static constexpr std::uint64_t kQuarantineBytes = std::uint64_t{64} << 30;

  static constexpr std::size_t kUnpackedSmallBlocks = 2048;

  struct Backing {
    os::Pages pages;
    bool is_packed = false;
    std::unique_ptr<os::SharedPages> file;  ///< Of a packed page, once it is shared.
  };

  struct Block {
    Range range;
    Range padded;  ///< With the bytes around it that no other block has.
    std::shared_ptr<Backing> backing;
    Object* owner = nullptr;  ///< Null once freed.
    std::string name;         ///< These are set once freed.
    std::string kind;
    ledger::StackId created_at = ledger::StackId::kNone;  ///< Kept only of a piece.
    ledger::StackId freed_at = ledger::StackId::kNone;
    std::uint64_t last_command = 0;  ///< The id of the last command submitted before the free.
    bool deferred = false;           ///< The free waits for those commands, so they may use it.
    bool is_slab = false;            ///< Pieces have been cut from it.
  };

  /// Zeroed. Throws std::bad_alloc.
  Range allocate(std::size_t size, std::size_t alignment, Object& owner, bool may_pack = false);
  /// Moves a new block that is not packed on by less than a page.
  Range shift(Range range, std::size_t by);
  void free(Range range, std::string name, std::string kind, ledger::StackId stack,
            std::uint64_t last_command);
  void defer_free(Range range) { blocks_.at(range.begin).deferred = true; }

  /// Addresses that no process has, to stand in findings for memory that a real driver holds.
  Range add_stand_in(std::size_t size, Object& owner);
  void remove_stand_in(Range range) { blocks_.erase(range.begin); }

  /// `range` must lie in a live block.
  void cut_piece(Range range, Object& owner, ledger::StackId stack);
  /// Of a live piece, up to where the next one begins.
  void widen_piece(Address begin, std::size_t size);
  void free_piece(Address begin, std::string name, std::string kind, ledger::StackId stack,
                  std::uint64_t last_command);
  /// The pieces, live or freed, that overlap `range`, by rising address.
  [[nodiscard]] auto pieces_in(Range range) const {
    return std::ranges::subrange(first_piece_in(range), pieces_.lower_bound(range.end));
  }
  [[nodiscard]] bool has_pieces() const { return !pieces_.empty(); }
  [[nodiscard]] const Block* find_piece(Address address) const;
  /// What the program was given at `address`: a block, or in a live slab a piece.
  [[nodiscard]] const Block* find_given(Address address) const;

  /// Gives back the pages of blocks that were freed before command `oldest_pending` was submitted.
  void reclaim(std::uint64_t oldest_pending);
  /// Whether any block is left to reclaim.
  [[nodiscard]] bool has_freed() const { return !freed_.empty(); }

  /// The block, live or freed, that holds `address`.
  [[nodiscard]] const Block* find(Address address) const;
  /// The same, but also for an address in the padding just past a block's end.
  [[nodiscard]] const Block* find_near(Address address) const;

 private:
  using Blocks = std::map<Address, Block>;

  [[nodiscard]] Blocks::const_iterator first_piece_in(Range range) const;

  Block packed_block(std::size_t size, std::size_t alignment);

  Blocks blocks_;
  std::size_t small_blocks_ = 0;  ///< Live ones.
  std::shared_ptr<Backing> open_page_;
  std::size_t open_page_used_ = 0;
  Blocks pieces_;
  std::deque<Address> freed_;
  std::deque<Address> quarantine_;
  std::uint64_t quarantined_bytes_ = 0;
  Address next_stand_in_ = Address{1} << 60U;
};

}  // namespace mockdriver::core
