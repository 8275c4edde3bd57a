// Recording the commands that cannot be updated.

#include "mockdriver/opencl/command_buffer.h"
#include "mockdriver/opencl/handlers.h"
#include "mockdriver/opencl/operations.h"

namespace mockdriver::opencl {
namespace {

void check_fixed_command(const cl_properties* properties, const cl_mutable_command_khr* handle) {
  require(!properties || *properties == 0, CL_INVALID_VALUE, "this command has no properties");
  require(handle == nullptr, CL_INVALID_VALUE, "only a launch can have a mutable handle");
}

}  // namespace

Recording::Recording(Call& call, cl_command_buffer_khr handle, cl_command_queue queue,
                     cl_uint wait_count, const cl_sync_point_khr* wait_list,
                     cl_sync_point_khr* sync_point)
    : buffer(call.get<CommandBuffer>(handle)),
      waits_(optional_list(wait_list, wait_count, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
                           "sync_point_wait_list")),
      sync_point_(sync_point) {
  require(queue == nullptr, CL_INVALID_COMMAND_QUEUE, "command_queue is not null");
  if (buffer.finalized) api::invalid(CL_INVALID_OPERATION, buffer.name() + " is finalized");
  for (const cl_sync_point_khr point : waits_) {
    require(point >= 1 && point <= buffer.entries.size(), CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
            "a sync point is not one of this command buffer's");
  }
}

cl_int Recording::add(Operation operation) {
  buffer.entries.push_back({std::move(operation), {waits_.begin(), waits_.end()}});
  if (sync_point_) *sync_point_ = static_cast<cl_sync_point_khr>(buffer.entries.size());
  return CL_SUCCESS;
}

cl_int clCommandBarrierWithWaitListKHR(Call& call, cl_command_buffer_khr buffer,
                                       cl_command_queue queue, const cl_properties* properties,
                                       cl_uint wait_count, const cl_sync_point_khr* wait_list,
                                       cl_sync_point_khr* sync_point,
                                       cl_mutable_command_khr* mutable_handle) {
  Recording recording(call, buffer, queue, wait_count, wait_list, sync_point);
  check_fixed_command(properties, mutable_handle);
  return recording.add(barrier(call, wait_count != 0));
}

cl_int clCommandCopyBufferKHR(Call& call, cl_command_buffer_khr buffer, cl_command_queue queue,
                              const cl_properties* properties, cl_mem source, cl_mem target,
                              size_t source_offset, size_t target_offset, size_t size,
                              cl_uint wait_count, const cl_sync_point_khr* wait_list,
                              cl_sync_point_khr* sync_point,
                              cl_mutable_command_khr* mutable_handle) {
  Recording recording(call, buffer, queue, wait_count, wait_list, sync_point);
  check_fixed_command(properties, mutable_handle);
  return recording.add(copy_buffer(call, recording.buffer.context, source, target, source_offset,
                                   target_offset, size));
}

cl_int clCommandCopyBufferRectKHR(Call& call, cl_command_buffer_khr buffer, cl_command_queue queue,
                                  const cl_properties* properties, cl_mem source, cl_mem target,
                                  const size_t* source_origin, const size_t* target_origin,
                                  const size_t* region, size_t source_row_pitch,
                                  size_t source_slice_pitch, size_t target_row_pitch,
                                  size_t target_slice_pitch, cl_uint wait_count,
                                  const cl_sync_point_khr* wait_list, cl_sync_point_khr* sync_point,
                                  cl_mutable_command_khr* mutable_handle) {
  Recording recording(call, buffer, queue, wait_count, wait_list, sync_point);
  check_fixed_command(properties, mutable_handle);
  return recording.add(copy_buffer_rect(call, recording.buffer.context, source, target,
                                        {source_origin, source_row_pitch, source_slice_pitch},
                                        {target_origin, target_row_pitch, target_slice_pitch},
                                        region));
}

cl_int clCommandCopyBufferToImageKHR(Call& call, cl_command_buffer_khr buffer,
                                     cl_command_queue queue, const cl_properties* properties,
                                     cl_mem source, cl_mem image, size_t offset,
                                     const size_t* origin, const size_t* region, cl_uint wait_count,
                                     const cl_sync_point_khr* wait_list,
                                     cl_sync_point_khr* sync_point,
                                     cl_mutable_command_khr* mutable_handle) {
  Recording recording(call, buffer, queue, wait_count, wait_list, sync_point);
  check_fixed_command(properties, mutable_handle);
  return recording.add(
      copy_buffer_to_image(call, recording.buffer.context, source, image, offset, origin, region));
}

cl_int clCommandCopyImageKHR(Call& call, cl_command_buffer_khr buffer, cl_command_queue queue,
                             const cl_properties* properties, cl_mem source, cl_mem target,
                             const size_t* source_origin, const size_t* target_origin,
                             const size_t* region, cl_uint wait_count,
                             const cl_sync_point_khr* wait_list, cl_sync_point_khr* sync_point,
                             cl_mutable_command_khr* mutable_handle) {
  Recording recording(call, buffer, queue, wait_count, wait_list, sync_point);
  check_fixed_command(properties, mutable_handle);
  return recording.add(copy_image(call, recording.buffer.context, source, target, source_origin,
                                  target_origin, region));
}

cl_int clCommandCopyImageToBufferKHR(Call& call, cl_command_buffer_khr buffer,
                                     cl_command_queue queue, const cl_properties* properties,
                                     cl_mem image, cl_mem target, const size_t* origin,
                                     const size_t* region, size_t offset, cl_uint wait_count,
                                     const cl_sync_point_khr* wait_list,
                                     cl_sync_point_khr* sync_point,
                                     cl_mutable_command_khr* mutable_handle) {
  Recording recording(call, buffer, queue, wait_count, wait_list, sync_point);
  check_fixed_command(properties, mutable_handle);
  return recording.add(
      copy_image_to_buffer(call, recording.buffer.context, image, target, origin, region, offset));
}

cl_int clCommandFillBufferKHR(Call& call, cl_command_buffer_khr buffer, cl_command_queue queue,
                              const cl_properties* properties, cl_mem target, const void* pattern,
                              size_t pattern_size, size_t offset, size_t size, cl_uint wait_count,
                              const cl_sync_point_khr* wait_list, cl_sync_point_khr* sync_point,
                              cl_mutable_command_khr* mutable_handle) {
  Recording recording(call, buffer, queue, wait_count, wait_list, sync_point);
  check_fixed_command(properties, mutable_handle);
  return recording.add(
      fill_buffer(call, recording.buffer.context, target, pattern, pattern_size, offset, size));
}

cl_int clCommandFillImageKHR(Call& call, cl_command_buffer_khr buffer, cl_command_queue queue,
                             const cl_properties* properties, cl_mem image, const void* color,
                             const size_t* origin, const size_t* region, cl_uint wait_count,
                             const cl_sync_point_khr* wait_list, cl_sync_point_khr* sync_point,
                             cl_mutable_command_khr* mutable_handle) {
  Recording recording(call, buffer, queue, wait_count, wait_list, sync_point);
  check_fixed_command(properties, mutable_handle);
  return recording.add(fill_image(call, recording.buffer.context, image, color, origin, region));
}

cl_int clCommandSVMMemcpyKHR(Call& call, cl_command_buffer_khr buffer, cl_command_queue queue,
                             const cl_properties* properties, void* target, const void* source,
                             size_t size, cl_uint wait_count, const cl_sync_point_khr* wait_list,
                             cl_sync_point_khr* sync_point,
                             cl_mutable_command_khr* mutable_handle) {
  Recording recording(call, buffer, queue, wait_count, wait_list, sync_point);
  check_fixed_command(properties, mutable_handle);
  return recording.add(copy_pointer(call, CL_COMMAND_SVM_MEMCPY, target, source, size));
}

cl_int clCommandSVMMemFillKHR(Call& call, cl_command_buffer_khr buffer, cl_command_queue queue,
                              const cl_properties* properties, void* target, const void* pattern,
                              size_t pattern_size, size_t size, cl_uint wait_count,
                              const cl_sync_point_khr* wait_list, cl_sync_point_khr* sync_point,
                              cl_mutable_command_khr* mutable_handle) {
  Recording recording(call, buffer, queue, wait_count, wait_list, sync_point);
  check_fixed_command(properties, mutable_handle);
  return recording.add(
      fill_pointer(call, CL_COMMAND_SVM_MEMFILL, target, pattern, pattern_size, size));
}

}  // namespace mockdriver::opencl
