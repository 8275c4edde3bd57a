#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "adapters/common/command_buffer.h"
#include "adapters/common/device.h"

namespace mockdriver::adapters {

// Makes the objects of one device. Every object of the adapters may be used from several threads.
class Context : public Object, public std::enable_shared_from_this<Context> {
 public:
  const std::shared_ptr<Device>& device() const { return device_; }
  const ContextOptions& options() const { return options_; }

  std::shared_ptr<Queue> create_queue(const QueueOptions& options = {});
  // An alignment of 0 leaves the choice to the driver.
  std::shared_ptr<Memory> allocate(MemoryKind kind, std::size_t size, std::size_t alignment = 0);
  // Shares the bytes of part of a buffer, which must not be a sub-buffer itself.
  std::shared_ptr<Memory> create_sub_buffer(const std::shared_ptr<Memory>& buffer,
                                            std::size_t offset, std::size_t size);
  std::shared_ptr<Image> create_image(const ImageShape& shape);
  std::shared_ptr<Sampler> create_sampler(const SamplerOptions& options);
  std::shared_ptr<Program> build_program(const ProgramSource& source);
  // Compiles each source with its own options, and links them.
  std::shared_ptr<Program> link_program(std::span<const ProgramSource> sources,
                                        const std::string& options = {});
  std::shared_ptr<CommandBuffer> create_command_buffer(Order order = Order::kOutOfOrder);

  // What is adopted must belong to this context's native one.
  virtual NativeHandle native_handle() const = 0;
  // An OpenCL queue tells its own options.
  virtual std::shared_ptr<Queue> adopt_queue(const Foreign& queue, bool is_immediate_list,
                                             const QueueOptions& options) = 0;
  virtual std::shared_ptr<Event> adopt_event(const Foreign& event) = 0;
  virtual std::shared_ptr<Memory> adopt_buffer(const Foreign& buffer) = 0;
  virtual std::shared_ptr<Image> adopt_image(const Foreign& image, const ImageShape& shape) = 0;
  // Builds an OpenCL program that has not been built.
  virtual std::shared_ptr<Program> adopt_program(const Foreign& program) = 0;
  // An OpenCL kernel tells its own program, so that may be null.
  virtual std::shared_ptr<Kernel> adopt_kernel(const Foreign& kernel,
                                               std::shared_ptr<Program> program) = 0;

 protected:
  Context(std::shared_ptr<Device> device, const ContextOptions& options)
      : device_(std::move(device)), options_(options) {}

 private:
  friend class CommandBuffer;

  // The arguments of these have been checked.
  virtual std::shared_ptr<Queue> make_queue(const QueueOptions& options) = 0;
  virtual std::shared_ptr<Memory> make_memory(MemoryKind kind, std::size_t size,
                                              std::size_t alignment) = 0;
  virtual std::shared_ptr<Memory> make_sub_buffer(const Location& start, std::size_t size) = 0;
  virtual std::shared_ptr<Image> make_image(const ImageShape& shape) = 0;
  virtual std::shared_ptr<Sampler> make_sampler(const SamplerOptions& options) = 0;
  virtual std::shared_ptr<Program> make_program(const ProgramSource& source) = 0;
  virtual std::shared_ptr<Program> make_linked_program(std::span<const ProgramSource> sources,
                                                       const std::string& options) = 0;
  virtual std::shared_ptr<Executable> make_executable(std::shared_ptr<const Graph> graph) = 0;

  std::shared_ptr<Device> device_;
  ContextOptions options_;
};

bool supports(const DeviceInfo& device, MemoryKind kind);
bool supports(const DeviceInfo& device, Language language);

}  // namespace mockdriver::adapters
