#pragma once

#include <cstdint>
#include <vector>

namespace mockdriver::kernel {

struct OrderedBlock {
  std::uint32_t block = 0;
  /// Not the block itself, but the end of the loop that it heads.
  bool ends_loop = false;

  bool operator==(const OrderedBlock&) const = default;
};

/// Orders the blocks that block 0 reaches so that each loop is in one piece, and every edge leads
/// forward except those to the head of an enclosing loop. Irreducible loops are allowed.
std::vector<OrderedBlock> order_blocks(const std::vector<std::vector<std::uint32_t>>& successors);

}  // namespace mockdriver::kernel
