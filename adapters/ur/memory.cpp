// Buffers and unified shared memory.

#include <functional>
#include <iterator>

#include "adapters/ur/answer.h"
#include "adapters/ur/entry_points.h"
#include "adapters/ur/objects.h"

namespace mockdriver::adapters::ur {
namespace {

void create_buffer(ur_context_handle_t context, ur_mem_flags_t flags, std::size_t size,
                   const ur_buffer_properties_t* properties, ur_mem_handle_t* out) {
  refuse_unless(size > 0, UR_RESULT_ERROR_INVALID_BUFFER_SIZE);
  auto buffer = std::make_unique<ur_mem_handle_t_>(context);
  buffer->memory = context->context->allocate(MemoryKind::kBuffer, size);
  if (flags & (UR_MEM_FLAG_USE_HOST_POINTER | UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER)) {
    refuse_unless(properties && properties->pHost, UR_RESULT_ERROR_INVALID_HOST_PTR);
    context->context->create_queue()
        ->enqueue(Copy{buffer->memory, properties->pHost, size})
        ->wait();
    if (flags & UR_MEM_FLAG_USE_HOST_POINTER) {
      buffer->host_pointer = static_cast<std::byte*>(properties->pHost);
    }
  }
  hand_over(buffer, out);
}

void create_sub_buffer(ur_mem_handle_t whole, ur_mem_flags_t, ur_buffer_create_type_t,
                       const ur_buffer_region_t* region, ur_mem_handle_t* out) {
  auto part = std::make_unique<ur_mem_handle_t_>(use(whole).context.get());
  part->memory = whole->context->context->create_sub_buffer(whole->as_buffer(),
                                                            non_null(region)->origin, region->size);
  if (whole->host_pointer) part->host_pointer = whole->host_pointer + region->origin;
  hand_over(part, out);
}

void get_buffer_info(ur_mem_handle_t buffer, ur_mem_info_t name, std::size_t capacity, void* value,
                     std::size_t* size) {
  const Answer answer{capacity, value, size};
  switch (name) {
    case UR_MEM_INFO_SIZE:
      return answer.value<std::size_t>(use(buffer).as_buffer()->size());
    case UR_MEM_INFO_CONTEXT:
      return answer.value<ur_context_handle_t>(use(buffer).context.get());
    case UR_MEM_INFO_REFERENCE_COUNT:
      return answer.references(use(buffer));
    default:
      Answer::unknown();
  }
}

template <MemoryKind Kind>
void allocate_for_device(ur_context_handle_t context, ur_device_handle_t,
                         const ur_usm_desc_t* description, ur_usm_pool_handle_t, std::size_t size,
                         void** out) {
  *non_null(out) = nullptr;
  refuse_unless(size > 0, UR_RESULT_ERROR_INVALID_USM_SIZE);
  const auto memory =
      use(context).context->allocate(Kind, size, description ? description->align : 0);
  const std::lock_guard lock{context->mutex};
  context->allocations.emplace(memory->address(), memory);
  *out = memory->address();
}

void allocate_for_host(ur_context_handle_t context, const ur_usm_desc_t* description,
                       ur_usm_pool_handle_t pool, std::size_t size, void** out) {
  allocate_for_device<MemoryKind::kHost>(context, nullptr, description, pool, size, out);
}

// Commands that were given the pointer keep the memory until they complete.
void free_usm(ur_context_handle_t context, void* pointer) {
  const std::lock_guard lock{use(context).mutex};
  refuse_unless(context->allocations.erase(pointer) == 1, UR_RESULT_ERROR_INVALID_MEM_OBJECT);
}

ur_usm_type_t usm_type_of(const Memory* memory) {
  if (!memory) return UR_USM_TYPE_UNKNOWN;
  if (memory->kind() == MemoryKind::kHost) return UR_USM_TYPE_HOST;
  return memory->kind() == MemoryKind::kShared ? UR_USM_TYPE_SHARED : UR_USM_TYPE_DEVICE;
}

void get_usm_info(ur_context_handle_t context, const void* pointer, ur_usm_alloc_info_t name,
                  std::size_t capacity, void* value, std::size_t* size) {
  const Answer answer{capacity, value, size};
  const std::shared_ptr<Memory> memory = use(context).locate(pointer).memory();
  if (name == UR_USM_ALLOC_INFO_TYPE) return answer.value<ur_usm_type_t>(usm_type_of(memory.get()));
  refuse_unless(memory != nullptr, UR_RESULT_ERROR_INVALID_MEM_OBJECT);
  switch (name) {
    case UR_USM_ALLOC_INFO_BASE_PTR:
      return answer.value<void*>(memory->address());
    case UR_USM_ALLOC_INFO_SIZE:
      return answer.value<std::size_t>(memory->size());
    case UR_USM_ALLOC_INFO_DEVICE:
      return answer.value<ur_device_handle_t>(
          memory->kind() == MemoryKind::kHost ? nullptr : context->device);
    default:
      Answer::unknown();
  }
}

}  // namespace

Location ContextObject::locate(const void* pointer) {
  const std::lock_guard lock{mutex};
  const auto above = allocations.upper_bound(pointer);
  if (above == allocations.begin()) return pointer;
  const auto& [base, memory] = *std::prev(above);
  const std::size_t offset =
      reinterpret_cast<std::uintptr_t>(pointer) - reinterpret_cast<std::uintptr_t>(base);
  if (offset >= memory->size()) return pointer;
  return {memory, offset};
}

void provide_memory_entry_points() {
  PROVIDE(urMemBufferCreate, create_buffer);
  PROVIDE(urMemBufferPartition, create_sub_buffer);
  PROVIDE(urMemRetain, retain<ur_mem_handle_t_>);
  PROVIDE(urMemRelease, release<ur_mem_handle_t_>);
  PROVIDE(urMemGetInfo, get_buffer_info);
  PROVIDE(urUSMHostAlloc, allocate_for_host);
  PROVIDE(urUSMDeviceAlloc, allocate_for_device<MemoryKind::kDevice>);
  PROVIDE(urUSMSharedAlloc, allocate_for_device<MemoryKind::kShared>);
  PROVIDE(urUSMFree, free_usm);
  PROVIDE(urUSMGetMemAllocInfo, get_usm_info);
}

}  // namespace mockdriver::adapters::ur
