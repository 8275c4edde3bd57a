// Commands, whether enqueued or recorded.

#include <algorithm>
#include <span>

#include "adapters/ur/entry_points.h"
#include "adapters/ur/submission.h"

namespace mockdriver::adapters::ur {
namespace {

Fill fill_of(Location to, const void* pattern, size_t pattern_size, size_t size) {
  return {std::move(to), bytes_of(non_null(pattern), pattern_size), size};
}

void enqueue_marker(ur_queue_handle_t queue, ENQUEUE_TAIL) {
  ENQUEUING.command(UR_COMMAND_EVENTS_WAIT, Marker{});
}

void enqueue_barrier(ur_queue_handle_t queue, ENQUEUE_TAIL) { ENQUEUING.barrier(); }

// The properties are hints.
void enqueue_barrier_ext(ur_queue_handle_t queue, const ur_exp_enqueue_ext_properties_t*,
                         ENQUEUE_TAIL) {
  ENQUEUING.barrier();
}

void enqueue_run(ur_queue_handle_t queue, Target buffer, ENQUEUE_TAIL) {
  ENQUEUING.run(*use(buffer).buffer);
}

void enqueue_launch(ur_queue_handle_t queue, ur_kernel_handle_t kernel, std::uint32_t dimensions,
                    const size_t* offset, const size_t* global, const size_t* group,
                    std::uint32_t property_count, const ur_kernel_launch_property_t* properties,
                    ENQUEUE_TAIL) {
  Launch launch = use(kernel).launch(dimensions, offset, global, group);
  for (const auto& [id, value] : std::span{properties, property_count}) {
    if (id == UR_KERNEL_LAUNCH_PROPERTY_ID_IGNORE) continue;
    refuse_unless(id == UR_KERNEL_LAUNCH_PROPERTY_ID_COOPERATIVE,
                  UR_RESULT_ERROR_UNSUPPORTED_FEATURE);
    launch.cooperative = value.cooperative != 0;
  }
  ENQUEUING.command(UR_COMMAND_KERNEL_LAUNCH, std::move(launch));
}

void enqueue_timestamp(ur_queue_handle_t queue, bool blocking, ENQUEUE_TAIL) {
  ENQUEUING.timestamp(blocking);
}

void enqueue_read(ur_queue_handle_t queue, ur_mem_handle_t buffer, bool blocking, size_t offset,
                  size_t size, void* to, ENQUEUE_TAIL) {
  ENQUEUING.command(UR_COMMAND_MEM_BUFFER_READ, Copy{at(queue, to), in(buffer, offset), size},
                    blocking);
}

void enqueue_write(ur_queue_handle_t queue, ur_mem_handle_t buffer, bool blocking, size_t offset,
                   size_t size, const void* from, ENQUEUE_TAIL) {
  ENQUEUING.command(UR_COMMAND_MEM_BUFFER_WRITE, Copy{in(buffer, offset), at(queue, from), size},
                    blocking);
}

void enqueue_buffer_copy(ur_queue_handle_t queue, ur_mem_handle_t from, ur_mem_handle_t to,
                         size_t from_offset, size_t to_offset, size_t size, ENQUEUE_TAIL) {
  ENQUEUING.command(UR_COMMAND_MEM_BUFFER_COPY,
                    Copy{in(to, to_offset), in(from, from_offset), size});
}

void enqueue_buffer_fill(ur_queue_handle_t queue, ur_mem_handle_t buffer, const void* pattern,
                         size_t pattern_size, size_t offset, size_t size, ENQUEUE_TAIL) {
  ENQUEUING.command(UR_COMMAND_MEM_BUFFER_FILL,
                    fill_of(in(buffer, offset), pattern, pattern_size, size));
}

Location host_side_of_map(const MemoryObject& buffer, size_t offset, size_t size) {
  const size_t whole = buffer.as_buffer()->size();
  refuse_unless(size > 0 && offset <= whole && size <= whole - offset,
                UR_RESULT_ERROR_INVALID_SIZE);
  if (buffer.host_pointer) return buffer.host_pointer + offset;
  const auto staging = std::make_shared<Bytes>(size);
  return {staging->data(), staging};
}

void enqueue_map(ur_queue_handle_t queue, ur_mem_handle_t buffer, bool blocking,
                 ur_map_flags_t flags, size_t offset, size_t size, ENQUEUE_TAIL, void** pointer) {
  non_null(pointer);
  const Location host = host_side_of_map(use(buffer), offset, size);
  const size_t to_read = flags & UR_MAP_FLAG_WRITE_INVALIDATE_REGION ? 0 : size;
  ENQUEUING.command(UR_COMMAND_MEM_BUFFER_MAP, Copy{host, in(buffer, offset), to_read}, blocking);
  const std::lock_guard lock{buffer->mutex};
  buffer->mappings.push_back({host, offset, size, /*written=*/flags != UR_MAP_FLAG_READ});
  *pointer = host.address();
}

void enqueue_unmap(ur_queue_handle_t queue, ur_mem_handle_t buffer, void* pointer, ENQUEUE_TAIL) {
  const std::lock_guard lock{use(buffer).mutex};
  const auto mapping =
      std::find_if(buffer->mappings.begin(), buffer->mappings.end(),
                   [&](const auto& each) { return each.host.address() == pointer; });
  refuse_unless(mapping != buffer->mappings.end(), UR_RESULT_ERROR_INVALID_VALUE);
  ENQUEUING.command(UR_COMMAND_MEM_UNMAP, Copy{in(buffer, mapping->offset), mapping->host,
                                               mapping->written ? mapping->size : 0});
  buffer->mappings.erase(mapping);
}

void enqueue_usm_copy(ur_queue_handle_t queue, bool blocking, void* to, const void* from,
                      size_t size, ENQUEUE_TAIL) {
  ENQUEUING.command(UR_COMMAND_USM_MEMCPY, Copy{at(queue, to), at(queue, from), size}, blocking);
}

void enqueue_usm_fill(ur_queue_handle_t queue, void* to, size_t pattern_size, const void* pattern,
                      size_t size, ENQUEUE_TAIL) {
  ENQUEUING.command(UR_COMMAND_USM_FILL, fill_of(at(queue, to), pattern, pattern_size, size));
}

// Prefetches and advice are hints, which keep only their place in the order.
void enqueue_prefetch(ur_queue_handle_t queue, const void*, size_t, ur_usm_migration_flags_t,
                      ENQUEUE_TAIL) {
  ENQUEUING.command(UR_COMMAND_USM_PREFETCH, Marker{});
}

void enqueue_advice(ur_queue_handle_t queue, const void*, size_t, ur_usm_advice_flags_t,
                    ur_event_handle_t* event) {
  Enqueuing{queue, 0, nullptr, event}.command(UR_COMMAND_USM_ADVISE, Marker{});
}

void append_launch(Target target, ur_kernel_handle_t kernel, std::uint32_t dimensions,
                   const size_t* offset, const size_t* global, const size_t* group,
                   std::uint32_t alternative_count, ur_kernel_handle_t*, APPEND_TAIL) {
  refuse_unless(alternative_count == 0, UR_RESULT_ERROR_UNSUPPORTED_FEATURE);
  APPENDING.command(use(kernel).launch(dimensions, offset, global, group));
}

void append_usm_copy(Target target, void* to, const void* from, size_t size, APPEND_TAIL) {
  APPENDING.command(Copy{at(target, to), at(target, from), size});
}

void append_usm_fill(Target target, void* to, const void* pattern, size_t pattern_size, size_t size,
                     APPEND_TAIL) {
  APPENDING.command(fill_of(at(target, to), pattern, pattern_size, size));
}

void append_buffer_copy(Target target, ur_mem_handle_t from, ur_mem_handle_t to, size_t from_offset,
                        size_t to_offset, size_t size, APPEND_TAIL) {
  APPENDING.command(Copy{in(to, to_offset), in(from, from_offset), size});
}

void append_write(Target target, ur_mem_handle_t buffer, size_t offset, size_t size,
                  const void* from, APPEND_TAIL) {
  APPENDING.command(Copy{in(buffer, offset), at(target, from), size});
}

void append_read(Target target, ur_mem_handle_t buffer, size_t offset, size_t size, void* to,
                 APPEND_TAIL) {
  APPENDING.command(Copy{at(target, to), in(buffer, offset), size});
}

void append_buffer_fill(Target target, ur_mem_handle_t buffer, const void* pattern,
                        size_t pattern_size, size_t offset, size_t size, APPEND_TAIL) {
  APPENDING.command(fill_of(in(buffer, offset), pattern, pattern_size, size));
}

void append_hint(Target target, const void*, size_t, std::uint32_t /*flags*/, APPEND_TAIL) {
  APPENDING.command(Marker{});
}

}  // namespace

void provide_command_entry_points() {
  PROVIDE(urEnqueueEventsWait, enqueue_marker);
  PROVIDE(urEnqueueEventsWaitWithBarrier, enqueue_barrier);
  PROVIDE(urEnqueueEventsWaitWithBarrierExt, enqueue_barrier_ext);
  PROVIDE(urEnqueueCommandBufferExp, enqueue_run);
  PROVIDE(urEnqueueKernelLaunch, enqueue_launch);
  PROVIDE(urEnqueueTimestampRecordingExp, enqueue_timestamp);
  PROVIDE(urEnqueueMemBufferRead, enqueue_read);
  PROVIDE(urEnqueueMemBufferWrite, enqueue_write);
  PROVIDE(urEnqueueMemBufferCopy, enqueue_buffer_copy);
  PROVIDE(urEnqueueMemBufferFill, enqueue_buffer_fill);
  PROVIDE(urEnqueueMemBufferMap, enqueue_map);
  PROVIDE(urEnqueueMemUnmap, enqueue_unmap);
  PROVIDE(urEnqueueUSMMemcpy, enqueue_usm_copy);
  PROVIDE(urEnqueueUSMFill, enqueue_usm_fill);
  PROVIDE(urEnqueueUSMPrefetch, enqueue_prefetch);
  PROVIDE(urEnqueueUSMAdvise, enqueue_advice);
  PROVIDE(urCommandBufferAppendKernelLaunchExp, append_launch);
  PROVIDE(urCommandBufferAppendUSMMemcpyExp, append_usm_copy);
  PROVIDE(urCommandBufferAppendUSMFillExp, append_usm_fill);
  PROVIDE(urCommandBufferAppendMemBufferCopyExp, append_buffer_copy);
  PROVIDE(urCommandBufferAppendMemBufferWriteExp, append_write);
  PROVIDE(urCommandBufferAppendMemBufferReadExp, append_read);
  PROVIDE(urCommandBufferAppendMemBufferFillExp, append_buffer_fill);
  PROVIDE(urCommandBufferAppendUSMPrefetchExp, append_hint);
  PROVIDE(urCommandBufferAppendUSMAdviseExp, append_hint);
}

}  // namespace mockdriver::adapters::ur
