#include "adapters/common/context.h"

#include <bit>

namespace mockdriver::adapters {
namespace {

void check_source(const ProgramSource& source, const DeviceInfo& device) {
  require(supports(device, source.language),
          source.language == Language::kSpirv ? "the device does not take SPIR-V"
                                              : "the device does not take OpenCL C",
          ErrorKind::kUnsupported);
  require(!source.code.empty(), "the program is empty");
  require(source.specializations.empty() || source.language == Language::kSpirv,
          "only SPIR-V has specialization constants");
}

}  // namespace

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
  if (language == Language::kBinary) return true;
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

std::shared_ptr<Memory> Context::create_sub_buffer(const std::shared_ptr<Memory>& buffer,
                                                   std::size_t offset, std::size_t size) {
  require(buffer && buffer->context().get() == this && buffer->kind() == MemoryKind::kBuffer,
          "a sub-buffer needs a buffer of the same context");
  require(size > 0 && offset <= buffer->size() && size <= buffer->size() - offset,
          "the sub-buffer is empty, or does not fit its buffer");
  require(offset % device_->info().sub_buffer_alignment == 0, "the sub-buffer is misaligned");
  return make_sub_buffer({buffer, offset}, size);
}

std::shared_ptr<Image> Context::create_image(const ImageShape& shape) {
  const ImageLimits& limits = device_->info().images;
  require(limits.extent_2d > 0, "the device has no images", ErrorKind::kUnsupported);
  require(shape.dimensions >= 1 && shape.dimensions <= 3, "an image has 1 to 3 dimensions");
  const std::size_t most = shape.dimensions == 3 ? limits.extent_3d : limits.extent_2d;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    require(shape.extent[axis] >= 1 && shape.extent[axis] <= (axis < shape.dimensions ? most : 1),
            "the image is empty, or larger than the device allows");
  }
  const auto [channels, type, bytes] = shape.format;
  const bool is_normalized =
      type == ChannelType::kUnsignedNormalized || type == ChannelType::kSignedNormalized;
  require(
      bytes == 2 || (bytes == 1 && type != ChannelType::kFloat) || (bytes == 4 && !is_normalized),
      "there is no such format of pixels");
  return make_image(shape);
}

std::shared_ptr<Sampler> Context::create_sampler(const SamplerOptions& options) {
  require(device_->info().images.extent_2d > 0, "the device has no images",
          ErrorKind::kUnsupported);
  return make_sampler(options);
}

std::shared_ptr<Program> Context::build_program(const ProgramSource& source) {
  check_source(source, device_->info());
  return make_program(source);
}

std::shared_ptr<Program> Context::link_program(std::span<const ProgramSource> sources,
                                               const std::string& options) {
  require(!sources.empty(), "there is nothing to link");
  for (const ProgramSource& source : sources) {
    check_source(source, device_->info());
    require(source.language != Language::kBinary, "a binary cannot be linked",
            ErrorKind::kUnsupported);
  }
  return make_linked_program(sources, options);
}

std::shared_ptr<CommandBuffer> Context::create_command_buffer(Order order) {
  return std::make_shared<CommandBuffer>(shared_from_this(), order);
}

}  // namespace mockdriver::adapters
