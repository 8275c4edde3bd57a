#pragma once

#include <memory>
#include <vector>

#include "adapters/opencl/context.h"

namespace mockdriver::adapters::opencl {

// A command buffer of the driver's, where the device has them and they can hold every node.
// Otherwise the queue replays the graph.
class Executable final : public adapters::Executable {
 public:
  Executable(Context& context, std::shared_ptr<const Graph> graph);

  bool is_native() const { return buffer_ != nullptr; }
  // Starts the native buffer once `after`, which must have been flushed, has completed.
  EventHandle start(cl_event after);
  void flush();
  void finish();

 private:
  using NativeBuffer = std::remove_pointer_t<cl_command_buffer_khr>;

  void record();
  Command as_recorded(Command command);

  const CommandBufferExtension* extension_ = nullptr;
  std::vector<std::shared_ptr<adapters::Kernel>> own_kernels_;
  // Revisions disagree on which other queues may run a buffer, so it runs on one of its own.
  QueueHandle queue_;
  std::unique_ptr<NativeBuffer, cl_int (*)(cl_command_buffer_khr)> buffer_{nullptr, nullptr};
};

}  // namespace mockdriver::adapters::opencl
