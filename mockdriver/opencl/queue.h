#pragma once

#include <optional>

#include "mockdriver/core/queue.h"
#include "mockdriver/opencl/context.h"

namespace mockdriver::opencl {

class Queue : public api::Object {
 public:
  static constexpr api::Kind kKind{.name = "cl_command_queue",
                                   .label = "command_queue",
                                   .null_error = CL_INVALID_COMMAND_QUEUE,
                                   .bad_error = CL_INVALID_COMMAND_QUEUE,
                                   .reference_counted = true};

  Queue(Context& owner, Device& target, cl_command_queue_properties bits, Properties given)
      : Object(kKind, &owner),
        context(owner),
        device(&target),
        flags(bits),
        properties(std::move(given)),
        listed_(owner.queues.insert(owner.queues.end(), this)) {}
  ~Queue() override { context.queues.erase(listed_); }

  /// Call once it has its name.
  void open(core::Engine& engine) { commands_.emplace(engine, queue_name(), in_order()); }

  core::Queue& commands() { return *commands_; }
  [[nodiscard]] bool in_order() const { return !(flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE); }

  Context& context;
  const Ref<Device> device;
  cl_command_queue_properties flags;
  const Properties properties;

 private:
  std::list<Queue*>::iterator listed_;
  std::optional<core::Queue> commands_;
};

}  // namespace mockdriver::opencl
