// cl_intel_unified_shared_memory.

#include "mockdriver/opencl/allocation.h"
#include "mockdriver/opencl/handlers.h"
#include "mockdriver/opencl/operations.h"

namespace mockdriver::opencl {
namespace {

using Place = api::Storage::Place;

void* allocate_unified(Call& call, Context& context, Device* device, Place place,
                       const cl_mem_properties_intel* list, size_t size, cl_uint alignment) {
  constexpr cl_bitfield kPlacements =
      CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
  const Properties properties(list, {CL_MEM_ALLOC_FLAGS_INTEL, CL_MEM_FLAGS}, CL_INVALID_PROPERTY);
  const cl_bitfield flags = properties.find(CL_MEM_ALLOC_FLAGS_INTEL).value_or(0);
  require(only_bits(flags, CL_MEM_ALLOC_WRITE_COMBINED_INTEL | kPlacements), CL_INVALID_PROPERTY,
          "CL_MEM_ALLOC_FLAGS_INTEL has unknown bits");
  require(place == Place::kShared ? (flags & kPlacements) != kPlacements : !(flags & kPlacements),
          CL_INVALID_PROPERTY, "only shared memory has an initial placement, and only one");
  return allocate(call, Allocation::kUsm, context, device, size, alignment, place, flags,
                  properties.find(CL_MEM_FLAGS).value_or(0));
}

cl_unified_shared_memory_type_intel unified_type(const Allocation* allocation) {
  if (!allocation) return CL_MEM_TYPE_UNKNOWN_INTEL;
  if (allocation->storage.place() == Place::kHost) return CL_MEM_TYPE_HOST_INTEL;
  return allocation->storage.place() == Place::kDevice ? CL_MEM_TYPE_DEVICE_INTEL
                                                       : CL_MEM_TYPE_SHARED_INTEL;
}

}  // namespace

void* clHostMemAllocINTEL(Call& call, cl_context handle, const cl_mem_properties_intel* properties,
                          size_t size, cl_uint alignment, cl_int* /*errcode_ret*/) {
  return allocate_unified(call, call.get<Context>(handle), nullptr, Place::kHost, properties, size,
                          alignment);
}

void* clDeviceMemAllocINTEL(Call& call, cl_context handle, cl_device_id device,
                            const cl_mem_properties_intel* properties, size_t size,
                            cl_uint alignment, cl_int* /*errcode_ret*/) {
  Context& context = call.get<Context>(handle);
  return allocate_unified(call, context, &context.device(call, device), Place::kDevice, properties,
                          size, alignment);
}

void* clSharedMemAllocINTEL(Call& call, cl_context handle, cl_device_id device,
                            const cl_mem_properties_intel* properties, size_t size,
                            cl_uint alignment, cl_int* /*errcode_ret*/) {
  Context& context = call.get<Context>(handle);
  return allocate_unified(call, context, device ? &context.device(call, device) : nullptr,
                          Place::kShared, properties, size, alignment);
}

cl_int clMemFreeINTEL(Call& call, cl_context handle, void* pointer) {
  const Context& context = call.get<Context>(handle);
  if (pointer)
    api::free_allocation(call, allocation_to_free(call, Allocation::kUsm, context, pointer));
  return CL_SUCCESS;
}

cl_int clMemBlockingFreeINTEL(Call& call, cl_context handle, void* pointer) {
  const Ref<Context> context = &call.get<Context>(handle);
  if (!pointer) return CL_SUCCESS;
  const Ref<Allocation> allocation = &allocation_to_free(call, Allocation::kUsm, *context, pointer);
  // Like every blocking call it flushes what it waits for, which may be on any queue.
  if (allocation->in_flight()) {
    for (Queue* const queue : context->queues) queue->commands().flush();
  }
  if (call.engine().wait_for_users(*allocation) != core::WaitResult::kDone)
    return CL_OUT_OF_RESOURCES;
  // Another thread may have freed it during the wait.
  api::free_allocation(call, allocation_to_free(call, Allocation::kUsm, *context, pointer));
  return CL_SUCCESS;
}

cl_int clGetMemAllocInfoINTEL(Call& call, cl_context handle, const void* pointer,
                              cl_mem_info_intel name, size_t size, void* value, size_t* size_ret) {
  const Context& context = call.get<Context>(handle);
  const auto* allocation = dynamic_cast<const Allocation*>(api::find_allocation(call, pointer));
  if (allocation && &allocation->context != &context) allocation = nullptr;
  const Reply reply(size, value, size_ret);
  switch (name) {
    case CL_MEM_ALLOC_TYPE_INTEL:
      return reply.as<cl_unified_shared_memory_type_intel>(unified_type(allocation));
    case CL_MEM_ALLOC_BASE_PTR_INTEL:
      return reply.as<void*>(allocation ? allocation->storage.data() : nullptr);
    case CL_MEM_ALLOC_SIZE_INTEL:
      return reply.as<size_t>(allocation ? allocation->storage.range().size() : 0);
    case CL_MEM_ALLOC_DEVICE_INTEL:
      return reply.handle(allocation ? allocation->device.get() : nullptr);
    case CL_MEM_ALLOC_FLAGS_INTEL:
      return reply.as<cl_mem_alloc_flags_intel>(
          allocation && &allocation->kind() == &Allocation::kUsm ? allocation->flags : 0);
    default:
      return Reply::kUnknownQuery;
  }
}

cl_int clEnqueueMemFillINTEL(Call& call, cl_command_queue queue, void* target, const void* pattern,
                             size_t pattern_size, size_t size, cl_uint wait_count,
                             const cl_event* wait_list, cl_event* event) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  require(size == 0 || !target || api::is_in_devices_reach(call, target), CL_INVALID_VALUE,
          "dst_ptr is not in an allocation");
  return enqueue.submit(
      fill_pointer(call, CL_COMMAND_MEMFILL_INTEL, target, pattern, pattern_size, size));
}

cl_int clEnqueueMemsetINTEL(Call& call, cl_command_queue queue, void* target, cl_int value,
                            size_t size, cl_uint wait_count, const cl_event* wait_list,
                            cl_event* event) {
  const auto byte = static_cast<cl_uchar>(value);
  return clEnqueueMemFillINTEL(call, queue, target, &byte, 1, size, wait_count, wait_list, event);
}

cl_int clEnqueueMemcpyINTEL(Call& call, cl_command_queue queue, cl_bool blocking, void* target,
                            const void* source, size_t size, cl_uint wait_count,
                            const cl_event* wait_list, cl_event* event) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  return enqueue.submit(copy_pointer(call, CL_COMMAND_MEMCPY_INTEL, target, source, size),
                        blocking);
}

cl_int clEnqueueMigrateMemINTEL(Call& call, cl_command_queue queue, const void* pointer,
                                size_t size, cl_mem_migration_flags flags, cl_uint wait_count,
                                const cl_event* wait_list, cl_event* event) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  Operation operation = migration(call, CL_COMMAND_MIGRATEMEM_INTEL, flags);
  need_range(call, *operation.work, pointer, size);
  return enqueue.submit(std::move(operation));
}

cl_int clEnqueueMemAdviseINTEL(Call& call, cl_command_queue queue, const void* pointer, size_t size,
                               cl_mem_advice_intel /*advice*/, cl_uint wait_count,
                               const cl_event* wait_list, cl_event* event) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  Operation operation = migration(call, CL_COMMAND_MEMADVISE_INTEL, 0);
  need_range(call, *operation.work, pointer, size);
  return enqueue.submit(std::move(operation));
}

}  // namespace mockdriver::opencl
