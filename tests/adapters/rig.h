#pragma once

#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "adapters/common/context.h"

// What the adapter suite and the workload share. It needs neither GoogleTest nor the mock.
namespace mockdriver::adapters {

// A back end and its options.
struct Configuration {
  std::string name;
  Backend backend = Backend::kLevelZero;
  ContextOptions options;
};

const std::vector<Configuration>& every_configuration();
const Configuration& configuration_named(const std::string& name);

// The first GPU, else the first device, else null.
std::shared_ptr<Device> find_device(Backend backend);

using MemoryPtr = std::shared_ptr<Memory>;
using Ints = std::vector<int>;

// A context with the suite's kernels, and shorthands for commands on arrays of int.
class Rig {
 public:
  Rig(const std::shared_ptr<Device>& device, const ContextOptions& options);

  const std::shared_ptr<Context>& context() const { return context_; }
  const DeviceInfo& device() const { return context_->device()->info(); }
  std::shared_ptr<Queue> queue(Order order = Order::kInOrder, bool profiling = false) const;
  MemoryPtr ints(std::size_t count, MemoryKind kind = MemoryKind::kBuffer) const;

  std::shared_ptr<Kernel> kernel(const std::string& name);
  Launch multiply_add(const MemoryPtr& data, int factor, int term);
  Launch add(const MemoryPtr& sum, const MemoryPtr& left, const MemoryPtr& right);
  Launch count(const MemoryPtr& counters, int index);

 private:
  std::shared_ptr<Context> context_;
  std::shared_ptr<Program> program_;
  std::map<std::string, std::shared_ptr<Kernel>> kernels_;
};

ProgramSource suite_program(Language language, const std::string& file = "kernels");

Fill fill_with(const MemoryPtr& memory, int value);
// The commands own their side on the host, so that a failing test cannot free it under them.
Copy write_ints(const MemoryPtr& memory, const Ints& values);
Ints read_ints(Queue& queue, const MemoryPtr& memory, const Events& after = {});

}  // namespace mockdriver::adapters
