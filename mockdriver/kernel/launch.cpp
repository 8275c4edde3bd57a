#include "mockdriver/kernel/launch.h"

#include <algorithm>

namespace mockdriver::kernel {

Size3 default_local_size(const KernelInfo& kernel, const Size3& global_size, std::size_t limit) {
  if (kernel.required_group_size) return *kernel.required_group_size;
  Size3 local = {1, 1, 1};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    std::size_t size = std::max<std::size_t>(1, std::min(limit, global_size[axis]));
    while (global_size[axis] % size != 0) --size;
    local[axis] = size;
    limit /= size;
  }
  return local;
}

}  // namespace mockdriver::kernel
