#pragma once

#include <cstddef>
#include <memory>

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
  std::shared_ptr<Program> build_program(const ProgramSource& source);
  std::shared_ptr<CommandBuffer> create_command_buffer(Order order = Order::kOutOfOrder);

 protected:
  Context(std::shared_ptr<Device> device, const ContextOptions& options)
      : device_(std::move(device)), options_(options) {}

 private:
  friend class CommandBuffer;

  // The arguments of these have been checked.
  virtual std::shared_ptr<Queue> make_queue(const QueueOptions& options) = 0;
  virtual std::shared_ptr<Memory> make_memory(MemoryKind kind, std::size_t size,
                                              std::size_t alignment) = 0;
  virtual std::shared_ptr<Program> make_program(const ProgramSource& source) = 0;
  virtual std::shared_ptr<Executable> make_executable(std::shared_ptr<const Graph> graph) = 0;

  std::shared_ptr<Device> device_;
  ContextOptions options_;
};

bool supports(const DeviceInfo& device, MemoryKind kind);
bool supports(const DeviceInfo& device, Language language);

}  // namespace mockdriver::adapters
