#pragma once

#include <vector>

#include "mockdriver/opencl/event.h"

namespace mockdriver::opencl {

/// A validated command, ready to be enqueued or recorded in a command buffer.
struct Operation {
  cl_command_type type = 0;
  Ref<core::Work> work;
  core::Objects keeps;  ///< The memory objects and kernel that it uses.
  core::Order order = core::kUnordered;
};

Operation barrier(Call& call, bool has_wait_list);

/// What all clEnqueue... calls share: the queue, the wait list and the event.
class Enqueue {
 public:
  Enqueue(Call& call, Queue& target, cl_uint wait_count, const cl_event* wait_list,
          cl_event* event);
  Enqueue(Call& call, cl_command_queue handle, cl_uint wait_count, const cl_event* wait_list,
          cl_event* event)
      : Enqueue(call, call.get<Queue>(handle), wait_count, wait_list, event) {}

  /// Returns CL_SUCCESS. A blocking command that fails throws its error, and gives no event.
  cl_int submit(Operation operation, cl_bool blocking = CL_FALSE);

  // The steps of submit(), for calls that need more.

  /// Submits a command that waits for the wait list.
  core::CommandRef start(Operation operation);
  /// Gives the program its event, if it asked for one.
  cl_int finish(cl_command_type type, const core::CommandRef& first, const core::CommandRef& last);

  const Ref<Queue> queue;
  Context& context;

 private:
  Call& call_;
  core::Commands inputs_;
  cl_event* event_;
};

}  // namespace mockdriver::opencl
