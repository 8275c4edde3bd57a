#include "mockdriver/opencl/allocation.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "mockdriver/opencl/operations.h"

namespace mockdriver::opencl {

void* allocate(Call& call, const api::Kind& kind, Context& context, Device* device, size_t size,
               cl_uint alignment, api::Storage::Place place, cl_bitfield flags,
               cl_mem_flags mem_flags) {
  // Intel's drivers take more than the largest type, and SYCL's aligned_alloc relies on that.
  constexpr cl_uint kMaxAlignment = 64 << 10;
  require(alignment == 0 || std::has_single_bit(alignment), CL_INVALID_VALUE,
          "alignment is not a power of two");
  if (alignment > kMaxAlignment) api::answer(CL_INVALID_VALUE);
  require(size != 0, CL_INVALID_BUFFER_SIZE, "size is 0");
  // Like malloc, this is how a program learns that it asked for too much.
  if (size > context.max_allocation(call.profile(), mem_flags)) api::answer(CL_INVALID_BUFFER_SIZE);
  return call
      .create<Allocation>(call, kind, context, device, size,
                          std::max<size_t>(alignment, kLargestType), place, flags)
      .storage.data();
}

Allocation& allocation_to_free(Call& call, const api::Kind& kind, const Context& context,
                               const void* pointer) {
  api::Allocation& found = api::allocation_to_free(call, pointer, CL_INVALID_VALUE);
  if (&found.kind() != &kind || found.parent() != &context) {
    api::invalid(CL_INVALID_VALUE, fmt::format("{} is not {} memory of {}", found.name(),
                                               kind.label, context.name()));
  }
  return static_cast<Allocation&>(found);
}

Allocation* need_range(Call& call, core::Work& work, const void* pointer, size_t size) {
  require(pointer != nullptr, CL_INVALID_VALUE, "the pointer is null");
  api::Allocation* const found = api::check_range(call, pointer, size, CL_INVALID_VALUE);
  if (found) work.needs.emplace_back(found);
  return dynamic_cast<Allocation*>(found);
}

Operation copy_pointer(Call& call, cl_command_type type, void* target, const void* source,
                       size_t size) {
  require(size == 0 || (target && source), CL_INVALID_VALUE, "a pointer is null");
  Ref<core::Work> work = api::copy_work(call, target, source, size, CL_INVALID_VALUE);
  require(!core::Range::of(target, size).overlaps(core::Range::of(source, size)),
          CL_MEM_COPY_OVERLAP, "the source and the target overlap");
  return {type, std::move(work)};
}

Operation fill_pointer(Call& call, cl_command_type type, void* target, const void* pattern,
                       size_t pattern_size, size_t size) {
  require(size == 0 || target, CL_INVALID_VALUE, "the pointer is null");
  return {type, api::fill_work(call, target, size,
                               fill_pattern(pattern, pattern_size, core::address_of(target), size),
                               CL_INVALID_VALUE)};
}

}  // namespace mockdriver::opencl
