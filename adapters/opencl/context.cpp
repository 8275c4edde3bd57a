#include "adapters/opencl/context.h"

#include "adapters/opencl/executable.h"
#include "adapters/opencl/image.h"
#include "adapters/opencl/program.h"
#include "adapters/opencl/queue.h"

namespace mockdriver::adapters::opencl {
namespace {

ContextHandle create_native_context(cl_device_id device) {
  return ContextHandle{CL_CREATE(clCreateContext, nullptr, 1U, &device, nullptr, nullptr)};
}

class Buffer final : public Memory {
 public:
  Buffer(Context& context, std::size_t size, BufferHandle handle,
         std::shared_ptr<Memory> whole = {})
      : Memory(context.shared_from_this(), MemoryKind::kBuffer, size),
        whole_(std::move(whole)),
        handle_(std::move(handle)) {}

  cl_mem native() const { return handle_.get(); }
  void* address() const override { return nullptr; }
  NativeHandle native_handle() const override { return native_handle_of(native()); }

 private:
  std::shared_ptr<Memory> whole_;  // Of a sub-buffer.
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

Context::Context(std::shared_ptr<adapters::Device> device, const ContextOptions& options,
                 const std::optional<Foreign>& foreign)
    : adapters::Context(std::move(device), options),
      handle_(foreign ? foreign->adopt<ContextHandle>()
                      : create_native_context(cl_device().native())) {}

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
  if (kind == MemoryKind::kBuffer) {
    BufferHandle buffer{
        CL_CREATE(clCreateBuffer, native(), cl_mem_flags{CL_MEM_READ_WRITE}, size, nullptr)};
    return std::make_shared<Buffer>(*this, size, std::move(buffer));
  }
  require(alignment <= CL_UINT_MAX, "the alignment is too large");
  return std::make_shared<UsmAllocation>(*this, kind, size, static_cast<cl_uint>(alignment));
}

std::shared_ptr<adapters::Program> Context::make_program(const ProgramSource& source) {
  return std::make_shared<Program>(*this, build_native_program(*this, source));
}

std::shared_ptr<adapters::Program> Context::make_linked_program(
    std::span<const ProgramSource> sources, const std::string& options) {
  return std::make_shared<Program>(*this, link_native_program(*this, sources, options));
}

std::shared_ptr<Memory> Context::make_sub_buffer(const Location& start, std::size_t size) {
  const cl_buffer_region region{start.offset(), size};
  BufferHandle part{CL_CREATE(clCreateSubBuffer, buffer_at(start), cl_mem_flags{0},
                              cl_buffer_create_type{CL_BUFFER_CREATE_TYPE_REGION}, &region)};
  return std::make_shared<Buffer>(*this, size, std::move(part), start.memory());
}

std::shared_ptr<adapters::Image> Context::make_image(const ImageShape& shape) {
  return std::make_shared<Image>(*this, shape, create_native_image(*this, shape));
}

std::shared_ptr<adapters::Sampler> Context::make_sampler(const SamplerOptions& options) {
  return std::make_shared<Sampler>(*this, options);
}

std::shared_ptr<adapters::Queue> Context::adopt_queue(const Foreign& queue, bool,
                                                      const QueueOptions&) {
  const auto properties = CL_QUERY(cl_command_queue_properties, clGetCommandQueueInfo,
                                   queue.as<cl_command_queue>(), CL_QUEUE_PROPERTIES);
  const QueueOptions options{.order = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
                                          ? Order::kOutOfOrder
                                          : Order::kInOrder,
                             .profiling = (properties & CL_QUEUE_PROFILING_ENABLE) != 0};
  return std::make_shared<Queue>(*this, options, queue.adopt<QueueHandle>());
}

std::shared_ptr<adapters::Event> Context::adopt_event(const Foreign& event) {
  return std::make_shared<Event>(shared_from_this(), event.adopt<EventHandle>());
}

std::shared_ptr<Memory> Context::adopt_buffer(const Foreign& buffer) {
  const auto size = CL_QUERY(std::size_t, clGetMemObjectInfo, buffer.as<cl_mem>(), CL_MEM_SIZE);
  return std::make_shared<Buffer>(*this, size, buffer.adopt<BufferHandle>());
}

std::shared_ptr<adapters::Image> Context::adopt_image(const Foreign& image,
                                                      const ImageShape& shape) {
  return std::make_shared<Image>(*this, shape, image.adopt<ImageHandle>());
}

std::shared_ptr<adapters::Program> Context::adopt_program(const Foreign& program) {
  build_unless_built(*this, program.as<cl_program>());
  return std::make_shared<Program>(*this, program.adopt<ProgramHandle>());
}

std::shared_ptr<adapters::Kernel> Context::adopt_kernel(
    const Foreign& kernel, std::shared_ptr<adapters::Program> program) {
  if (!program) {
    cl_program own =
        CL_QUERY(cl_program, clGetKernelInfo, kernel.as<cl_kernel>(), CL_KERNEL_PROGRAM);
    CL_CALL(clRetainProgram, own);
    program = std::make_shared<Program>(*this, ProgramHandle{own});
  }
  require(program->context().get() == this, "the program belongs to another context");
  return std::make_shared<Kernel>(program, kernel.adopt<KernelHandle>());
}

std::shared_ptr<adapters::Executable> Context::make_executable(std::shared_ptr<const Graph> graph) {
  return std::make_shared<Executable>(*this, std::move(graph));
}

cl_mem buffer_at(const Location& location) {
  return static_cast<const Buffer&>(*location.memory()).native();
}

}  // namespace mockdriver::adapters::opencl
