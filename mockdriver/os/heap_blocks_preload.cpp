// Part of libmockdriver_heap.so: a list of the heap's live blocks, which no sanitizer gives out and
// os/heap_map.h needs.
//
// It is a hash table with no lock, so that a fork cannot find one taken. An address keeps its entry
// for good, as the allocator soon uses it again. The table lies where LeakSanitizer does not look.

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>

#include "mockdriver/os/heap_log.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier): the sanitizers' own name.
extern "C" [[gnu::weak, gnu::visibility("default")]] int __sanitizer_install_malloc_and_free_hooks(
    void (*allocated)(const volatile void*, std::size_t), void (*freed)(const volatile void*));

namespace mockdriver::os::heap_log {
namespace {

struct BlockEntry {
  std::uintptr_t begin;
  std::size_t size;  ///< 0 while it is free.
};
constexpr std::size_t kBlockEntries = std::size_t{1} << 22U;
constexpr std::size_t kMostProbes = 256;
BlockEntry* block_table = nullptr;

void set_size(const volatile void* block, std::size_t size) {
  const auto begin = reinterpret_cast<std::uintptr_t>(block);
  // Neighbours stay neighbours, so that few of the table's pages are ever touched.
  const std::size_t home = begin / 16 + (begin >> 24U) * 0x9e3779b1U;
  for (std::size_t probe = 0; probe < kMostProbes; ++probe) {
    BlockEntry& entry = block_table[(home + probe * probe) % kBlockEntries];
    std::uintptr_t owner = 0;
    if (__atomic_compare_exchange_n(&entry.begin, &owner, begin, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED) ||
        owner == begin) {
      return __atomic_store_n(&entry.size, size, __ATOMIC_RELAXED);
    }
  }
}

}  // namespace

void start_listing_blocks() {
  if (!__sanitizer_install_malloc_and_free_hooks) return;
  void* const table = mmap(nullptr, kBlockEntries * sizeof(BlockEntry), PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (table == MAP_FAILED) return;
  block_table = static_cast<BlockEntry*>(table);
  __sanitizer_install_malloc_and_free_hooks(set_size,
                                            [](const volatile void* block) { set_size(block, 0); });
}

extern "C" [[gnu::visibility("default")]] void mockdriver_list_heap_blocks(void* context,
                                                                           VisitBlock visit) {
  for (std::size_t i = 0; block_table && i < kBlockEntries; ++i) {
    if (block_table[i].size != 0) visit(context, block_table[i].begin, block_table[i].size);
  }
}

}  // namespace mockdriver::os::heap_log
