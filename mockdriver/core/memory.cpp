#include "mockdriver/core/memory.h"

#include <algorithm>
#include <limits>
#include <new>

namespace mockdriver::core {
namespace {

void mark_freed(Memory::Block& block, std::string name, std::string kind, ledger::StackId stack,
                std::uint64_t last_command) {
  block.owner = nullptr;
  block.name = std::move(name);
  block.kind = std::move(kind);
  block.freed_at = stack;
  block.last_command = last_command;
}

}  // namespace

Range Memory::allocate(std::size_t size, std::size_t alignment, Object& owner) {
  constexpr std::size_t kLargest = std::numeric_limits<std::size_t>::max() / 4;
  if (size > kLargest || alignment > kLargest) throw std::bad_alloc();
  alignment = std::max(alignment, os::page_size());
  // The padding keeps a pointer just past the end from landing in another allocation.
  os::Pages pages(size + alignment);
  const Address begin = (address_of(pages.data()) + alignment - 1) / alignment * alignment;
  const Range range{begin, begin + size};
  blocks_.emplace(begin, Block{.range = range, .pages = std::move(pages), .owner = &owner});
  return range;
}

void Memory::free(Range range, std::string name, std::string kind, ledger::StackId stack,
                  std::uint64_t last_command) {
  Block& block = blocks_.at(range.begin);
  mark_freed(block, std::move(name), std::move(kind), stack, last_command);
  freed_.push_back(range.begin);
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
    block.pages.discard();
    quarantine_.push_back(freed_.front());
    quarantined_bytes_ += block.pages.size();
    while (quarantine_.size() > kQuarantine || quarantined_bytes_ > kQuarantineBytes) {
      const auto oldest = blocks_.extract(quarantine_.front());
      const Range range = oldest.mapped().range;
      pieces_.erase(pieces_.lower_bound(range.begin), pieces_.lower_bound(range.end));
      quarantined_bytes_ -= oldest.mapped().pages.size();
      quarantine_.pop_front();
    }
  }
}

const Memory::Block* Memory::find_near(Address address) const {
  const auto after = blocks_.upper_bound(address);
  if (after == blocks_.begin()) return nullptr;
  const Block& block = std::prev(after)->second;
  const Range padded = Range::of(block.pages.data(), block.pages.size());
  return block.range.contains(address) || padded.contains(address) ? &block : nullptr;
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
