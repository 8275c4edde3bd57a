#include "tests/adapters/rig.h"

#include <fstream>
#include <sstream>
#include <stdexcept>

#include "adapters/level_zero/platforms.h"
#include "adapters/opencl/platforms.h"
#include "tests/paths.h"

namespace mockdriver::adapters {
namespace {

std::string contents_of(const std::string& path) {
  const std::ifstream file{path, std::ios::binary};
  if (!file) throw std::runtime_error("cannot read " + path);
  std::ostringstream contents;
  contents << file.rdbuf();
  return contents.str();
}

Range range_over(const MemoryPtr& memory) { return Range::of(memory->size() / sizeof(int)); }

}  // namespace

const std::vector<Configuration>& every_configuration() {
  static const std::vector<Configuration> configurations{
      {"level_zero", Backend::kLevelZero, {}},
      {"level_zero_batched", Backend::kLevelZero, {.immediate_lists = false}},
      {"level_zero_uncached", Backend::kLevelZero, {.event_cache_limit = 0}},
      {"level_zero_batched_uncached",
       Backend::kLevelZero,
       {.immediate_lists = false, .event_cache_limit = 0}},
      {"opencl", Backend::kOpenCl, {}},
      {"opencl_replay", Backend::kOpenCl, {.native_command_buffers = false}},
  };
  return configurations;
}

const Configuration& configuration_named(const std::string& name) {
  for (const Configuration& configuration : every_configuration()) {
    if (configuration.name == name) return configuration;
  }
  throw std::runtime_error("no configuration is named " + name);
}

std::shared_ptr<Device> find_device(Backend backend) {
  std::shared_ptr<Device> first;
  for (const auto& platform :
       backend == Backend::kLevelZero ? level_zero::platforms() : opencl::platforms()) {
    for (auto& device : platform->devices()) {
      if (device->info().type == DeviceType::kGpu) return device;
      if (!first) first = device;
    }
  }
  return first;
}

ProgramSource suite_program(Language language, const std::string& file) {
  const std::string path = language == Language::kSpirv
                               ? MOCKDRIVER_BINARY_DIR "/tests/adapters/" + file + ".spv"
                               : MOCKDRIVER_SOURCE_DIR "/tests/adapters/" + file + ".cl";
  return {.language = language, .code = contents_of(path)};
}

Rig::Rig(const std::shared_ptr<Device>& device, const ContextOptions& options)
    : context_(device->create_context(options)) {}

std::shared_ptr<Queue> Rig::queue(Order order, bool profiling) const {
  return context_->create_queue({order, profiling});
}

MemoryPtr Rig::ints(std::size_t count, MemoryKind kind) const {
  return context_->allocate(kind, count * sizeof(int));
}

std::shared_ptr<Kernel> Rig::kernel(const std::string& name) {
  if (!program_) {
    program_ = context_->build_program(
        suite_program(device().takes_spirv ? Language::kSpirv : Language::kOpenClC));
  }
  auto& kernel = kernels_[name];
  if (!kernel) kernel = program_->create_kernel(name);
  return kernel;
}

Launch Rig::multiply_add(const MemoryPtr& data, int factor, int term) {
  return {kernel("multiply_add"), {data, bytes_of(factor), bytes_of(term)}, range_over(data)};
}

Launch Rig::add(const MemoryPtr& sum, const MemoryPtr& left, const MemoryPtr& right) {
  return {kernel("add"), {sum, left, right}, range_over(sum)};
}

Launch Rig::count(const MemoryPtr& counters, int index) {
  return {kernel("count"), {counters, bytes_of(index)}, Range::of(1)};
}

Fill fill_with(const MemoryPtr& memory, int value) {
  return {memory, bytes_of(value), memory->size()};
}

Copy write_ints(const MemoryPtr& memory, const Ints& values) {
  const auto host = std::make_shared<Ints>(values);
  return {memory, Location{host->data(), host}, values.size() * sizeof(int)};
}

Ints read_ints(Queue& queue, const MemoryPtr& memory, const Events& after) {
  const auto host = std::make_shared<Ints>(memory->size() / sizeof(int));
  queue.enqueue(Copy{Location{host->data(), host}, memory, memory->size()}, after)->wait();
  return *host;
}

}  // namespace mockdriver::adapters
