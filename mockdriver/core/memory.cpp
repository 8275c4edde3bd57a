#include "mockdriver/core/memory.h"

#include <algorithm>
#include <limits>
#include <new>

namespace mockdriver::core {
namespace {

constexpr std::size_t kSmallBytes = 1024;
constexpr std::size_t kLeastPadding = 64;

void mark_freed(Memory::Block& block, std::string name, std::string kind, ledger::StackId stack,
                std::uint64_t last_command) {
  block.owner = nullptr;
  block.name = std::move(name);
  block.kind = std::move(kind);
  block.freed_at = stack;
  block.last_command = last_command;
}

}  // namespace

Memory::Block Memory::packed_block(std::size_t size, std::size_t alignment) {
  const std::size_t padded = size + kLeastPadding;
  std::size_t offset = (open_page_used_ + alignment - 1) / alignment * alignment;
  if (!open_page_ || offset + padded > os::page_size()) {
    open_page_ = std::make_shared<Backing>(Backing{os::Pages(os::page_size()), true});
    offset = 0;
  }
  open_page_used_ = offset + padded;
  const std::byte* const begin = open_page_->pages.data() + offset;
  return {Range::of(begin, size), Range::of(begin, padded), open_page_};
}

Range Memory::allocate(std::size_t size, std::size_t alignment, Object& owner, bool may_pack) {
  constexpr std::size_t kLargest = std::numeric_limits<std::size_t>::max() / 4;
  if (size > kLargest || alignment > kLargest) throw std::bad_alloc();
  Block block;
  if (may_pack && size <= kSmallBytes && alignment <= kSmallBytes &&
      small_blocks_ >= kUnpackedSmallBlocks) {
    block = packed_block(size, std::max(alignment, kLeastPadding));
  } else {
    alignment = std::max(alignment, os::page_size());
    // The padding keeps a pointer just past the end from landing in another allocation.
    block.backing = std::make_shared<Backing>(Backing{os::Pages(size + alignment)});
    block.padded = Range::of(block.backing->pages.data(), size + alignment);
    const Address begin = (block.padded.begin + alignment - 1) / alignment * alignment;
    block.range = {begin, begin + size};
  }
  block.owner = &owner;
  const Range range = block.range;
  blocks_.emplace_hint(blocks_.end(), range.begin, std::move(block));
  small_blocks_ += size <= kSmallBytes ? 1 : 0;
  return range;
}

Range Memory::shift(Range range, std::size_t by) {
  auto node = blocks_.extract(range.begin);
  node.key() += by;
  node.mapped().range = {range.begin + by, range.end + by};
  return blocks_.insert(std::move(node)).position->second.range;
}

void Memory::free(Range range, std::string name, std::string kind, ledger::StackId stack,
                  std::uint64_t last_command) {
  Block& block = blocks_.at(range.begin);
  mark_freed(block, std::move(name), std::move(kind), stack, last_command);
  freed_.push_back(range.begin);
  small_blocks_ -= range.size() <= kSmallBytes ? 1U : 0U;
}

Memory::Blocks::const_iterator Memory::first_piece_in(Range range) const {
  const auto next = pieces_.lower_bound(range.begin);
  return next != pieces_.begin() && std::prev(next)->second.range.end > range.begin
             ? std::prev(next)
             : next;
}

void Memory::cut_piece(Range range, Object& owner, ledger::StackId stack) {
  std::prev(blocks_.upper_bound(range.begin))->second.is_slab = true;
  pieces_.emplace_hint(pieces_.erase(first_piece_in(range), pieces_.lower_bound(range.end)),
                       range.begin, Block{.range = range, .owner = &owner, .created_at = stack});
}

void Memory::widen_piece(Address begin, std::size_t size) {
  const auto piece = pieces_.find(begin);
  Range& range = piece->second.range;
  range.end = std::max(range.end, std::min(begin + size, find(begin)->range.end));
  auto next = std::next(piece);
  while (next != pieces_.end() && next->first < range.end && !next->second.owner) {
    next = pieces_.erase(next);
  }
  if (next != pieces_.end()) range.end = std::min(range.end, next->first);
}

void Memory::free_piece(Address begin, std::string name, std::string kind, ledger::StackId stack,
                        std::uint64_t last_command) {
  mark_freed(pieces_.at(begin), std::move(name), std::move(kind), stack, last_command);
}

const Memory::Block* Memory::find_piece(Address address) const {
  const auto found = first_piece_in({address, address + 1});
  return found != pieces_.end() && found->first <= address ? &found->second : nullptr;
}

const Memory::Block* Memory::find_given(Address address) const {
  const Block* block = find(address);
  if (!block || !block->is_slab) return block;
  const Block* piece = find_piece(address);
  return block->owner || (piece && !piece->owner) ? piece : block;
}

void Memory::reclaim(std::uint64_t oldest_pending) {
  for (; !freed_.empty(); freed_.pop_front()) {
    Block& block = blocks_.at(freed_.front());
    if (block.last_command >= oldest_pending) return;
    if (!block.backing->is_packed) block.backing->pages.discard();
    quarantine_.push_back(freed_.front());
    quarantined_bytes_ += block.padded.size();
    while (quarantine_.size() > kQuarantine || quarantined_bytes_ > kQuarantineBytes) {
      const auto oldest = blocks_.extract(quarantine_.front());
      const Range range = oldest.mapped().range;
      pieces_.erase(pieces_.lower_bound(range.begin), pieces_.lower_bound(range.end));
      quarantined_bytes_ -= oldest.mapped().padded.size();
      quarantine_.pop_front();
    }
  }
}

const Memory::Block* Memory::find_near(Address address) const {
  const auto after = blocks_.upper_bound(address);
  if (after == blocks_.begin()) return nullptr;
  const Block& block = std::prev(after)->second;
  return block.range.contains(address) || block.padded.contains(address) ? &block : nullptr;
}

Range Memory::add_stand_in(std::size_t size, Object& owner) {
  const Range range{next_stand_in_, next_stand_in_ + size};
  next_stand_in_ = range.end + 1;
  blocks_.emplace(range.begin, Block{.range = range, .owner = &owner});
  return range;
}

const Memory::Block* Memory::find(Address address) const {
  const Block* block = find_near(address);
  return block && block->range.contains(address) ? block : nullptr;
}

}  // namespace mockdriver::core
