// Allocations that several processes share through IPC handles.

#include <fmt/core.h>

#include <cstring>

#include "mockdriver/api/registry.h"
#include "mockdriver/checks/lifetime.h"
#include "mockdriver/level_zero/memory.h"
#include "mockdriver/os/pages.h"

namespace mockdriver::level_zero {
namespace {

ze_result_t zeMemGetIpcHandle(Call& call, ze_context_handle_t context, const void* pointer,
                              ze_ipc_mem_handle_t* handle) {
  call.get<Context>(context);
  require_pointer(pointer, "ptr");
  require_pointer(handle, "pIpcHandle");
  api::Allocation* const found =
      api::check_range(call, pointer, 1, ZE_RESULT_ERROR_INVALID_ARGUMENT);
  api::require(found != nullptr, ZE_RESULT_ERROR_INVALID_ARGUMENT, "ptr is not in an allocation");
  auto* const memory = dynamic_cast<Memory*>(found);
  if (!memory)
    api::unsupported(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "an IPC handle of reserved addresses");
  memory->shared_file().write_handle(handle->data);
  return ZE_RESULT_SUCCESS;
}

/// They only choose how far the handle reaches, and here that is always the one machine.
ze_result_t zeMemGetIpcHandleWithProperties(Call& call, ze_context_handle_t context,
                                            const void* pointer, void* /*properties*/,
                                            ze_ipc_mem_handle_t* handle) {
  return zeMemGetIpcHandle(call, context, pointer, handle);
}

/// The handle's descriptor lasts as long as its memory.
ze_result_t zeMemPutIpcHandle(Call& call, ze_context_handle_t context,
                              ze_ipc_mem_handle_t /*handle*/) {
  call.get<Context>(context);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeMemGetFileDescriptorFromIpcHandleExp(Call& call, ze_context_handle_t context,
                                                   ze_ipc_mem_handle_t handle,
                                                   std::uint64_t* descriptor) {
  call.get<Context>(context);
  require_pointer(descriptor, "pHandle");
  SharedFile::open(call, handle.data, false);
  std::uint32_t number = 0;
  std::memcpy(&number, handle.data, sizeof number);
  return give(number, descriptor, "pHandle");
}

ze_result_t zeMemGetIpcHandleFromFileDescriptorExp(Call& call, ze_context_handle_t context,
                                                   std::uint64_t descriptor,
                                                   ze_ipc_mem_handle_t* handle) {
  call.get<Context>(context);
  required(handle, "pIpcHandle") = {};
  std::memcpy(handle->data, &descriptor, sizeof descriptor);
  SharedFile::open(call, handle->data, false);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeMemOpenIpcHandle(Call& call, ze_context_handle_t context_handle,
                               ze_device_handle_t device_handle, ze_ipc_mem_handle_t handle,
                               ze_ipc_memory_flags_t flags, void** pointer) {
  Context& context = call.get<Context>(context_handle);
  Device& device = context.device(call, device_handle);
  require_pointer(pointer, "pptr");
  check_at_most(call, flags, 0x3, "flags");
  std::unique_ptr<SharedFile> file = SharedFile::open(call, handle.data, false);
  const bool on_host = file->contents().kind == SharedFile::Kind::kHostMemory;
  const auto& packed = file->contents().packed;
  const auto page = packed ? os::SharedPages::of_name(packed->page) : nullptr;
  api::require(!packed || page, ZE_RESULT_ERROR_INVALID_ARGUMENT,
               "the owner of this IPC handle cannot be reached");
  auto& memory = call.create<Memory>(
      call, context, on_host ? nullptr : &device, file->contents().size, os::page_size(),
      on_host ? Memory::Place::kHost : Memory::Place::kDevice, false);
  memory.open(std::move(file), page.get());
  *pointer = memory.storage.data();
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeMemCloseIpcHandle(Call& call, ze_context_handle_t context, const void* pointer) {
  const Context& owner = call.get<Context>(context);
  require_pointer(pointer, "ptr");
  Memory& memory = memory_to_free(call, owner, pointer);
  if (!memory.is_opened()) {
    tolerate(call, fmt::format("{} was not opened from an IPC handle", memory.name()),
             Memory::kKind.name);
  }
  memory.stop_sharing();
  api::free_allocation(call, memory);
  return ZE_RESULT_SUCCESS;
}

}  // namespace

SharedFile& Memory::shared_file() {
  if (file_) return *file_;
  if (is_imported_)
    api::unsupported(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "passing on imported memory");
  auto file = std::make_unique<SharedFile>(SharedFile::Contents{
      .kind = storage.place() == Place::kDevice ? SharedFile::Kind::kDeviceMemory
                                                : SharedFile::Kind::kHostMemory,
      .size = storage.range().size(),
      .packed = storage.share_if_packed()});
  if (!file->contents().packed) storage.share(file->pages(), true);
  return *(file_ = std::move(file));
}

void Memory::open(std::unique_ptr<SharedFile> file, const os::SharedPages* page) {
  storage.share(page ? *page : file->pages(), false);
  if (const auto& packed = file->contents().packed) storage.move_into_page(packed->offset);
  file_ = std::move(file);
  ++opened_;
}

void Memory::import(const os::SharedPages& pages) {
  storage.share(pages, false);
  is_imported_ = true;
}

void Memory::stop_sharing() {
  if (is_opened()) --opened_;
  file_.reset();
}

void check_owners_of_memory(Call& call, const core::Work& work) {
  for (const Ref<core::Object>& need : work.needs) {
    const auto* const memory = dynamic_cast<const Memory*>(need.get());
    if (!memory || !memory->owner_has_freed()) continue;
    checks::Epitaph epitaph = api::epitaph_of(*memory);
    epitaph.ended = "freed by its owner";
    call.report(checks::used_in_call(epitaph, call.stack()));
  }
}

void bind_ipc_memory(Bindings& bindings) {
  bindings.add({
      MOCKDRIVER_ZE_ENTRY(zeMemGetIpcHandle),
      MOCKDRIVER_ZE_ENTRY(zeMemGetIpcHandleWithProperties),
      MOCKDRIVER_ZE_ENTRY(zeMemPutIpcHandle),
      MOCKDRIVER_ZE_ENTRY(zeMemGetFileDescriptorFromIpcHandleExp),
      MOCKDRIVER_ZE_ENTRY(zeMemGetIpcHandleFromFileDescriptorExp),
      MOCKDRIVER_ZE_ENTRY(zeMemOpenIpcHandle),
      MOCKDRIVER_ZE_ENTRY(zeMemCloseIpcHandle),
  });
}

}  // namespace mockdriver::level_zero
