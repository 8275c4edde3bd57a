// A kernel with a hidden limit on its group's size works or fails by this choice, so it follows the
// answers of Intel's driver. The first of these that applies counts:
//
// 1. If the work-items share nothing, powers of two, provided that they fill a hardware thread.
// 2. The whole launch, if it fits in one group.
// 3. In one dimension, the power of two times the largest odd primes that still fit.
// 4. In more, the largest divisor along each axis in turn.

#include "mockdriver/kernel/group_size.h"

#include <algorithm>
#include <bit>

namespace mockdriver::kernel {
namespace {

/// The width for which Intel's compiler builds a kernel that is short of no registers.
constexpr std::size_t kUsualThreadWidth = 32;
constexpr std::size_t kLargestPrimeTried = 251;

std::size_t items_in(const Size3& size) { return size[0] * size[1] * size[2]; }

Size3 in_powers_of_two(const Size3& global, std::size_t limit) {
  Size3 local;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    local[axis] = std::min(std::size_t{1} << std::countr_zero(global[axis]), std::bit_floor(limit));
    limit /= local[axis];
  }
  return local;
}

bool is_odd_prime(std::size_t odd) {
  for (std::size_t divisor = 3; divisor * divisor <= odd; divisor += 2) {
    if (odd % divisor == 0) return false;
  }
  return true;
}

std::size_t with_primes(std::size_t global, std::size_t size, std::size_t limit) {
  for (std::size_t factor = kLargestPrimeTried; factor > 1; factor -= 2) {
    while (size * factor <= limit && global % (size * factor) == 0 && is_odd_prime(factor)) {
      size *= factor;
    }
  }
  return size;
}

Size3 in_largest_divisors(const Size3& global, std::size_t limit) {
  // No one axis takes the whole group.
  const std::size_t longest = std::max<std::size_t>(limit - 1, 1);
  Size3 local;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    local[axis] = std::min({limit, longest, global[axis]});
    while (global[axis] % local[axis] != 0) --local[axis];
    limit /= local[axis];
  }
  return local;
}

}  // namespace

Size3 default_local_size(const KernelInfo& kernel, const Size3& global_size, std::size_t limit) {
  if (std::ranges::min(global_size) == 0) return {1, 1, 1};
  const Size3 even = in_powers_of_two(global_size, limit);
  const std::size_t width =
      kernel.required_sub_group_size != 0 ? kernel.required_sub_group_size : kUsualThreadWidth;
  if (!kernel.uses_group && items_in(even) >= width) return even;
  if (std::ranges::max(global_size) <= limit && items_in(global_size) <= limit) return global_size;
  if (global_size[1] == 1 && global_size[2] == 1) {
    return {with_primes(global_size[0], even[0], limit), 1, 1};
  }
  return in_largest_divisors(global_size, limit);
}

}  // namespace mockdriver::kernel
