#include "adapters/common/context.h"

#include <bit>

namespace mockdriver::adapters {

bool supports(const DeviceInfo& device, MemoryKind kind) {
  switch (kind) {
    case MemoryKind::kBuffer:
      return true;
    case MemoryKind::kHost:
      return device.has_host_memory;
    case MemoryKind::kDevice:
      return device.has_device_memory;
    case MemoryKind::kShared:
      return device.has_shared_memory;
  }
  return false;
}

bool supports(const DeviceInfo& device, Language language) {
  return language == Language::kSpirv ? device.takes_spirv : device.takes_opencl_c;
}

std::shared_ptr<Queue> Context::create_queue(const QueueOptions& options) {
  return make_queue(options);
}

std::shared_ptr<Memory> Context::allocate(MemoryKind kind, std::size_t size,
                                          std::size_t alignment) {
  require(supports(device_->info(), kind), "the device lacks this kind of memory",
          ErrorKind::kUnsupported);
  require(size > 0, "an allocation cannot be empty");
  require(size <= device_->info().max_allocation_bytes,
          "the allocation is larger than the device allows", ErrorKind::kOutOfDeviceMemory);
  require(alignment == 0 || std::has_single_bit(alignment), "an alignment is 0 or a power of two");
  return make_memory(kind, size, alignment);
}

std::shared_ptr<Program> Context::build_program(const ProgramSource& source) {
  require(supports(device_->info(), source.language),
          source.language == Language::kSpirv ? "the device does not take SPIR-V"
                                              : "the device does not take OpenCL C",
          ErrorKind::kUnsupported);
  require(!source.code.empty(), "the program is empty");
  return make_program(source);
}

std::shared_ptr<CommandBuffer> Context::create_command_buffer(Order order) {
  return std::make_shared<CommandBuffer>(shared_from_this(), order);
}

}  // namespace mockdriver::adapters
