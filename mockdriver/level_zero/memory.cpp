#include "mockdriver/level_zero/memory.h"

#include "mockdriver/api/memory.h"

#include <fmt/core.h>

#include <bit>

#include "mockdriver/api/features.h"
#include "mockdriver/api/foreign_memory.h"
#include "mockdriver/api/runtime.h"
#include "mockdriver/level_zero/extensions.h"
#include "mockdriver/level_zero/virtual_memory.h"
#include "mockdriver/os/pages.h"

namespace mockdriver::level_zero {
namespace {

using Place = api::Storage::Place;

constexpr std::size_t kHostPageSize = 4096;
constexpr std::size_t kDefaultAlignment = 64;

struct MemoryRequest {
  Place place;
  const ze_device_mem_alloc_desc_t* device_desc = nullptr;
  const ze_host_mem_alloc_desc_t* host_desc = nullptr;
  std::size_t size = 0;
  std::size_t alignment = 0;
};

/// What the structures that are chained to a request add to it.
struct AllocationExtras {
  bool relaxed = false;  ///< The limit on an allocation's size does not hold.
  bool exported = false;
  std::optional<int> imported;  ///< A descriptor.
};

void require_descriptor_type(ze_external_memory_type_flags_t types) {
  if (types & (ZE_EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_FD | ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF))
    return;
  api::decline(ZE_RESULT_ERROR_UNSUPPORTED_ENUMERATION,
               "external memory must be a file descriptor");
}

void read_allocation_chain(Call& call, const void* next, AllocationExtras& extras) {
  // Intel's own structures, which are all hints, have types from here on.
  constexpr std::uint32_t kVendorTypes = 0x30000;
  for (Chain chain(next); !chain.done(); chain.next()) {
    switch (chain.type()) {
      case ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXT_DESC:
        api::go_beyond_intel(call, "ZE_extension_relaxed_allocation_limits",
                             ZE_RESULT_ERROR_UNSUPPORTED_ENUMERATION);
        [[fallthrough]];
      case ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC:
        extras.relaxed = chain.as<ze_relaxed_allocation_limits_exp_desc_t>().flags != 0;
        api::require(extras.relaxed, ZE_RESULT_ERROR_INVALID_ARGUMENT,
                     "the relaxed limits name no limit");
        break;
      case ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC:
        require_descriptor_type(chain.as<ze_external_memory_export_desc_t>().flags);
        extras.exported = true;
        break;
      case ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD:
        require_descriptor_type(chain.as<ze_external_memory_import_fd_t>().flags);
        extras.imported = chain.as<ze_external_memory_import_fd_t>().fd;
        break;
      case ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_WIN32:
      case ZE_STRUCTURE_TYPE_EXTERNAL_MEMMAP_SYSMEM_EXT_DESC:
        require_no_parameters(&chain.as<ze_base_desc_t>());
        break;
      case ZE_STRUCTURE_TYPE_MEMORY_COMPRESSION_HINTS_EXT_DESC:
      case ZE_STRUCTURE_TYPE_RAYTRACING_MEM_ALLOC_EXT_DESC:
      case ZE_STRUCTURE_TYPE_IPC_MEM_HANDLE_TYPE_EXT_DESC:
        break;
      default:
        if ((chain.type() & 0xffff0000) == kVendorTypes) break;
        api::invalid(ZE_RESULT_ERROR_UNSUPPORTED_ENUMERATION,
                     fmt::format("the structure of type {:#x} in pNext describes no allocation",
                                 static_cast<std::uint32_t>(chain.type())));
    }
  }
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
  AllocationExtras extras;
  if (request.device_desc) {
    check_at_most(call, request.device_desc->flags, 0x7, "device_desc->flags");
    read_allocation_chain(call, request.device_desc->pNext, extras);
  }
  if (request.host_desc) {
    check_at_most(call, request.host_desc->flags, 0x1f, "host_desc->flags");
    read_allocation_chain(call, request.host_desc->pNext, extras);
  }
  api::require(request.size > 0, ZE_RESULT_ERROR_UNSUPPORTED_SIZE, "the size is 0");
  // A descriptor stands for whole pages.
  const std::size_t alignment = std::max(alignment_for(call, request.alignment),
                                         extras.exported || extras.imported ? os::page_size() : 1);
  std::uint64_t limit = device ? device->max_allocation() : call.profile().max_allocation;
  if (extras.relaxed) limit = request.place == Place::kDevice ? device->memory_size() : UINT64_MAX;
  // Programs find the limit by trying, as they find that memory has run out.
  if (request.size > limit) api::answer(ZE_RESULT_ERROR_UNSUPPORTED_SIZE);

  const auto file = extras.imported ? file_to_import(*extras.imported, request.size) : nullptr;
  auto& memory =
      call.create<Memory>(call, context, device, request.size, alignment, request.place, !file);
  if (file) {
    memory.import(*file);
  } else if (extras.exported) {
    memory.shared_file();
  }
  *pointer = memory.storage.data();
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

/// For zeMemFree and zeMemFreeExt, once they are sure to go through.
Memory& no_longer_shared(Call& call, Memory& memory) {
  if (memory.is_opened()) {
    tolerate(call, fmt::format("{} must be closed with zeMemCloseIpcHandle", memory.name()),
             Memory::kKind.name);
  }
  memory.stop_sharing();
  return memory;
}

ze_result_t zeMemFree(Call& call, ze_context_handle_t context, void* pointer) {
  Memory& memory = memory_to_free(call, call.get<Context>(context), pointer);
  api::free_allocation(call, no_longer_shared(call, memory));
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeMemFreeExt(Call& call, ze_context_handle_t handle,
                         const ze_memory_free_ext_desc_t* desc, void* pointer) {
  const Ref<Context> context = &call.get<Context>(handle);
  check_at_most(call, required(desc, "pMemFreeDesc").freePolicy, 0x3, "pMemFreeDesc->freePolicy");
  const Ref<Memory> memory = &memory_to_free(call, *context, pointer);
  core::WaitResult waited = core::WaitResult::kDone;
  if (desc->freePolicy & ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE) {
    waited = call.engine().wait_for_users(*memory);
    // Throws if another thread has freed it during the wait.
    api::allocation_to_free(call, memory->storage.data(), ZE_RESULT_ERROR_INVALID_ARGUMENT);
  }
  Memory& allocation = no_longer_shared(call, *memory);
  if (desc->freePolicy == 0) {
    api::free_allocation(call, allocation);
  } else {
    api::free_allocation_when_idle(call, allocation);
  }
  return waited == core::WaitResult::kDeadlock ? ZE_RESULT_ERROR_DEVICE_LOST : ZE_RESULT_SUCCESS;
}

/// As on Intel's driver, any context knows every allocation.
api::Allocation* memory_at(Call& call, ze_context_handle_t context, const void* pointer) {
  call.get<Context>(context);
  if (!pointer) relies_on_intel(call, "ptr is null, which the specification forbids");
  return api::find_allocation(call, pointer);
}

/// Of memory that is no allocation, only a module's variables are the device's.
std::optional<api::ForeignMemory::Region> variable_at(Call& call, const void* pointer) {
  const auto region = call.runtime().foreign_memory().find(core::address_of(pointer));
  return region && region->is_variable() ? region : std::nullopt;
}

void export_descriptor(api::Allocation* allocation, ze_external_memory_export_fd_t& wanted) {
  require_descriptor_type(wanted.flags);
  auto* const memory = dynamic_cast<Memory*>(allocation);
  api::require(memory != nullptr, ZE_RESULT_ERROR_INVALID_ARGUMENT, "ptr is not in an allocation");
  api::require(!memory->shared_file().contents().packed, ZE_RESULT_ERROR_INVALID_ARGUMENT,
               "the memory was not allocated for export");
  wanted.fd = memory->shared_file().pages().duplicate();
}

ze_memory_type_t memory_type(Place place) {
  if (place == Place::kHost) return ZE_MEMORY_TYPE_HOST;
  return place == Place::kDevice ? ZE_MEMORY_TYPE_DEVICE : ZE_MEMORY_TYPE_SHARED;
}

ze_result_t zeMemGetAllocProperties(Call& call, ze_context_handle_t context, const void* pointer,
                                    ze_memory_allocation_properties_t* properties,
                                    ze_device_handle_t* device) {
  api::Allocation* const allocation = memory_at(call, context, pointer);
  auto& out = cleared(required(properties, "pMemAllocProperties"));
  if (device) *device = nullptr;
  if (auto* wanted = find_in_chain<ze_external_memory_export_fd_t>(
          out.pNext, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD)) {
    export_descriptor(allocation, *wanted);
  }
  if (const auto variable = allocation ? std::nullopt : variable_at(call, pointer)) {
    out.type = ZE_MEMORY_TYPE_DEVICE;
    out.pageSize = kDevicePageSize;
    if (device) *device = variable->device->handle<ze_device_handle_t>();
  }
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
  const auto variable = allocation ? std::nullopt : variable_at(call, pointer);
  if (!allocation && !variable) api::answer(ZE_RESULT_ERROR_ADDRESS_NOT_FOUND);
  const core::Range range = allocation ? allocation->storage.range() : variable->range;
  if (base) *base = reinterpret_cast<void*>(range.begin);
  if (size) *size = range.size();
  return ZE_RESULT_SUCCESS;
}

}  // namespace

std::unique_ptr<os::SharedPages> file_to_import(int descriptor, std::size_t size) {
  std::unique_ptr<os::SharedPages> pages = os::SharedPages::of_descriptor(descriptor);
  if (!pages || pages->size() < size) {
    api::invalid(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 fmt::format("descriptor {} is not open on {} bytes of memory", descriptor, size));
  }
  return pages;
}

Memory::Memory(Call& call, Context& context, Device* on_device, std::size_t size,
               std::size_t alignment, Place place, bool own)
    : Allocation(call, kKind, context, on_device, size, alignment, place,
                 own && on_device ? on_device->home() : api::Storage::Homes(),
                 place == Place::kHost ? ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY
                                       : ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY) {}

Memory& memory_to_free(Call& call, const Context& context, const void* pointer) {
  constexpr ze_result_t kError = ZE_RESULT_ERROR_INVALID_ARGUMENT;
  api::require(pointer != nullptr, kError, "ptr is null");
  const api::Allocation* const around = api::find_allocation(call, pointer);
  auto& allocation =
      api::allocation_to_free(call, around ? around->storage.data() : pointer, kError);
  auto* const memory = dynamic_cast<Memory*>(&allocation);
  if (!memory)
    api::invalid(kError, fmt::format("{} must be freed with zeVirtualMemFree", allocation.name()));
  if (const auto offset = static_cast<const std::byte*>(pointer) - memory->storage.data()) {
    tolerate(call,
             fmt::format("the pointer is {} bytes past the start of {}", offset, memory->name()),
             Memory::kKind.name);
  }
  context.check_owns(call, *memory, *memory->parent());
  return *memory;
}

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
