#include "tests/adapters/regressions/heap_meter.h"

#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <new>

// The linker defines these around the executable's code.
extern "C" const char __executable_start;  // NOLINT(bugprone-reserved-identifier)
extern "C" const char etext;

namespace {

// Stands before each block, so that any module may free it.
struct alignas(std::max_align_t) BlockHeader {
  std::int64_t counted_bytes;
};

std::atomic<std::int64_t> counted_total = 0;

void* take_block(std::size_t size, const void* caller) noexcept {
  auto* header = static_cast<BlockHeader*>(std::malloc(sizeof(BlockHeader) + size));
  if (!header) return nullptr;
  const bool ours = caller >= &__executable_start && caller < &etext;
  header->counted_bytes = ours ? static_cast<std::int64_t>(size) : 0;
  counted_total += header->counted_bytes;
  return header + 1;
}

void* block_or_throw(void* block) {
  if (!block) throw std::bad_alloc{};
  return block;
}

void return_block(void* block) noexcept {
  if (!block) return;
  BlockHeader* header = static_cast<BlockHeader*>(block) - 1;
  counted_total -= header->counted_bytes;
  std::free(header);
}

}  // namespace

std::int64_t mockdriver::adapters::live_heap_bytes() { return counted_total; }

// All the forms that can meet: a sanitizer's runtime would supply any that were left out.
void* operator new(std::size_t size) {
  return block_or_throw(take_block(size, __builtin_return_address(0)));
}
void* operator new[](std::size_t size) {
  return block_or_throw(take_block(size, __builtin_return_address(0)));
}
void* operator new(std::size_t size, const std::nothrow_t&) noexcept {
  return take_block(size, __builtin_return_address(0));
}
void* operator new[](std::size_t size, const std::nothrow_t&) noexcept {
  return take_block(size, __builtin_return_address(0));
}
void operator delete(void* block) noexcept { return_block(block); }
void operator delete[](void* block) noexcept { return_block(block); }
void operator delete(void* block, std::size_t) noexcept { return_block(block); }
void operator delete[](void* block, std::size_t) noexcept { return_block(block); }
void operator delete(void* block, const std::nothrow_t&) noexcept { return_block(block); }
void operator delete[](void* block, const std::nothrow_t&) noexcept { return_block(block); }
