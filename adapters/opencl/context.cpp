#include "adapters/opencl/context.h"

#include "adapters/opencl/executable.h"
#include "adapters/opencl/program.h"
#include "adapters/opencl/queue.h"

namespace mockdriver::adapters::opencl {
namespace {

ContextHandle create_native_context(cl_device_id device) {
  return ContextHandle{CL_CREATE(clCreateContext, nullptr, 1U, &device, nullptr, nullptr)};
}

class Buffer final : public Memory {
 public:
  Buffer(Context& context, std::size_t size)
      : Memory(context.shared_from_this(), MemoryKind::kBuffer, size),
        handle_(CL_CREATE(clCreateBuffer, context.native(), cl_mem_flags{CL_MEM_READ_WRITE}, size,
                          nullptr)) {}

  cl_mem native() const { return handle_.get(); }
  void* address() const override { return nullptr; }

 private:
  BufferHandle handle_;
};

void* allocate_usm(const Context& context, MemoryKind kind, std::size_t size, cl_uint alignment) {
  const UsmExtension& usm = context.usm();
  cl_device_id device = context.cl_device().native();
  if (kind == MemoryKind::kHost) {
    return CL_CREATE(usm.clHostMemAllocINTEL, context.native(), nullptr, size, alignment);
  }
  if (kind == MemoryKind::kShared) {
    return CL_CREATE(usm.clSharedMemAllocINTEL, context.native(), device, nullptr, size, alignment);
  }
  return CL_CREATE(usm.clDeviceMemAllocINTEL, context.native(), device, nullptr, size, alignment);
}

class UsmAllocation final : public Memory {
 public:
  UsmAllocation(Context& context, MemoryKind kind, std::size_t size, cl_uint alignment)
      : Memory(context.shared_from_this(), kind, size),
        address_(allocate_usm(context, kind, size, alignment)) {}
  ~UsmAllocation() override {
    const Context& context = Context::of(*this);
    context.usm().clMemFreeINTEL(context.native(), address_);
  }

  void* address() const override { return address_; }

 private:
  void* address_;
};

}  // namespace

Context::Context(std::shared_ptr<adapters::Device> device, const ContextOptions& options)
    : adapters::Context(std::move(device), options),
      handle_(create_native_context(cl_device().native())) {}

const UsmExtension& Context::usm() const {
  const auto& extension = cl_device().extensions().usm;
  require(extension.has_value(), "the device has no unified shared memory: use a buffer",
          ErrorKind::kUnsupported);
  return *extension;
}

QueueHandle Context::create_native_queue(cl_command_queue_properties properties) const {
  // Deprecated, but the one form that every version of OpenCL has.
  return QueueHandle{CL_CREATE(clCreateCommandQueue, native(), cl_device().native(), properties)};
}

std::shared_ptr<adapters::Queue> Context::make_queue(const QueueOptions& options) {
  return std::make_shared<Queue>(*this, options);
}

std::shared_ptr<Memory> Context::make_memory(MemoryKind kind, std::size_t size,
                                             std::size_t alignment) {
  if (kind == MemoryKind::kBuffer) return std::make_shared<Buffer>(*this, size);
  require(alignment <= CL_UINT_MAX, "the alignment is too large");
  return std::make_shared<UsmAllocation>(*this, kind, size, static_cast<cl_uint>(alignment));
}

std::shared_ptr<adapters::Program> Context::make_program(const ProgramSource& source) {
  return std::make_shared<Program>(*this, source);
}

std::shared_ptr<adapters::Executable> Context::make_executable(std::shared_ptr<const Graph> graph) {
  return std::make_shared<Executable>(*this, std::move(graph));
}

cl_mem buffer_at(const Location& location) {
  return static_cast<const Buffer&>(*location.memory()).native();
}

}  // namespace mockdriver::adapters::opencl
