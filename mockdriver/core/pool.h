#pragma once

#include <array>
#include <cstddef>
#include <new>

namespace mockdriver::core {

/// Memory for the small things that the engine makes and drops by the million: a free list for each
/// size, which is several times as fast as malloc and spends no bytes on headers. The engine's lock
/// guards the lists. Under a memory checker they stay empty, and malloc serves.
class Pool {
 public:
  static void* take(std::size_t size) {
    if (size <= kLargest) {
      if (Block*& first = free_lists_[list_for(size)]) {
        Block* const block = first;
        first = block->next;
        return block;
      }
    }
    return take_fresh(size);
  }

  static void give_back(void* memory, std::size_t size) noexcept {
    if (size > kLargest || !pooling_) return ::operator delete(memory);
    Block*& first = free_lists_[list_for(size)];
    first = ::new (memory) Block{first};
  }

 private:
  struct Block {
    Block* next;
  };

  static constexpr std::size_t kAlignment = 8;
  static constexpr std::size_t kLargest = 512;

  static constexpr std::size_t list_for(std::size_t size) { return (size - 1) / kAlignment; }
  static void* take_fresh(std::size_t size);

  static inline std::array<Block*, kLargest / kAlignment> free_lists_{};
  static inline bool pooling_ = false;
};

/// Base of what lives in the pool. It must not need an alignment above 8.
struct Pooled {
  // NOLINTNEXTLINE(bugprone-new-delete-overloads): the sized delete is its match.
  static void* operator new(std::size_t size) { return Pool::take(size); }
  static void operator delete(void* memory, std::size_t size) { Pool::give_back(memory, size); }
};

}  // namespace mockdriver::core
