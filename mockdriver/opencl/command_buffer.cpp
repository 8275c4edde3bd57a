#include "mockdriver/opencl/command_buffer.h"

#include <fmt/core.h>

#include <algorithm>

#include "mockdriver/api/features.h"
#include "mockdriver/core/history.h"
#include "mockdriver/opencl/extensions.h"
#include "mockdriver/opencl/handlers.h"

namespace mockdriver::opencl {
namespace {

bool has_pending_state(const Call& call) {
  return command_buffer_revision(call.profile()) < kRevisionWithoutPendingState;
}

bool is_pending(Call& call, const CommandBuffer& buffer) {
  const core::CommandRef last = buffer.last_execution;
  return last && !call.engine().poll(last);
}

cl_command_buffer_state_khr state_of(Call& call, const CommandBuffer& buffer) {
  if (!buffer.finalized) return CL_COMMAND_BUFFER_STATE_RECORDING_KHR;
  if (!buffer.executable()) return kCommandBufferStateFinalized;
  if (has_pending_state(call) && is_pending(call, buffer)) return kCommandBufferStatePending;
  return CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR;
}

void check_substitute_queue(const Call& call, const CommandBuffer& buffer, const Queue& queue) {
  const bool free_choice = command_buffer_revision(call.profile()) >= kRevisionWithFreeQueueChoice;
  require(&queue.context == &buffer.context, CL_INVALID_CONTEXT,
          "the queue and the command buffer belong to different contexts");
  require(queue.device == buffer.queue.device,
          free_choice ? CL_INVALID_DEVICE : CL_INCOMPATIBLE_COMMAND_QUEUE_KHR,
          "the queue is not on the command buffer's device");
  require(free_choice || queue.flags == buffer.queue.flags, CL_INCOMPATIBLE_COMMAND_QUEUE_KHR,
          "the queue has other properties than the one that the commands were recorded for");
}

/// Submits the recorded commands behind `start`, and returns them all, `start` first.
core::Commands submit_entries(Call& call, const CommandBuffer& buffer,
                              const core::CommandRef& start) {
  core::Queue order(call.engine(), buffer.queue_name(), buffer.queue.in_order());
  core::Commands commands = {start};
  for (const auto& [operation, waits] : buffer.entries) {
    core::Submission submission{
        .work = operation.work, .inputs = {start}, .keeps = operation.keeps};
    for (const cl_sync_point_khr point : waits) submission.inputs.push_back(commands[point]);
    commands.push_back(order.submit(std::move(submission), operation.order));
  }
  return commands;
}

}  // namespace

bool CommandBuffer::executable() const {
  return std::all_of(entries.begin(), entries.end(),
                     [](const Entry& entry) { return static_cast<bool>(entry.operation.work); });
}

cl_command_buffer_khr clCreateCommandBufferKHR(Call& call, cl_uint count,
                                               const cl_command_queue* queues,
                                               const cl_command_buffer_properties_khr* list,
                                               cl_int* /*errcode_ret*/) {
  require(queues && count == 1, CL_INVALID_VALUE, "a command buffer takes exactly one queue");
  Queue& queue = call.get<Queue>(*queues);
  api::use_feature(call, "cl_khr_command_buffer");
  Properties properties(list, {CL_COMMAND_BUFFER_FLAGS_KHR, kCommandBufferDispatchAsserts},
                        CL_INVALID_VALUE);
  const cl_bitfield flags = properties.find(CL_COMMAND_BUFFER_FLAGS_KHR).value_or(0);
  const cl_bitfield asserts = properties.find(kCommandBufferDispatchAsserts).value_or(0);
  require(
      only_bits(flags, CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR) &&
          only_bits(asserts, kAssertNoAdditionalWorkGroups),
      CL_INVALID_VALUE, "a property has unknown bits");
  if (((flags & CL_COMMAND_BUFFER_MUTABLE_KHR) || asserts != 0) &&
      !has_extension(call.profile(), "cl_khr_command_buffer_mutable_dispatch")) {
    api::decline(CL_INVALID_PROPERTY, "the device has no mutable command buffers");
  }
  return call.create<CommandBuffer>(queue, std::move(properties)).handle<cl_command_buffer_khr>();
}

cl_int clRetainCommandBufferKHR(Call& call, cl_command_buffer_khr handle) {
  return retain<CommandBuffer>(call, handle);
}

cl_int clReleaseCommandBufferKHR(Call& call, cl_command_buffer_khr handle) {
  return release<CommandBuffer>(call, handle);
}

cl_int clFinalizeCommandBufferKHR(Call& call, cl_command_buffer_khr handle) {
  CommandBuffer& buffer = call.get<CommandBuffer>(handle);
  if (buffer.finalized) api::invalid(CL_INVALID_OPERATION, buffer.name() + " is already finalized");
  buffer.finalized = true;
  return CL_SUCCESS;
}

cl_int clEnqueueCommandBufferKHR(Call& call, cl_uint count, cl_command_queue* queues,
                                 cl_command_buffer_khr handle, cl_uint wait_count,
                                 const cl_event* wait_list, cl_event* event) {
  const Ref<CommandBuffer> buffer = &call.get<CommandBuffer>(handle);
  require(optional_list(queues, count, CL_INVALID_VALUE, "queues").size() <= 1, CL_INVALID_VALUE,
          "a command buffer takes exactly one queue");
  Queue& queue = queues ? call.get<Queue>(*queues) : buffer->queue;
  check_substitute_queue(call, *buffer, queue);
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  if (!buffer->finalized) api::invalid(CL_INVALID_OPERATION, buffer->name() + " is not finalized");
  require(buffer->executable(), CL_INVALID_OPERATION, "a recorded launch still lacks arguments");

  const core::CommandRef previous =
      buffer->flags & CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR ? nullptr : buffer->last_execution;
  if (previous && has_pending_state(call) && !previous->complete()) {
    api::invalid(CL_INVALID_OPERATION,
                 buffer->name() + " is pending, and was not made for simultaneous use");
  }
  const core::CommandRef start = enqueue.start({0, api::no_work(call, core::CommandKind::kBatch)});
  // Whichever order this run took, nothing guaranteed that the last execution was over.
  if (previous && !previous->observed() &&
      (has_pending_state(call) || !call.engine().history().happens_before(*previous, *start))) {
    call.report(
        api::misuse(ledger::Rule::kStillRunning,
                    buffer->name() + " may still be running, and was not made for simultaneous use",
                    CommandBuffer::kKind.name));
  }
  buffer->last_execution =
      queue.commands().submit({.work = api::no_work(call, core::CommandKind::kBatch),
                               .inputs = submit_entries(call, *buffer, start),
                               .keeps = {buffer, &queue},
                               .flushed = false});
  return enqueue.finish(CL_COMMAND_COMMAND_BUFFER_KHR, start, buffer->last_execution);
}

cl_int clGetCommandBufferInfoKHR(Call& call, cl_command_buffer_khr handle,
                                 cl_command_buffer_info_khr name, size_t size, void* value,
                                 size_t* size_ret) {
  const CommandBuffer& buffer = call.get<CommandBuffer>(handle);
  const Reply reply(size, value, size_ret);
  switch (name) {
    case CL_COMMAND_BUFFER_NUM_QUEUES_KHR:
      return reply.as<cl_uint>(1);
    case CL_COMMAND_BUFFER_QUEUES_KHR:
      return reply.handle(&buffer.queue);
    case CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR:
      return reply.as<cl_uint>(buffer.references());
    case CL_COMMAND_BUFFER_STATE_KHR:
      return reply.as<cl_command_buffer_state_khr>(state_of(call, buffer));
    case CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR:
      return reply.array(buffer.properties.words());
    case kCommandBufferContext:
      return reply.handle(&buffer.context);
    default:
      return Reply::kUnknownQuery;
  }
}

}  // namespace mockdriver::opencl
