#include "mockdriver/api/memory.h"

#include <fmt/core.h>

#include <bit>

#include "mockdriver/level_zero/virtual_memory.h"

namespace mockdriver::level_zero {
namespace {

using Place = api::Storage::Place;

constexpr api::Kind kMemoryKind = handle_kind("ze_memory", "memory");
constexpr std::size_t kHostPageSize = 4096;
constexpr std::size_t kDefaultAlignment = 64;

struct MemoryRequest {
  Place place;
  const ze_device_mem_alloc_desc_t* device_desc = nullptr;
  const ze_host_mem_alloc_desc_t* host_desc = nullptr;
  std::size_t size = 0;
  std::size_t alignment = 0;
};

/// Returns whether the chain lifts the limit on an allocation's size.
bool read_allocation_chain(const void* next) {
  bool relaxed = false;
  for (Chain chain(next); !chain.done(); chain.next()) {
    switch (static_cast<std::uint32_t>(chain.type())) {
      case ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC:
      case ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXT_DESC:
        relaxed = chain.as<ze_relaxed_allocation_limits_exp_desc_t>().flags != 0;
        break;
      case ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC:
      case ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD:
      case ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_WIN32:
      case ZE_STRUCTURE_TYPE_EXTERNAL_MEMMAP_SYSMEM_EXT_DESC:
        api::unsupported(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "external memory");
      default:
        break;
    }
  }
  return relaxed;
}

std::size_t alignment_for(Call& call, std::size_t asked) {
  constexpr std::size_t kLargest = std::bit_floor(SIZE_MAX);
  if (asked != 0 && !std::has_single_bit(asked)) {
    tolerate(call, fmt::format("the alignment is {}, which is not a power of two", asked));
  }
  return std::bit_ceil(std::clamp(asked, kDefaultAlignment, kLargest));
}

ze_result_t allocate(Call& call, Context& context, Device* device, const MemoryRequest& request,
                     void** pointer) {
  require_pointer(pointer, "pptr");
  bool relaxed = false;
  if (request.device_desc) {
    require_at_most(request.device_desc->flags, 0x7, "device_desc->flags");
    relaxed = read_allocation_chain(request.device_desc->pNext);
  }
  if (request.host_desc) {
    require_at_most(request.host_desc->flags, 0x1f, "host_desc->flags");
    relaxed = read_allocation_chain(request.host_desc->pNext) || relaxed;
  }
  api::require(request.size > 0, ZE_RESULT_ERROR_UNSUPPORTED_SIZE, "the size is 0");
  const std::size_t alignment = alignment_for(call, request.alignment);
  // Programs find the limit by trying, as they find that memory has run out.
  if (!relaxed &&
      request.size > (device ? device->max_allocation() : call.profile().max_allocation)) {
    api::answer(ZE_RESULT_ERROR_UNSUPPORTED_SIZE);
  }
  const ze_result_t exhausted = request.place == Place::kHost
                                    ? ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY
                                    : ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
  *pointer = call.create<api::Allocation>(call, kMemoryKind, context, device, request.size,
                                          alignment, request.place, exhausted)
                 .storage.data();
  if (request.place == Place::kDevice) device->memory_used += request.size;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeMemAllocHost(Call& call, ze_context_handle_t handle,
                           const ze_host_mem_alloc_desc_t* desc, std::size_t size,
                           std::size_t alignment, void** pointer) {
  Context& context = call.get<Context>(handle);
  require_pointer(desc, "host_desc");
  return allocate(call, context, nullptr, {Place::kHost, nullptr, desc, size, alignment}, pointer);
}

ze_result_t zeMemAllocDevice(Call& call, ze_context_handle_t handle,
                             const ze_device_mem_alloc_desc_t* desc, std::size_t size,
                             std::size_t alignment, ze_device_handle_t device_handle,
                             void** pointer) {
  Context& context = call.get<Context>(handle);
  Device& device = context.device(call, device_handle);
  require_pointer(desc, "device_desc");
  return allocate(call, context, &device, {Place::kDevice, desc, nullptr, size, alignment},
                  pointer);
}

ze_result_t zeMemAllocShared(Call& call, ze_context_handle_t handle,
                             const ze_device_mem_alloc_desc_t* device_desc,
                             const ze_host_mem_alloc_desc_t* host_desc, std::size_t size,
                             std::size_t alignment, ze_device_handle_t device_handle,
                             void** pointer) {
  Context& context = call.get<Context>(handle);
  Device* device = device_handle ? &context.device(call, device_handle) : nullptr;
  require_pointer(device_desc, "device_desc");
  require_pointer(host_desc, "host_desc");
  return allocate(call, context, device, {Place::kShared, device_desc, host_desc, size, alignment},
                  pointer);
}

api::Allocation& memory_to_free(Call& call, const Context& context, const void* pointer) {
  require_pointer(pointer, "ptr");
  auto& allocation = api::allocation_to_free(call, pointer, ZE_RESULT_ERROR_INVALID_ARGUMENT);
  context.require_owns(allocation, *allocation.parent(), ZE_RESULT_ERROR_INVALID_ARGUMENT);
  if (allocation.storage.place() == Place::kReserved) {
    api::invalid(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 fmt::format("{} must be freed with zeVirtualMemFree", allocation.name()));
  }
  return allocation;
}

api::Allocation& uncounted(api::Allocation& allocation) {
  if (allocation.storage.place() == Place::kDevice) {
    static_cast<Device&>(*allocation.device).memory_used -= allocation.storage.range().size();
  }
  return allocation;
}

ze_result_t zeMemFree(Call& call, ze_context_handle_t context, void* pointer) {
  api::free_allocation(call, uncounted(memory_to_free(call, call.get<Context>(context), pointer)));
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeMemFreeExt(Call& call, ze_context_handle_t handle,
                         const ze_memory_free_ext_desc_t* desc, void* pointer) {
  const Ref<Context> context = &call.get<Context>(handle);
  require_at_most(required(desc, "pMemFreeDesc").freePolicy, 0x3, "pMemFreeDesc->freePolicy");
  core::WaitResult waited = core::WaitResult::kDone;
  if (desc->freePolicy & ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE) {
    const Ref<api::Allocation> allocation = &memory_to_free(call, *context, pointer);
    waited = call.engine().wait_for_users(*allocation);
  }
  // Looked up again, because another thread may have freed it during the wait.
  api::Allocation& allocation = uncounted(memory_to_free(call, *context, pointer));
  if (desc->freePolicy == 0) {
    api::free_allocation(call, allocation);
  } else {
    api::free_allocation_when_idle(call, allocation);
  }
  return waited == core::WaitResult::kDeadlock ? ZE_RESULT_ERROR_DEVICE_LOST : ZE_RESULT_SUCCESS;
}

/// Null for memory that is unrelated to the context.
const api::Allocation* memory_at(Call& call, ze_context_handle_t handle, const void* pointer) {
  const Context& context = call.get<Context>(handle);
  require_pointer(pointer, "ptr");
  const api::Allocation* allocation = api::find_allocation(call, pointer);
  return allocation && allocation->parent() == &context ? allocation : nullptr;
}

ze_memory_type_t memory_type(Place place) {
  if (place == Place::kHost) return ZE_MEMORY_TYPE_HOST;
  return place == Place::kDevice ? ZE_MEMORY_TYPE_DEVICE : ZE_MEMORY_TYPE_SHARED;
}

ze_result_t zeMemGetAllocProperties(Call& call, ze_context_handle_t context, const void* pointer,
                                    ze_memory_allocation_properties_t* properties,
                                    ze_device_handle_t* device) {
  const api::Allocation* allocation = memory_at(call, context, pointer);
  auto& out = cleared(required(properties, "pMemAllocProperties"));
  if (device) *device = nullptr;
  if (!allocation) return ZE_RESULT_SUCCESS;
  Place place = allocation->storage.place();
  const api::Object* owner = allocation->device.get();
  if (place == Place::kReserved) {
    const auto* page = static_cast<const Reservation*>(allocation)->page_at(pointer);
    if (!page) return ZE_RESULT_SUCCESS;
    owner = page->device;
    place = owner ? Place::kDevice : Place::kHost;
  }
  out.type = memory_type(place);
  out.id = allocation->queue_name().serial;
  out.pageSize = out.type == ZE_MEMORY_TYPE_HOST ? kHostPageSize : kDevicePageSize;
  if (device && owner) *device = owner->handle<ze_device_handle_t>();
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeMemGetAddressRange(Call& call, ze_context_handle_t context, const void* pointer,
                                 void** base, std::size_t* size) {
  const api::Allocation* allocation = memory_at(call, context, pointer);
  if (!allocation) api::answer(ZE_RESULT_ERROR_INVALID_ARGUMENT);
  if (base) *base = allocation->storage.data();
  if (size) *size = allocation->storage.range().size();
  return ZE_RESULT_SUCCESS;
}

}  // namespace

void bind_memory(Bindings& bindings) {
  bindings.add({
      MOCKDRIVER_ZE_ENTRY(zeMemAllocHost),
      MOCKDRIVER_ZE_ENTRY(zeMemAllocDevice),
      MOCKDRIVER_ZE_ENTRY(zeMemAllocShared),
      MOCKDRIVER_ZE_ENTRY(zeMemFree),
      MOCKDRIVER_ZE_ENTRY(zeMemFreeExt),
      MOCKDRIVER_ZE_ENTRY(zeMemGetAllocProperties),
      MOCKDRIVER_ZE_ENTRY(zeMemGetAddressRange),
  });
}

}  // namespace mockdriver::level_zero
