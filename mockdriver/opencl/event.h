#pragma once

#include "mockdriver/opencl/queue.h"

namespace mockdriver::opencl {

class Event : public api::Object {
 public:
  static constexpr api::Kind kKind{.name = "cl_event",
                                   .label = "event",
                                   .null_error = CL_INVALID_EVENT,
                                   .bad_error = CL_INVALID_EVENT,
                                   .reference_counted = true};

  Event(Queue& owner, cl_command_type command_type, core::CommandRef begins, core::CommandRef ends)
      : Object(kKind, &owner),
        context(owner.context),
        queue(&owner),
        type(command_type),
        profiled((owner.flags & CL_QUEUE_PROFILING_ENABLE) != 0),
        first(std::move(begins)),
        command(std::move(ends)) {}

  /// A user event. Its command is set once it has its name.
  explicit Event(Context& owner) : Object(kKind, &owner), context(owner) {}

  [[nodiscard]] std::optional<api::Progress> progress() const override {
    return api::Progress{command->complete(), command};
  }

  Context& context;
  Queue* const queue = nullptr;
  const cl_command_type type = CL_COMMAND_USER;
  const bool profiled = false;
  /// Where its time starts: `command` itself, but for a command buffer.
  const core::CommandRef first;
  core::CommandRef command;
};

/// The negative execution status of a command that failed.
cl_int failure_status(core::Failure failure);

/// Answers the error of a wait that a deadlock or the loss of the device ended.
void check_wait(Call& call, core::WaitResult result);

}  // namespace mockdriver::opencl
