#include "mockdriver/core/pool.h"

#include <span>

#include "mockdriver/os/self.h"

namespace mockdriver::core {

void* Pool::take_fresh(std::size_t size) {
  // A checker must see each block, and no stale pointer in a free one may hide the program's leak.
  static const bool checked = os::under_memory_checker();
  if (size > kLargest || checked) return ::operator new(size);
  pooling_ = true;

  constexpr std::size_t kSlab = std::size_t{64} << 10;
  static std::span<std::byte> rest;
  size = (list_for(size) + 1) * kAlignment;
  // Zeroed, so that it holds none of the program's stale pointers.
  if (rest.size() < size) rest = {new std::byte[kSlab](), kSlab};
  std::byte* const block = rest.data();
  rest = rest.subspan(size);
  return block;
}

}  // namespace mockdriver::core
