#include "mockdriver/opencl/queue.h"

#include <bit>

#include "mockdriver/api/work.h"
#include "mockdriver/opencl/enqueue.h"
#include "mockdriver/opencl/extensions.h"
#include "mockdriver/opencl/handlers.h"
#include "mockdriver/opencl/ordering.h"

namespace mockdriver::opencl {
namespace {

void check_queue_flags(cl_command_queue_properties flags) {
  require(only_bits(flags, kHostQueueProperties | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT),
          CL_INVALID_VALUE, "the queue's properties have unknown bits");
  if (flags & CL_QUEUE_ON_DEVICE) {
    require((flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0, CL_INVALID_VALUE,
            "a queue on the device must be out of order");
    api::unsupported(CL_INVALID_QUEUE_PROPERTIES, "a queue on the device");
  }
  require(!(flags & CL_QUEUE_ON_DEVICE_DEFAULT), CL_INVALID_VALUE,
          "CL_QUEUE_ON_DEVICE_DEFAULT is given without CL_QUEUE_ON_DEVICE");
}

/// Priority and throttle are each high, medium or low, and promise nothing.
void check_queue_hint(Call& call, std::optional<cl_properties> hint, const char* extension) {
  if (!hint) return;
  if (!has_extension(call.profile(), extension)) api::answer(CL_INVALID_QUEUE_PROPERTIES);
  require(std::has_single_bit(*hint) && *hint <= CL_QUEUE_PRIORITY_LOW_KHR, CL_INVALID_VALUE,
          "a hint is not high, medium or low");
}

cl_command_queue make_queue(Call& call, Context& context, Device& device,
                            cl_command_queue_properties flags, Properties properties) {
  Queue& queue = call.create<Queue>(context, device, flags, std::move(properties));
  queue.open(call.engine());
  return queue.handle<cl_command_queue>();
}

}  // namespace

cl_command_queue clCreateCommandQueue(Call& call, cl_context context_handle, cl_device_id handle,
                                      cl_command_queue_properties flags, cl_int* /*errcode_ret*/) {
  Context& context = call.get<Context>(context_handle);
  Device& device = context.device(call, handle);
  check_queue_flags(flags);
  return make_queue(call, context, device, flags, {});
}

cl_command_queue clCreateCommandQueueWithProperties(Call& call, cl_context context_handle,
                                                    cl_device_id handle,
                                                    const cl_queue_properties* list,
                                                    cl_int* /*errcode_ret*/) {
  Context& context = call.get<Context>(context_handle);
  Device& device = context.device(call, handle);
  Properties properties(
      list, {CL_QUEUE_PROPERTIES, CL_QUEUE_SIZE, CL_QUEUE_PRIORITY_KHR, CL_QUEUE_THROTTLE_KHR},
      CL_INVALID_VALUE);
  const cl_command_queue_properties flags = properties.find(CL_QUEUE_PROPERTIES).value_or(0);
  check_queue_flags(flags);
  require(!properties.find(CL_QUEUE_SIZE), CL_INVALID_VALUE,
          "only a queue on the device has a size");
  check_queue_hint(call, properties.find(CL_QUEUE_PRIORITY_KHR), "cl_khr_priority_hints");
  check_queue_hint(call, properties.find(CL_QUEUE_THROTTLE_KHR), "cl_khr_throttle_hints");
  return make_queue(call, context, device, flags, std::move(properties));
}

cl_command_queue clCreateCommandQueueWithPropertiesKHR(Call& call, cl_context context,
                                                       cl_device_id device,
                                                       const cl_queue_properties* list,
                                                       cl_int* errcode_ret) {
  return clCreateCommandQueueWithProperties(call, context, device, list, errcode_ret);
}

cl_int clRetainCommandQueue(Call& call, cl_command_queue handle) {
  return retain<Queue>(call, handle);
}

cl_int clReleaseCommandQueue(Call& call, cl_command_queue handle) {
  Queue& queue = call.get<Queue>(handle);
  queue.commands().flush();
  call.release(queue);
  return CL_SUCCESS;
}

cl_int clGetCommandQueueInfo(Call& call, cl_command_queue handle, cl_command_queue_info name,
                             size_t size, void* value, size_t* size_ret) {
  const Queue& queue = call.get<Queue>(handle);
  const Reply reply(size, value, size_ret);
  switch (name) {
    case CL_QUEUE_CONTEXT:
      return reply.handle(&queue.context);
    case CL_QUEUE_DEVICE:
      return reply.handle(queue.device.get());
    case CL_QUEUE_REFERENCE_COUNT:
      return reply.as<cl_uint>(queue.references());
    case CL_QUEUE_PROPERTIES:
      return reply.as<cl_command_queue_properties>(queue.flags);
    case CL_QUEUE_PROPERTIES_ARRAY:
      return reply.array(queue.properties.words());
    case CL_QUEUE_DEVICE_DEFAULT:
      return reply.handle(nullptr);
    case CL_QUEUE_SIZE:  // Only a queue on the device has one.
      return CL_INVALID_COMMAND_QUEUE;
    default:
      return Reply::kUnknownQuery;
  }
}

cl_int clSetCommandQueueProperty(Call& call, cl_command_queue handle,
                                 cl_command_queue_properties flags, cl_bool enable,
                                 cl_command_queue_properties* old_flags) {
  const Ref<Queue> queue = &call.get<Queue>(handle);
  require(only_bits(flags, kHostQueueProperties), CL_INVALID_VALUE, "properties has unknown bits");
  const cl_command_queue_properties changed = enable ? queue->flags | flags : queue->flags & ~flags;
  // A change of order waits for all that was enqueued under the old one.
  if ((changed ^ queue->flags) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) clFinish(call, handle);
  if (old_flags) *old_flags = queue->flags;
  queue->flags = changed;
  queue->commands().set_in_order(queue->in_order());
  return CL_SUCCESS;
}

cl_int clFlush(Call& call, cl_command_queue handle) {
  call.get<Queue>(handle).commands().flush();
  return CL_SUCCESS;
}

cl_int clFinish(Call& call, cl_command_queue handle) {
  const Ref<Queue> queue = &call.get<Queue>(handle);
  check_wait(call, queue->commands().finish());
  return CL_SUCCESS;
}

cl_int clEnqueueMarkerWithWaitList(Call& call, cl_command_queue queue, cl_uint wait_count,
                                   const cl_event* wait_list, cl_event* event) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  return enqueue.submit({.type = CL_COMMAND_MARKER,
                         .work = api::no_work(call, core::CommandKind::kMarker),
                         .order = order_in_queue(core::CommandKind::kMarker, wait_count != 0)});
}

cl_int clEnqueueBarrierWithWaitList(Call& call, cl_command_queue queue, cl_uint wait_count,
                                    const cl_event* wait_list, cl_event* event) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  return enqueue.submit(barrier(call, wait_count != 0));
}

cl_int clEnqueueMarker(Call& call, cl_command_queue queue, cl_event* event) {
  call.get<Queue>(queue);
  require(event != nullptr, CL_INVALID_VALUE, "event is null");
  return clEnqueueMarkerWithWaitList(call, queue, 0, nullptr, event);
}

cl_int clEnqueueBarrier(Call& call, cl_command_queue queue) {
  return clEnqueueBarrierWithWaitList(call, queue, 0, nullptr, nullptr);
}

cl_int clEnqueueWaitForEvents(Call& call, cl_command_queue queue, cl_uint count,
                              const cl_event* events) {
  call.get<Queue>(queue);
  for (cl_event event : required_list(events, count, "event_list")) call.get<Event>(event);
  return clEnqueueBarrierWithWaitList(call, queue, count, events, nullptr);
}

}  // namespace mockdriver::opencl
