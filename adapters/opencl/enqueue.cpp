#include "adapters/opencl/enqueue.h"

#include "adapters/opencl/program.h"

#define ENQUEUE(function, ...) \
  CL_CALL(function, __VA_ARGS__, links.wait_count(), links.wait_array(), links.event)

namespace mockdriver::adapters::opencl {
namespace {

void enqueue_copy(const Context& context, cl_command_queue queue, const Copy& copy,
                  const Links& links) {
  const auto& [to, from, size] = copy;
  if (to.is_buffer() && from.is_buffer()) {
    ENQUEUE(clEnqueueCopyBuffer, queue, buffer_at(from), buffer_at(to), from.offset(), to.offset(),
            size);
  } else if (to.is_buffer()) {
    ENQUEUE(clEnqueueWriteBuffer, queue, buffer_at(to), CL_FALSE, to.offset(), size,
            from.address());
  } else if (from.is_buffer()) {
    ENQUEUE(clEnqueueReadBuffer, queue, buffer_at(from), CL_FALSE, from.offset(), size,
            to.address());
  } else {
    const UsmExtension& usm = context.usm();
    ENQUEUE(usm.clEnqueueMemcpyINTEL, queue, CL_FALSE, to.address(), from.address(), size);
  }
}

void enqueue_fill(const Context& context, cl_command_queue queue, const Fill& fill,
                  const Links& links) {
  const auto& [to, pattern, size] = fill;
  if (to.is_buffer()) {
    ENQUEUE(clEnqueueFillBuffer, queue, buffer_at(to), pattern.data(), pattern.size(), to.offset(),
            size);
    return;
  }
  const UsmExtension& usm = context.usm();
  ENQUEUE(usm.clEnqueueMemFillINTEL, queue, to.address(), pattern.data(), pattern.size(), size);
}

void enqueue_launch(cl_command_queue queue, const Launch& launch, const Links& links) {
  Kernel& kernel = Kernel::of(launch);
  const auto bound = kernel.bind(launch.arguments);
  const Range& range = launch.range;
  ENQUEUE(clEnqueueNDRangeKernel, queue, kernel.native(), range.dimensions, range.offset.data(),
          range.global.data(), group_size_of(range));
}

}  // namespace

void enqueue_command(const Context& context, cl_command_queue queue, const Command& command,
                     const Links& links) {
  std::visit(Overloaded{
                 [&](Marker) { ENQUEUE(clEnqueueMarkerWithWaitList, queue); },
                 [&](const Copy& copy) { enqueue_copy(context, queue, copy, links); },
                 [&](const Fill& fill) { enqueue_fill(context, queue, fill, links); },
                 [&](const Launch& launch) { enqueue_launch(queue, launch, links); },
             },
             command);
}

}  // namespace mockdriver::adapters::opencl

#undef ENQUEUE
