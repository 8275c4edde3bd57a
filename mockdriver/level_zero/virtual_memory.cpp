#include "mockdriver/level_zero/virtual_memory.h"

#include <fmt/core.h>

#include "mockdriver/level_zero/memory.h"
#include "mockdriver/os/shared_pages.h"

namespace mockdriver::level_zero {
namespace {

class PhysicalMemory : public api::Object {
 public:
  static constexpr api::Kind kKind = handle_kind("ze_physical_mem", "physical_mem");

  PhysicalMemory(Call& call, Context& owner, Device* on_device, std::size_t size,
                 std::unique_ptr<os::SharedPages> file)
      : Object(kKind, &owner),
        context(owner),
        device(on_device),
        budget(call, *this, size, kDevicePageSize,
               device ? api::Storage::Place::kDevice : api::Storage::Place::kHost,
               device ? device->home() : api::Storage::Homes(),
               device ? ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY : ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY,
               api::Storage::Use::kBudget),
        pages(file ? std::move(file) : std::make_unique<os::SharedPages>(size)) {}

  [[nodiscard]] std::size_t size() const { return budget.range().size(); }

  Context& context;
  Device* const device;
  api::Storage budget;  ///< Never touched: it only counts the memory.
  const std::unique_ptr<os::SharedPages> pages;
};

void require_whole_pages(std::size_t size) {
  if (size == 0 || size % kDevicePageSize != 0) {
    api::invalid(
        ZE_RESULT_ERROR_UNSUPPORTED_SIZE,
        fmt::format("the size is {}, which is not a positive multiple of the page size, {}", size,
                    kDevicePageSize));
  }
}

void require_page_start(std::size_t place, const char* name) {
  if (place % kDevicePageSize != 0) {
    api::invalid(ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT,
                 fmt::format("{} is not at the start of a page", name));
  }
}

/// The reservation that holds all these pages.
Reservation& reservation_of(Call& call, ze_context_handle_t handle, const void* pointer,
                            std::size_t size) {
  const Context& context = call.get<Context>(handle);
  require_pointer(pointer, "ptr");
  require_whole_pages(size);
  require_page_start(core::address_of(pointer), "ptr");
  auto* reservation = dynamic_cast<Reservation*>(
      api::check_range(call, pointer, size, ZE_RESULT_ERROR_INVALID_ARGUMENT));
  if (!reservation) api::invalid(ZE_RESULT_ERROR_INVALID_ARGUMENT, "ptr is not in a reservation");
  context.require_owns(*reservation, *reservation->parent(), ZE_RESULT_ERROR_INVALID_ARGUMENT);
  return *reservation;
}

/// The mapped pages of a range, as a pair of iterators.
auto mapped_in(Reservation& reservation, const void* pointer, std::size_t size) {
  const core::Range range = core::Range::of(pointer, size);
  return std::pair(reservation.mapped.lower_bound(range.begin),
                   reservation.mapped.lower_bound(range.end));
}

ze_result_t zeVirtualMemQueryPageSize(Call& call, ze_context_handle_t context,
                                      ze_device_handle_t device, std::size_t size,
                                      std::size_t* page_size) {
  call.get<Context>(context).device(call, device);
  require_pointer(page_size, "pagesize");
  if (size == 0) tolerate(call, "the size is 0");
  *page_size = kDevicePageSize;
  return ZE_RESULT_SUCCESS;
}

/// The start that the program asks for is only a hint.
ze_result_t zeVirtualMemReserve(Call& call, ze_context_handle_t handle, const void* /*start*/,
                                std::size_t size, void** pointer) {
  Context& context = call.get<Context>(handle);
  required(pointer, "pptr") = nullptr;
  if (size == 0) {
    tolerate(call, "the size is 0");
    return ZE_RESULT_SUCCESS;
  }
  require_whole_pages(size);
  *pointer = call.create<Reservation>(call, context, size).storage.data();
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeVirtualMemFree(Call& call, ze_context_handle_t context, const void* pointer,
                             std::size_t size) {
  Reservation& reservation = reservation_of(call, context, pointer, size);
  if (reservation.storage.range() != core::Range::of(pointer, size)) {
    api::invalid(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 fmt::format("the range is only a part of {}", reservation.name()));
  }
  os::SharedPages::unmap(reservation.storage.data(), size);
  api::free_allocation(call, reservation);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zePhysicalMemCreate(Call& call, ze_context_handle_t context_handle,
                                ze_device_handle_t device_handle, ze_physical_mem_desc_t* desc,
                                ze_physical_mem_handle_t* handle) {
  Context& context = call.get<Context>(context_handle);
  const bool on_host = desc && (desc->flags & ZE_PHYSICAL_MEM_FLAG_ALLOCATE_ON_HOST) != 0;
  Device* device = on_host ? nullptr : &context.device(call, device_handle);
  require_pointer(desc, "desc");
  require_pointer(handle, "phPhysicalMemory");
  check_at_most(call, desc->flags, 0x3, "desc->flags");
  require_whole_pages(desc->size);
  const auto* const from = find_in_chain<const ze_external_memory_import_fd_t>(
      desc->pNext, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD);
  *handle = call.create<PhysicalMemory>(call, context, device, desc->size,
                                        from ? file_to_import(from->fd, desc->size) : nullptr)
                .handle<ze_physical_mem_handle_t>();
  return ZE_RESULT_SUCCESS;
}

PhysicalMemory& physical_memory(Call& call, ze_context_handle_t context_handle,
                                ze_physical_mem_handle_t handle) {
  const Context& context = call.get<Context>(context_handle);
  auto& memory = call.get<PhysicalMemory>(handle);
  context.require_owns(memory, memory.context, ZE_RESULT_ERROR_INVALID_ARGUMENT);
  return memory;
}

ze_result_t zePhysicalMemDestroy(Call& call, ze_context_handle_t context,
                                 ze_physical_mem_handle_t handle) {
  call.release(physical_memory(call, context, handle));
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeVirtualMemMap(Call& call, ze_context_handle_t context, const void* pointer,
                            std::size_t size, ze_physical_mem_handle_t handle, std::size_t offset,
                            ze_memory_access_attribute_t access) {
  const PhysicalMemory& memory = physical_memory(call, context, handle);
  require_at_most(access, ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY, "access");
  Reservation& reservation = reservation_of(call, context, pointer, size);
  require_page_start(offset, "offset");
  if (core::saturating_add(offset, size) > memory.size()) {
    api::invalid(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 fmt::format("{} bytes at offset {} leave {}, which has {} bytes", size, offset,
                             memory.name(), memory.size()));
  }
  const auto [first, last] = mapped_in(reservation, pointer, size);
  api::require(first == last, ZE_RESULT_ERROR_INVALID_ARGUMENT, "the range is already mapped");
  memory.pages->map(offset, size, const_cast<void*>(pointer));
  for (std::size_t page = 0; page < size; page += kDevicePageSize) {
    reservation.mapped[core::address_of(pointer) + page] = {memory.device, access};
  }
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeVirtualMemUnmap(Call& call, ze_context_handle_t context, const void* pointer,
                              std::size_t size) {
  Reservation& reservation = reservation_of(call, context, pointer, size);
  const auto [first, last] = mapped_in(reservation, pointer, size);
  if (first == last) {
    // The specification does not forbid it, but it is seldom meant.
    call.report(api::misuse(ledger::Rule::kNotMapped, "the range is not mapped"));
    return ZE_RESULT_SUCCESS;
  }
  reservation.mapped.erase(first, last);
  // Commands need a whole reservation, so only the last unmapping is known to take their pages.
  if (reservation.mapped.empty()) call.check_idle(reservation, "unmapped");
  os::SharedPages::unmap(const_cast<void*>(pointer), size);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeVirtualMemSetAccessAttribute(Call& call, ze_context_handle_t context,
                                           const void* pointer, std::size_t size,
                                           ze_memory_access_attribute_t access) {
  Reservation& reservation = reservation_of(call, context, pointer, size);
  require_at_most(access, ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY, "access");
  const auto [first, last] = mapped_in(reservation, pointer, size);
  std::for_each(first, last, [&](auto& page) { page.second.access = access; });
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeVirtualMemGetAccessAttribute(Call& call, ze_context_handle_t context,
                                           const void* pointer, std::size_t size,
                                           ze_memory_access_attribute_t* access,
                                           std::size_t* same_size) {
  call.get<Context>(context);
  require_pointer(access, "access");
  require_pointer(same_size, "outSize");
  const Reservation& reservation = reservation_of(call, context, pointer, size);
  const auto access_at = [&](std::size_t offset) {
    const auto* page = reservation.page_at(static_cast<const std::byte*>(pointer) + offset);
    return page ? page->access : ZE_MEMORY_ACCESS_ATTRIBUTE_NONE;
  };
  *access = access_at(0);
  *same_size = kDevicePageSize;
  while (*same_size < size && access_at(*same_size) == *access) *same_size += kDevicePageSize;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zePhysicalMemGetProperties(Call& call, ze_context_handle_t context,
                                       ze_physical_mem_handle_t handle,
                                       ze_physical_mem_properties_t* properties) {
  const PhysicalMemory& memory = physical_memory(call, context, handle);
  required(properties, "pMemProperties").id = memory.queue_name().serial;
  properties->size = memory.size();
  if (auto* wanted = find_in_chain<ze_external_memory_export_fd_t>(
          properties->pNext, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD)) {
    wanted->fd = memory.pages->duplicate();
  }
  return ZE_RESULT_SUCCESS;
}

}  // namespace

const Reservation::Page* Reservation::page_at(const void* pointer) const {
  const auto found = mapped.find(core::address_of(pointer) / kDevicePageSize * kDevicePageSize);
  return found == mapped.end() ? nullptr : &found->second;
}

void bind_virtual_memory(Bindings& bindings) {
  bindings.add({
      MOCKDRIVER_ZE_ENTRY(zeVirtualMemQueryPageSize),
      MOCKDRIVER_ZE_ENTRY(zeVirtualMemReserve),
      MOCKDRIVER_ZE_ENTRY(zeVirtualMemFree),
      MOCKDRIVER_ZE_ENTRY(zePhysicalMemCreate),
      MOCKDRIVER_ZE_ENTRY(zePhysicalMemDestroy),
      MOCKDRIVER_ZE_ENTRY(zeVirtualMemMap),
      MOCKDRIVER_ZE_ENTRY(zeVirtualMemUnmap),
      MOCKDRIVER_ZE_ENTRY(zeVirtualMemSetAccessAttribute),
      MOCKDRIVER_ZE_ENTRY(zeVirtualMemGetAccessAttribute),
      MOCKDRIVER_ZE_ENTRY(zePhysicalMemGetProperties),
  });
}

}  // namespace mockdriver::level_zero
