#pragma once

#include <vector>

#include "mockdriver/opencl/mem.h"

namespace mockdriver::opencl {

/// Throws CL_INVALID_VALUE for bad flags.
Mapping mapping_of(const Box& box, cl_map_flags flags);

Ref<core::Work> map_work(Call& call, const Mapping& mapping);
/// Removes the mapping at `pointer`. Throws CL_INVALID_VALUE if there is none.
Ref<core::Work> unmap_work(Call& call, Mappings& mappings, const void* pointer);

}  // namespace mockdriver::opencl
