#pragma once

#include <span>

#include "adapters/opencl/context.h"

namespace mockdriver::adapters::opencl {

// What every enqueue call ends with.
struct Links {
  std::span<const cl_event> waits;
  cl_event* event = nullptr;

  cl_uint wait_count() const { return static_cast<cl_uint>(waits.size()); }
  const cl_event* wait_array() const { return waits.empty() ? nullptr : waits.data(); }
};

// Enqueues any command with one driver call that does not block.
void enqueue_command(const Context& context, cl_command_queue queue, const Command& command,
                     const Links& links);

}  // namespace mockdriver::adapters::opencl
