#include "mockdriver/kernel/checks/undefined_memory.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "mockdriver/core/random.h"
#include "mockdriver/kernel/sizes.h"

namespace mockdriver::kernel {
namespace {

constexpr core::Address kPatternBytes = sizeof(std::uint32_t);
constexpr std::size_t kBitsInWord = 64;

}  // namespace

// Each byte comes from a stretch of its own, so no memset makes it, and no small number or text.
UndefinedMemory::UndefinedMemory(std::uint64_t seed) {
  const std::uint64_t random = core::mix(seed, 0);
  pattern_ = 0xd1b1c191U + (static_cast<std::uint32_t>(random) & 0x0e0e0e0eU);
}

template <typename Visit>
bool UndefinedMemory::Block::all_words(core::Range bytes, const Visit& visit) const {
  auto* const words = reinterpret_cast<std::uint64_t*>(written.data());
  for (std::size_t at = bytes.begin - range.begin, end = bytes.end - range.begin; at < end;) {
    const std::size_t count = std::min(kBitsInWord - at % kBitsInWord, end - at);
    if (!visit(words[at / kBitsInWord], low_bits(count) << (at % kBitsInWord))) return false;
    at += count;
  }
  return true;
}

UndefinedMemory::Block* UndefinedMemory::block_of(core::Range range) {
  if (recent_ != nullptr && recent_->range.contains(range)) return recent_;
  const auto after = blocks_.upper_bound(range.begin);
  if (after == blocks_.begin() || !std::prev(after)->second.range.contains(range)) return nullptr;
  return recent_ = &std::prev(after)->second;
}

void UndefinedMemory::fill(core::Range range) const {
  const std::size_t words =
      round_up(std::min(range.size(), kMostFilledBytes), kPatternBytes) / kPatternBytes;
  std::fill_n(reinterpret_cast<std::uint32_t*>(range.begin), words, pattern_);
}

void UndefinedMemory::add(core::Range block) {
  blocks_.insert_or_assign(block.begin,
                           Block{block, os::Pages(block.size() / 8 + sizeof(std::uint64_t))});
  fill(block);
}

void UndefinedMemory::remove(core::Address block) {
  recent_ = nullptr;
  blocks_.erase(block);
}

void UndefinedMemory::renew(core::Range range) {
  const Block* const block = block_of(range);
  if (block == nullptr || range.begin % kPatternBytes != 0) return;
  block->all_words(range, [](std::uint64_t& word, std::uint64_t mask) {
    word &= ~mask;
    return true;
  });
  fill(range);
}

void UndefinedMemory::expose(core::Address address) {
  if (Block* const block = block_of({address, address + 1})) block->exposed = true;
}

void UndefinedMemory::define(core::Range range) {
  const Block* const block = block_of(range);
  if (block == nullptr) return;
  block->all_words(range, [](std::uint64_t& word, std::uint64_t mask) {
    word |= mask;
    return true;
  });
}

bool UndefinedMemory::is_defined(core::Range range) {
  const Block* const block = block_of(range);
  return block == nullptr || block->all_words(range, [](std::uint64_t word, std::uint64_t mask) {
    return (word & mask) == mask;
  });
}

bool UndefinedMemory::looks_fresh(const Block& block, core::Address word) const {
  const auto holds_pattern = [&](core::Address at) {
    return !block.range.contains(at) ||
           std::memcmp(reinterpret_cast<const void*>(at), &pattern_, sizeof pattern_) == 0;
  };
  return holds_pattern(word) &&
         (holds_pattern(word - kPatternBytes) || holds_pattern(word + kPatternBytes));
}

ByteMask UndefinedMemory::undefined(core::Range range) {
  if (is_defined(range)) return 0;
  const Block& block = *block_of(range);
  for (core::Address word = range.begin / kPatternBytes * kPatternBytes;
       block.exposed && word < range.end; word += kPatternBytes) {
    if (!looks_fresh(block, word)) define(block.range.shared_with({word, word + kPatternBytes}));
  }
  ByteMask bytes = 0;
  int done = 0;
  block.all_words(range, [&](std::uint64_t word, std::uint64_t mask) {
    bytes |= static_cast<ByteMask>((~word & mask) >> std::countr_zero(mask)) << done;
    done += std::popcount(mask);
    return true;
  });
  return bytes;
}

void UndefinedMemory::set(core::Range range, ByteMask undefined) {
  const Block* const block = block_of(range);
  if (block == nullptr) return;
  block->all_words(range, [&](std::uint64_t& word, std::uint64_t mask) {
    word = (word | mask) & ~((std::uint64_t{undefined} << std::countr_zero(mask)) & mask);
    undefined >>= std::popcount(mask);
    return true;
  });
}

bool UndefinedMemory::copy(core::Address to, core::Range from) {
  constexpr std::size_t kStep = 8;
  if (block_of({to, to + from.size()}) == nullptr) return false;
  if (is_defined(from)) {
    define({to, to + from.size()});
    return false;
  }
  // In two passes for each stretch, so that the block that was used last is the right one.
  bool any = false;
  std::array<std::uint8_t, 512> masks{};
  for (std::size_t first = 0; first < from.size(); first += kStep * masks.size()) {
    const std::size_t end = std::min(from.size(), first + kStep * masks.size());
    const auto step_at = [&](core::Address base, std::size_t at) {
      return core::Range{base + at, base + std::min(end, at + kStep)};
    };
    for (std::size_t at = first; at < end; at += kStep) {
      const ByteMask mask = undefined(step_at(from.begin, at));
      masks[(at - first) / kStep] = static_cast<std::uint8_t>(mask);
      any = any || mask != 0;
    }
    for (std::size_t at = first; at < end; at += kStep)
      set(step_at(to, at), masks[(at - first) / kStep]);
  }
  return any;
}

}  // namespace mockdriver::kernel
