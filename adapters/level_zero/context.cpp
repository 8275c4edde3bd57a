#include "adapters/level_zero/context.h"

#include "adapters/level_zero/executable.h"
#include "adapters/level_zero/image.h"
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
  Allocation(Context& context, const Foreign& foreign, std::size_t size)
      : Memory(context.shared_from_this(), MemoryKind::kBuffer, size),
        address_(foreign.as<void*>()),
        owned_(foreign.handed_over) {}
  ~Allocation() override {
    if (owned_) zeMemFree(Context::of(*this).native(), address_);
  }

  void* address() const override { return address_; }

 private:
  void* address_ = nullptr;
  bool owned_ = true;
};

}  // namespace

Context::Context(std::shared_ptr<adapters::Device> device, const ContextOptions& options,
                 const std::optional<Foreign>& foreign)
    : adapters::Context(std::move(device), options),
      handle_(foreign ? foreign->adopt<ContextHandle>() : create_native_context(ze_device())),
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
  return std::make_shared<Program>(*this, build_module(*this, {&source, 1}, {}));
}

std::shared_ptr<adapters::Program> Context::make_linked_program(
    std::span<const ProgramSource> sources, const std::string& options) {
  return std::make_shared<Program>(*this, build_module(*this, sources, options));
}

std::shared_ptr<Memory> Context::make_sub_buffer(const Location& start, std::size_t size) {
  return std::make_shared<MemoryView>(start.memory(), MemoryKind::kBuffer, start.address(), size);
}

std::shared_ptr<adapters::Image> Context::make_image(const ImageShape& shape) {
  return std::make_shared<Image>(*this, shape, create_native_image(*this, shape));
}

std::shared_ptr<adapters::Sampler> Context::make_sampler(const SamplerOptions& options) {
  return std::make_shared<Sampler>(*this, options);
}

std::shared_ptr<adapters::Queue> Context::adopt_queue(const Foreign& queue, bool is_immediate_list,
                                                      const QueueOptions& options) {
  std::shared_ptr<Stream> stream;
  if (is_immediate_list) {
    stream = std::make_shared<ImmediateStream>(*this, queue.adopt<ListHandle>());
  } else {
    stream = std::make_shared<BatchedStream>(*this, ze_device().engines().compute,
                                             queue.adopt<QueueHandle>());
  }
  return std::make_shared<Queue>(shared_from_this(), options, std::move(stream));
}

std::shared_ptr<adapters::Event> Context::adopt_event(const Foreign& event) {
  return std::make_shared<Event>(*this, event.adopt<EventHandle>());
}

std::shared_ptr<Memory> Context::adopt_buffer(const Foreign& buffer) {
  void* base = nullptr;
  std::size_t size = 0;
  ZE_CALL(zeMemGetAddressRange, native(), buffer.as<void*>(), &base, &size);
  require(base == buffer.as<void*>(), "a buffer must begin where its allocation does");
  return std::make_shared<Allocation>(*this, buffer, size);
}

std::shared_ptr<adapters::Image> Context::adopt_image(const Foreign& image,
                                                      const ImageShape& shape) {
  return std::make_shared<Image>(*this, shape, image.adopt<ImageHandle>());
}

std::shared_ptr<adapters::Program> Context::adopt_program(const Foreign& program) {
  return std::make_shared<Program>(*this, program.adopt<ModuleHandle>());
}

std::shared_ptr<adapters::Kernel> Context::adopt_kernel(
    const Foreign& kernel, std::shared_ptr<adapters::Program> program) {
  require(program && program->context().get() == this, "a kernel needs a program of this context");
  return std::make_shared<Kernel>(program, kernel.adopt<KernelHandle>());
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
