#pragma once

#include <memory>

#include "adapters/common/context.h"
#include "adapters/opencl/device.h"

namespace mockdriver::adapters::opencl {

class Context final : public adapters::Context {
 public:
  Context(std::shared_ptr<adapters::Device> device, const ContextOptions& options);

  static Context& of(const ContextChild& child) { return static_cast<Context&>(*child.context()); }

  cl_context native() const { return handle_.get(); }
  const Device& cl_device() const { return static_cast<const Device&>(*device()); }
  // Throws when the device lacks the extension.
  const UsmExtension& usm() const;
  QueueHandle create_native_queue(cl_command_queue_properties properties) const;

 private:
  std::shared_ptr<adapters::Queue> make_queue(const QueueOptions& options) override;
  std::shared_ptr<Memory> make_memory(MemoryKind kind, std::size_t size,
                                      std::size_t alignment) override;
  std::shared_ptr<adapters::Program> make_program(const ProgramSource& source) override;
  std::shared_ptr<adapters::Executable> make_executable(
      std::shared_ptr<const Graph> graph) override;

  ContextHandle handle_;
};

// The location must be in a buffer.
cl_mem buffer_at(const Location& location);

}  // namespace mockdriver::adapters::opencl
