#include "mockdriver/core/memory.h"

#include <algorithm>
#include <limits>
#include <new>

namespace mockdriver::core {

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
  block.owner = nullptr;
  block.name = std::move(name);
  block.kind = std::move(kind);
  block.freed_at = stack;
  block.last_command = last_command;
  freed_.push_back(range.begin);
}

void Memory::reclaim(std::uint64_t oldest_pending) {
  for (; !freed_.empty(); freed_.pop_front()) {
    Block& block = blocks_.at(freed_.front());
    if (block.last_command >= oldest_pending) return;
    block.pages.discard();
    quarantine_.push_back(freed_.front());
    quarantined_bytes_ += block.pages.size();
    while (quarantine_.size() > kQuarantine || quarantined_bytes_ > kQuarantineBytes) {
      quarantined_bytes_ -= blocks_.extract(quarantine_.front()).mapped().pages.size();
      quarantine_.pop_front();
    }
  }
}

const Memory::Block* Memory::find_near(Address address) const {
  const auto after = blocks_.upper_bound(address);
  if (after == blocks_.begin()) return nullptr;
  const Block& block = std::prev(after)->second;
  return Range::of(block.pages.data(), block.pages.size()).contains(address) ? &block : nullptr;
}

const Memory::Block* Memory::find(Address address) const {
  const Block* block = find_near(address);
  return block && block->range.contains(address) ? block : nullptr;
}

}  // namespace mockdriver::core
