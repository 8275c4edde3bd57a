#pragma once

// Which bytes of the driver's memory nobody has written: a bit for each byte.
//
// The host's stores are not seen. So fresh memory is filled with a pattern, and where the host can
// write, a word counts as unwritten only while it and a neighbour still hold that pattern.

#include <cstdint>
#include <map>

#include "mockdriver/core/access.h"
#include "mockdriver/os/pages.h"

namespace mockdriver::kernel {

/// A bit for each of up to eight bytes, the lowest for the first.
using ByteMask = std::uint32_t;

class UndefinedMemory {
 public:
  /// Of each allocation. Filling more would commit memory that a program may never touch.
  static constexpr std::size_t kMostFilledBytes = std::size_t{256} << 20U;

  explicit UndefinedMemory(std::uint64_t seed);

  /// A new block, which starts on a page. Any other memory is always defined.
  void add(core::Range block);
  void remove(core::Address block);
  /// Part of a block is handed out afresh.
  void renew(core::Range range);
  /// From now on the host may write the block that holds `address`.
  void expose(core::Address address);

  void define(core::Range range);
  /// Of at most eight bytes.
  ByteMask undefined(core::Range range);
  void set(core::Range range, ByteMask undefined);
  /// A quick test that can only err towards false.
  bool is_defined(core::Range range);
  /// Call before the bytes are copied. Returns whether any is undefined.
  bool copy(core::Address to, core::Range from);

 private:
  struct Block {
    core::Range range;
    os::Pages written;
    bool exposed = false;

    /// Calls `visit(word, mask)` for the bits of `bytes`, while that returns true.
    template <typename Visit>
    bool all_words(core::Range bytes, const Visit& visit) const;
  };

  Block* block_of(core::Range range);
  void fill(core::Range range) const;
  [[nodiscard]] bool looks_fresh(const Block& block, core::Address word) const;

  std::uint32_t pattern_ = 0;
  std::map<core::Address, Block> blocks_;
  Block* recent_ = nullptr;
};

}  // namespace mockdriver::kernel
