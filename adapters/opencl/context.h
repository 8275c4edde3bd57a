#pragma once

#include <memory>

#include "adapters/common/context.h"
#include "adapters/opencl/device.h"

namespace mockdriver::adapters::opencl {

class Context final : public adapters::Context {
 public:
  Context(std::shared_ptr<adapters::Device> device, const ContextOptions& options,
          const std::optional<Foreign>& foreign);

  static Context& of(const ContextChild& child) { return static_cast<Context&>(*child.context()); }

  cl_context native() const { return handle_.get(); }
  const Device& cl_device() const { return static_cast<const Device&>(*device()); }
  // Throws when the device lacks the extension.
  const UsmExtension& usm() const;
  QueueHandle create_native_queue(cl_command_queue_properties properties) const;

  NativeHandle native_handle() const override { return native_handle_of(native()); }
  std::shared_ptr<adapters::Queue> adopt_queue(const Foreign& queue, bool is_immediate_list,
                                               const QueueOptions& options) override;
  std::shared_ptr<adapters::Event> adopt_event(const Foreign& event) override;
  std::shared_ptr<Memory> adopt_buffer(const Foreign& buffer) override;
  std::shared_ptr<adapters::Image> adopt_image(const Foreign& image,
                                               const ImageShape& shape) override;
  std::shared_ptr<adapters::Program> adopt_program(const Foreign& program) override;
  std::shared_ptr<adapters::Kernel> adopt_kernel(
      const Foreign& kernel, std::shared_ptr<adapters::Program> program) override;

 private:
  std::shared_ptr<adapters::Queue> make_queue(const QueueOptions& options) override;
  std::shared_ptr<Memory> make_memory(MemoryKind kind, std::size_t size,
                                      std::size_t alignment) override;
  std::shared_ptr<Memory> make_sub_buffer(const Location& start, std::size_t size) override;
  std::shared_ptr<adapters::Image> make_image(const ImageShape& shape) override;
  std::shared_ptr<adapters::Sampler> make_sampler(const SamplerOptions& options) override;
  std::shared_ptr<adapters::Program> make_program(const ProgramSource& source) override;
  std::shared_ptr<adapters::Program> make_linked_program(std::span<const ProgramSource> sources,
                                                         const std::string& options) override;
  std::shared_ptr<adapters::Executable> make_executable(
      std::shared_ptr<const Graph> graph) override;

  ContextHandle handle_;
};

// The location must be in a buffer.
cl_mem buffer_at(const Location& location);

}  // namespace mockdriver::adapters::opencl
