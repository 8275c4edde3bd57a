#include "adapters/level_zero/context.h"

#include "adapters/level_zero/executable.h"
#include "adapters/level_zero/program.h"
#include "adapters/level_zero/queue.h"

namespace mockdriver::adapters::level_zero {
namespace {

ContextHandle create_native_context(const Device& device) {
  const ze_context_desc_t description{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  return ZE_CREATE(ContextHandle, zeContextCreate, device.driver().native(), &description);
}

// Level Zero has no buffers, so a buffer is device memory.
class Allocation final : public Memory {
 public:
  Allocation(Context& context, MemoryKind kind, std::size_t size, std::size_t alignment)
      : Memory(context.shared_from_this(), kind, size) {
    const ze_host_mem_alloc_desc_t host{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    const ze_device_mem_alloc_desc_t local{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    ze_device_handle_t device = context.ze_device().native();
    if (kind == MemoryKind::kHost) {
      ZE_CALL(zeMemAllocHost, context.native(), &host, size, alignment, &address_);
    } else if (kind == MemoryKind::kShared) {
      ZE_CALL(zeMemAllocShared, context.native(), &local, &host, size, alignment, device,
              &address_);
    } else {
      ZE_CALL(zeMemAllocDevice, context.native(), &local, size, alignment, device, &address_);
    }
  }
  ~Allocation() override { zeMemFree(Context::of(*this).native(), address_); }

  void* address() const override { return address_; }

 private:
  void* address_ = nullptr;
};

}  // namespace

Context::Context(std::shared_ptr<adapters::Device> device, const ContextOptions& options)
    : adapters::Context(std::move(device), options),
      handle_(create_native_context(ze_device())),
      plain_pools_(native(), ze_device().native(), /*timestamps=*/false),
      timestamp_pools_(native(), ze_device().native(), /*timestamps=*/true),
      cache_(options.event_cache_limit) {}

ListHandle Context::create_list(std::uint32_t ordinal) const {
  const ze_command_list_desc_t description{.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
                                           .commandQueueGroupOrdinal = ordinal};
  return ZE_CREATE(ListHandle, zeCommandListCreate, native(), ze_device().native(), &description);
}

std::shared_ptr<adapters::Queue> Context::make_queue(const QueueOptions& options) {
  return std::make_shared<Queue>(shared_from_this(), options);
}

std::shared_ptr<Memory> Context::make_memory(MemoryKind kind, std::size_t size,
                                             std::size_t alignment) {
  return std::make_shared<Allocation>(*this, kind, size, alignment);
}

std::shared_ptr<adapters::Program> Context::make_program(const ProgramSource& source) {
  return std::make_shared<Program>(*this, source);
}

std::shared_ptr<adapters::Executable> Context::make_executable(std::shared_ptr<const Graph> graph) {
  return std::make_shared<Executable>(*this, std::move(graph));
}

EventLease::EventLease(Context& context, EventUse use)
    : context_(context), use_(use), event_(context.cache_.take(use)) {
  // The reset happens here, and not on return, because here its failure can be reported.
  if (event_) {
    reset();
    return;
  }
  event_ = (needs_timestamps(use) ? context.timestamp_pools_ : context.plain_pools_).create_event();
}

EventLease::~EventLease() {
  if (event_) succeeds([&] { context_.cache_.put(use_, std::move(event_)); });
}

}  // namespace mockdriver::adapters::level_zero
