#pragma once

// The memory commands that can be both enqueued and recorded in a command buffer. Each function
// validates its operands, which must belong to `context`.

#include "mockdriver/opencl/enqueue.h"
#include "mockdriver/opencl/mem.h"

namespace mockdriver::opencl {

/// One end of a copy of a rectangle, as the program gives it.
struct Corner {
  const size_t* origin;
  size_t row_pitch;
  size_t slice_pitch;
};

Operation copy_buffer(Call& call, const Context& context, cl_mem source, cl_mem target,
                      size_t source_offset, size_t target_offset, size_t size);
Operation copy_buffer_rect(Call& call, const Context& context, cl_mem source, cl_mem target,
                           const Corner& from, const Corner& to, const size_t* region);
Operation fill_buffer(Call& call, const Context& context, cl_mem buffer, const void* pattern,
                      size_t pattern_size, size_t offset, size_t size);

Operation copy_image(Call& call, const Context& context, cl_mem source, cl_mem target,
                     const size_t* source_origin, const size_t* target_origin,
                     const size_t* region);
Operation copy_image_to_buffer(Call& call, const Context& context, cl_mem image, cl_mem buffer,
                               const size_t* origin, const size_t* region, size_t offset);
Operation copy_buffer_to_image(Call& call, const Context& context, cl_mem buffer, cl_mem image,
                               size_t offset, const size_t* origin, const size_t* region);
Operation fill_image(Call& call, const Context& context, cl_mem image, const void* color,
                     const size_t* origin, const size_t* region);

/// For SVM and USM.
Operation copy_pointer(Call& call, cl_command_type type, void* target, const void* source,
                       size_t size);
Operation fill_pointer(Call& call, cl_command_type type, void* target, const void* pattern,
                       size_t pattern_size, size_t size);
/// A migration or advice, which moves nothing here. Add its allocations to Work::needs.
Operation migration(Call& call, cl_command_type type, cl_mem_migration_flags flags);

// What those share.

/// Throws CL_MEM_COPY_OVERLAP if the two share a byte.
Ref<core::Work> disjoint_copy(Call& call, const Box& target, const Box& source);
/// The pattern, if it is as large as an OpenCL type and divides both `position` and `size`.
std::span<const std::byte> fill_pattern(const void* pattern, size_t pattern_size, size_t position,
                                        size_t size);

inline size_t saturating_product(size_t a, size_t b) {
  size_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

}  // namespace mockdriver::opencl
