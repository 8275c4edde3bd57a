// Shared virtual memory.

#include <bit>

#include "mockdriver/api/features.h"
#include "mockdriver/opencl/allocation.h"
#include "mockdriver/opencl/handlers.h"
#include "mockdriver/opencl/map.h"
#include "mockdriver/opencl/operations.h"

namespace mockdriver::opencl {
namespace {

Ref<core::Work> free_work(Call& call, const Context& context, std::span<void*> pointers) {
  std::vector<Ref<Allocation>> allocations;
  for (const void* pointer : pointers) {
    if (pointer)
      allocations.emplace_back(&allocation_to_free(call, Allocation::kSvm, context, pointer));
  }
  return api::custom_work(call, core::CommandKind::kFree,
                          [allocations](core::Execution& execution) {
                            for (const Ref<Allocation>& allocation : allocations)
                              api::free_allocation(execution, *allocation);
                          });
}

}  // namespace

void* clSVMAlloc(Call& call, cl_context handle, cl_svm_mem_flags flags, size_t size,
                 cl_uint alignment) {
  Context& context = call.get<Context>(handle);
  require(
      only_bits(flags, kKernelAccessFlags | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS) &&
          std::popcount(flags & kKernelAccessFlags) <= 1,
      CL_INVALID_VALUE, "flags has unknown bits, or bits that exclude each other");
  if (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) {
    if (!call.profile().fine_grain_svm)
      api::decline(CL_INVALID_VALUE, "the device has no fine-grained SVM");
    api::use_feature(call, scenario::kFineGrainSvm);
  }
  if (flags & CL_MEM_SVM_ATOMICS) api::unsupported(CL_INVALID_VALUE, "CL_MEM_SVM_ATOMICS");
  return allocate(call, Allocation::kSvm, context, nullptr, size, alignment,
                  api::Storage::Place::kShared, flags);
}

void clSVMFree(Call& call, cl_context handle, void* pointer) {
  const Context& context = call.get<Context>(handle);
  if (pointer)
    api::free_allocation(call, allocation_to_free(call, Allocation::kSvm, context, pointer));
}

cl_int clEnqueueSVMFree(Call& call, cl_command_queue queue, cl_uint count, void** pointers,
                        void (*free_function)(cl_command_queue, cl_uint, void**, void*),
                        void* user_data, cl_uint wait_count, const cl_event* wait_list,
                        cl_event* event) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  const auto list = optional_list(pointers, count, CL_INVALID_VALUE, "svm_pointers");
  if (!free_function)
    return enqueue.submit({CL_COMMAND_SVM_FREE, free_work(call, enqueue.context, list)});

  const core::CommandRef command =
      enqueue.start({CL_COMMAND_SVM_FREE, api::no_work(call, core::CommandKind::kFree)});
  call.engine().when(
      *command, core::Command::State::kComplete,
      [held = enqueue.queue, queue = enqueue.queue->lend<cl_command_queue>(), free_function,
       user_data, copy = std::vector(list.begin(), list.end())]() mutable {
        free_function(queue, static_cast<cl_uint>(copy.size()), copy.data(), user_data);
      });
  return enqueue.finish(CL_COMMAND_SVM_FREE, command, command);
}

cl_int clEnqueueSVMMemcpy(Call& call, cl_command_queue queue, cl_bool blocking, void* target,
                          const void* source, size_t size, cl_uint wait_count,
                          const cl_event* wait_list, cl_event* event) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  return enqueue.submit(copy_pointer(call, CL_COMMAND_SVM_MEMCPY, target, source, size), blocking);
}

cl_int clEnqueueSVMMemFill(Call& call, cl_command_queue queue, void* target, const void* pattern,
                           size_t pattern_size, size_t size, cl_uint wait_count,
                           const cl_event* wait_list, cl_event* event) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  return enqueue.submit(
      fill_pointer(call, CL_COMMAND_SVM_MEMFILL, target, pattern, pattern_size, size));
}

cl_int clEnqueueSVMMap(Call& call, cl_command_queue queue, cl_bool blocking, cl_map_flags flags,
                       void* pointer, size_t size, cl_uint wait_count, const cl_event* wait_list,
                       cl_event* event) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  require(size != 0, CL_INVALID_VALUE, "size is 0");
  const Mapping mapping = mapping_of(Box::of(pointer, 0, size), flags);
  const Ref<core::Work> work = map_work(call, mapping);
  const Ref<Allocation> allocation = need_range(call, *work, pointer, size);
  require(static_cast<bool>(allocation), CL_INVALID_VALUE, "svm_ptr is not in an allocation");
  enqueue.submit({CL_COMMAND_SVM_MAP, work}, blocking);
  allocation->mappings.add(mapping);
  return CL_SUCCESS;
}

cl_int clEnqueueSVMUnmap(Call& call, cl_command_queue queue, void* pointer, cl_uint wait_count,
                         const cl_event* wait_list, cl_event* event) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  auto* const allocation =
      dynamic_cast<Allocation*>(api::check_range(call, pointer, 1, CL_INVALID_VALUE));
  require(allocation != nullptr, CL_INVALID_VALUE, "svm_ptr is not in an allocation");
  const Ref<core::Work> work = unmap_work(call, allocation->mappings, pointer);
  work->needs.emplace_back(allocation);
  return enqueue.submit({CL_COMMAND_SVM_UNMAP, work});
}

cl_int clEnqueueSVMMigrateMem(Call& call, cl_command_queue queue, cl_uint count,
                              const void** pointers, const size_t* sizes,
                              cl_mem_migration_flags flags, cl_uint wait_count,
                              const cl_event* wait_list, cl_event* event) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  Operation operation = migration(call, CL_COMMAND_SVM_MIGRATE_MEM, flags);
  const auto list = required_list(pointers, count, "svm_pointers");
  for (size_t i = 0; i < list.size(); ++i) {
    // No size means the whole allocation.
    const size_t size = sizes && sizes[i] != 0 ? sizes[i] : 1;
    require(need_range(call, *operation.work, list[i], size) != nullptr, CL_INVALID_VALUE,
            "a pointer is not in an allocation");
  }
  return enqueue.submit(std::move(operation));
}

}  // namespace mockdriver::opencl
