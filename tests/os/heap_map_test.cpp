#include "mockdriver/os/heap_map.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <thread>
#include <vector>

namespace mockdriver::os {
namespace {

using Blocks = std::vector<std::unique_ptr<char[]>>;

/// Leaves free chunks of this size in a bin, and so sets a bit in the header of the thread's heap.
void fill_bin(std::size_t size, Blocks& kept) {
  Blocks freed;
  freed.reserve(20);
  while (freed.size() < freed.capacity()) {
    freed.emplace_back(new char[size]);
    kept.emplace_back(new char[size]);
  }
  freed.clear();
  kept.emplace_back(new char[4000]);
}

std::size_t count_unlisted(const Blocks& blocks) {
  const HeapMap heap;
  return static_cast<std::size_t>(std::ranges::count_if(blocks, [&](const auto& block) {
    const auto address = reinterpret_cast<std::uintptr_t>(block.get());
    const Span* const found = span_at(heap.blocks(), address);
    return !found || found->begin != address;
  }));
}

TEST(HeapMap, ListsEveryBlockOfAThreadWhateverItsHeapsHeaderHolds) {
  Blocks kept;
  kept.reserve(4000);
  // The map of bins then reads as the size 0x1000, which leads exactly to one of these blocks.
  std::thread([&] {
    kept.emplace_back(new char[40]);
    while (kept.size() < 1500) kept.emplace_back(new char[24]);
    fill_bin(1784, kept);
  }).join();
  EXPECT_EQ(count_unlisted(kept), 0U);
}

/// The cache of a thread that ends gives its blocks back with their marks still on them.
void make_next_small_blocks_look_cached(Blocks& kept) {
  while (kept.size() < 1000) kept.emplace_back(new char[1]);
  std::thread([&] {
    for (int i = 0; i < 7; ++i) kept.pop_back();
  }).join();
}

TEST(HeapMap, KnowsTheAllocatorAfterAThreadHasEnded) {
  Blocks kept;
  make_next_small_blocks_look_cached(kept);
  EXPECT_TRUE(HeapMap().knows_allocator());
}

TEST(HeapMap, ListsABlockThatWasInTheCacheOfAThreadThatEnded) {
  Blocks kept;
  make_next_small_blocks_look_cached(kept);
  const auto holder = std::make_unique<const Blocks*>(&kept);
  EXPECT_TRUE(HeapMap().block_at(reinterpret_cast<std::uintptr_t>(holder.get())));
}

TEST(HeapMap, ListsNoBlockThatIsInACache) {
  std::vector<std::uintptr_t> freed;
  Blocks blocks(5);
  for (auto& block : blocks) {
    block = std::make_unique<char[]>(888);
    freed.push_back(reinterpret_cast<std::uintptr_t>(block.get()));
  }
  blocks.clear();
  const HeapMap heap;
  ASSERT_TRUE(heap.knows_allocator());
  for (const std::uintptr_t address : freed) EXPECT_FALSE(heap.block_at(address));
}

TEST(HeapMap, ListsTheBlocksOfAHeapThatItsOwnWorkMakesGrow) {
  std::thread([] {
    Blocks kept;
    while (kept.size() < 100) {
      kept.emplace_back(new char[4000]);
      ASSERT_EQ(count_unlisted(kept), 0U) << kept.size();
    }
  }).join();
}

}  // namespace
}  // namespace mockdriver::os
