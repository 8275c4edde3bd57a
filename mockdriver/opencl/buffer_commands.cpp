// Reads, writes, copies, fills and migrations of buffers.

#include <fmt/core.h>

#include <bit>

#include "mockdriver/opencl/handlers.h"
#include "mockdriver/opencl/operations.h"

namespace mockdriver::opencl {
namespace {

Box rectangle(const void* base, const Corner& corner, const size_t* region) {
  require(base != nullptr, CL_INVALID_VALUE, "ptr is null");
  require(corner.origin && region, CL_INVALID_VALUE, "an origin or the region is null");
  require(region[0] != 0 && region[1] != 0 && region[2] != 0, CL_INVALID_VALUE,
          "the region is empty");
  const size_t row_pitch = corner.row_pitch ? corner.row_pitch : region[0];
  require(row_pitch >= region[0], CL_INVALID_VALUE, "a row pitch is less than the region's width");
  const size_t slice = saturating_product(region[1], row_pitch);
  const size_t slice_pitch = corner.slice_pitch ? corner.slice_pitch : slice;
  require(slice_pitch >= slice && slice_pitch % row_pitch == 0, CL_INVALID_VALUE,
          "a slice pitch is less than a slice of the region, or no multiple of the row pitch");
  return {{base, {corner.origin[0], corner.origin[1], corner.origin[2]}, row_pitch, slice_pitch},
          {region[0], region[1], region[2]}};
}

Box rectangle_in(const Mem& buffer, const Corner& corner, const size_t* region) {
  const Box box = rectangle(buffer.data(), corner, region);
  if (box.region.end_offset(box.extent) > buffer.size) {
    out_of_bounds(buffer, fmt::format("the region leaves {}, which has {} bytes", buffer.name(),
                                      buffer.size));
  }
  return box;
}

}  // namespace

Ref<core::Work> disjoint_copy(Call& call, const Box& target, const Box& source) {
  Ref<core::Work> work =
      api::copy_work(call, target.region, source.region, source.extent, CL_INVALID_VALUE);
  require(!target.overlaps(source), CL_MEM_COPY_OVERLAP, "the source and the target overlap");
  return work;
}

std::span<const std::byte> fill_pattern(const void* pattern, size_t pattern_size, size_t position,
                                        size_t size) {
  require(pattern != nullptr, CL_INVALID_VALUE, "pattern is null");
  require(std::has_single_bit(pattern_size) && pattern_size <= kLargestType, CL_INVALID_VALUE,
          "pattern_size is not a power of two from 1 to 128");
  require(position % pattern_size == 0 && size % pattern_size == 0, CL_INVALID_VALUE,
          "the start or the size is no multiple of pattern_size");
  return {static_cast<const std::byte*>(pattern), pattern_size};
}

Operation migration(Call& call, cl_command_type type, cl_mem_migration_flags flags) {
  require(only_bits(flags, CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED),
          CL_INVALID_VALUE, "flags has unknown bits");
  return {type, api::no_work(call, core::CommandKind::kMigrate)};
}

Operation copy_buffer(Call& call, const Context& context, cl_mem source, cl_mem target,
                      size_t source_offset, size_t target_offset, size_t size) {
  Mem& from = get_buffer(call, context, source);
  Mem& to = get_buffer(call, context, target);
  from.check_range(source_offset, size);
  to.check_range(target_offset, size);
  Operation copy = copy_pointer(call, CL_COMMAND_COPY_BUFFER, to.data() + target_offset,
                                from.data() + source_offset, size);
  copy.keeps = {&from, &to};
  return copy;
}

Operation copy_buffer_rect(Call& call, const Context& context, cl_mem source, cl_mem target,
                           const Corner& from, const Corner& to, const size_t* region) {
  Mem& source_buffer = get_buffer(call, context, source);
  Mem& target_buffer = get_buffer(call, context, target);
  const Box source_box = rectangle_in(source_buffer, from, region);
  const Box target_box = rectangle_in(target_buffer, to, region);
  require(source != target || source_box.region.row_pitch == target_box.region.row_pitch ||
              source_box.region.slice_pitch == target_box.region.slice_pitch,
          CL_INVALID_VALUE, "a copy within one buffer has different row and slice pitches");
  return {CL_COMMAND_COPY_BUFFER_RECT,
          disjoint_copy(call, target_box, source_box),
          {&source_buffer, &target_buffer}};
}

Operation fill_buffer(Call& call, const Context& context, cl_mem handle, const void* pattern,
                      size_t pattern_size, size_t offset, size_t size) {
  Mem& buffer = get_buffer(call, context, handle);
  buffer.check_range(offset, size);
  return {CL_COMMAND_FILL_BUFFER,
          api::fill_work(call, buffer.data() + offset, size,
                         fill_pattern(pattern, pattern_size, offset, size), CL_INVALID_VALUE),
          {&buffer}};
}

cl_int clEnqueueReadBuffer(Call& call, cl_command_queue queue, cl_mem handle, cl_bool blocking,
                           size_t offset, size_t size, void* pointer, cl_uint wait_count,
                           const cl_event* wait_list, cl_event* event) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  Mem& buffer = get_buffer(call, enqueue.context, handle);
  buffer.check_range(offset, size);
  require(pointer != nullptr, CL_INVALID_VALUE, "ptr is null");
  buffer.check_host_reads();
  return enqueue.submit(
      {CL_COMMAND_READ_BUFFER,
       api::copy_work(call, pointer, buffer.data() + offset, size, CL_INVALID_VALUE),
       {&buffer}},
      blocking);
}

cl_int clEnqueueWriteBuffer(Call& call, cl_command_queue queue, cl_mem handle, cl_bool blocking,
                            size_t offset, size_t size, const void* pointer, cl_uint wait_count,
                            const cl_event* wait_list, cl_event* event) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  Mem& buffer = get_buffer(call, enqueue.context, handle);
  buffer.check_range(offset, size);
  require(pointer != nullptr, CL_INVALID_VALUE, "ptr is null");
  buffer.check_host_writes();
  return enqueue.submit(
      {CL_COMMAND_WRITE_BUFFER,
       api::copy_work(call, buffer.data() + offset, pointer, size, CL_INVALID_VALUE),
       {&buffer}},
      blocking);
}

cl_int clEnqueueReadBufferRect(Call& call, cl_command_queue queue, cl_mem handle, cl_bool blocking,
                               const size_t* origin, const size_t* host_origin,
                               const size_t* region, size_t row_pitch, size_t slice_pitch,
                               size_t host_row_pitch, size_t host_slice_pitch, void* pointer,
                               cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  Mem& buffer = get_buffer(call, enqueue.context, handle);
  const Box device = rectangle_in(buffer, {origin, row_pitch, slice_pitch}, region);
  const Box host = rectangle(pointer, {host_origin, host_row_pitch, host_slice_pitch}, region);
  buffer.check_host_reads();
  return enqueue.submit(
      {CL_COMMAND_READ_BUFFER_RECT,
       api::copy_work(call, host.region, device.region, host.extent, CL_INVALID_VALUE),
       {&buffer}},
      blocking);
}

cl_int clEnqueueWriteBufferRect(Call& call, cl_command_queue queue, cl_mem handle, cl_bool blocking,
                                const size_t* origin, const size_t* host_origin,
                                const size_t* region, size_t row_pitch, size_t slice_pitch,
                                size_t host_row_pitch, size_t host_slice_pitch, const void* pointer,
                                cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  Mem& buffer = get_buffer(call, enqueue.context, handle);
  const Box device = rectangle_in(buffer, {origin, row_pitch, slice_pitch}, region);
  const Box host = rectangle(pointer, {host_origin, host_row_pitch, host_slice_pitch}, region);
  buffer.check_host_writes();
  return enqueue.submit(
      {CL_COMMAND_WRITE_BUFFER_RECT,
       api::copy_work(call, device.region, host.region, host.extent, CL_INVALID_VALUE),
       {&buffer}},
      blocking);
}

cl_int clEnqueueCopyBuffer(Call& call, cl_command_queue queue, cl_mem source, cl_mem target,
                           size_t source_offset, size_t target_offset, size_t size,
                           cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  return enqueue.submit(
      copy_buffer(call, enqueue.context, source, target, source_offset, target_offset, size));
}

cl_int clEnqueueCopyBufferRect(Call& call, cl_command_queue queue, cl_mem source, cl_mem target,
                               const size_t* source_origin, const size_t* target_origin,
                               const size_t* region, size_t source_row_pitch,
                               size_t source_slice_pitch, size_t target_row_pitch,
                               size_t target_slice_pitch, cl_uint wait_count,
                               const cl_event* wait_list, cl_event* event) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  return enqueue.submit(copy_buffer_rect(
      call, enqueue.context, source, target, {source_origin, source_row_pitch, source_slice_pitch},
      {target_origin, target_row_pitch, target_slice_pitch}, region));
}

cl_int clEnqueueFillBuffer(Call& call, cl_command_queue queue, cl_mem buffer, const void* pattern,
                           size_t pattern_size, size_t offset, size_t size, cl_uint wait_count,
                           const cl_event* wait_list, cl_event* event) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  return enqueue.submit(
      fill_buffer(call, enqueue.context, buffer, pattern, pattern_size, offset, size));
}

cl_int clEnqueueMigrateMemObjects(Call& call, cl_command_queue queue, cl_uint count,
                                  const cl_mem* handles, cl_mem_migration_flags flags,
                                  cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  Operation operation = migration(call, CL_COMMAND_MIGRATE_MEM_OBJECTS, flags);
  for (cl_mem handle : required_list(handles, count, "mem_objects")) {
    operation.keeps.emplace_back(&enqueue.context.member<Mem>(call, handle));
  }
  return enqueue.submit(std::move(operation));
}

}  // namespace mockdriver::opencl
