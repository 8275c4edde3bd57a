#pragma once

#include <vector>

#include "mockdriver/api/memory.h"
#include "mockdriver/opencl/mem.h"

namespace mockdriver::opencl {

/// Shared virtual memory or unified shared memory.
class Allocation : public api::Allocation {
 public:
  static constexpr api::Kind kSvm{"cl_svm", "svm", CL_INVALID_VALUE, CL_INVALID_VALUE};
  static constexpr api::Kind kUsm{"cl_usm", "usm", CL_INVALID_VALUE, CL_INVALID_VALUE};

  Allocation(Call& call, const api::Kind& kind, Context& owner, Device* on_device, size_t size,
             size_t alignment, api::Storage::Place place, cl_bitfield given_flags)
      : api::Allocation(
            call, kind, owner, on_device, size, alignment, place,
            on_device ? api::Storage::Homes(&on_device->place, 1) : api::Storage::Homes(),
            CL_OUT_OF_RESOURCES),
        context(owner),
        flags(given_flags) {}

  Context& context;
  const cl_bitfield flags;
  Mappings mappings;
};

/// Validates the size and alignment, and returns the memory.
void* allocate(Call& call, const api::Kind& kind, Context& context, Device* device, size_t size,
               cl_uint alignment, api::Storage::Place place, cl_bitfield flags,
               cl_mem_flags mem_flags = 0);

/// The allocation of this kind and context that starts at `pointer`. Throws CL_INVALID_VALUE.
Allocation& allocation_to_free(Call& call, const api::Kind& kind, const Context& context,
                               const void* pointer);

/// Checks the bytes, and notes that `work` needs the allocation that they lie in, if any.
Allocation* need_range(Call& call, core::Work& work, const void* pointer, size_t size);

}  // namespace mockdriver::opencl
