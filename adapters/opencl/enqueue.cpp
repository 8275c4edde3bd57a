#include "adapters/opencl/enqueue.h"

#include "adapters/opencl/image.h"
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

// The driver tests for overlap by origins, so an offset in a buffer is given as one.
Extent origin_of(const Rows& rows) {
  const std::size_t offset = rows.start.is_buffer() ? rows.start.offset() : 0;
  const std::size_t in_slice = offset % rows.slice_pitch;
  return {in_slice % rows.row_pitch, in_slice / rows.row_pitch, offset / rows.slice_pitch};
}

void enqueue_rect_copy(cl_command_queue queue, const RectCopy& copy, const Links& links) {
  const auto& [to, from, size] = copy;
  const Extent to_origin = origin_of(to);
  const Extent from_origin = origin_of(from);
  if (to.start.is_buffer() && from.start.is_buffer()) {
    ENQUEUE(clEnqueueCopyBufferRect, queue, buffer_at(from.start), buffer_at(to.start),
            from_origin.data(), to_origin.data(), size.data(), from.row_pitch, from.slice_pitch,
            to.row_pitch, to.slice_pitch);
  } else if (to.start.is_buffer()) {
    ENQUEUE(clEnqueueWriteBufferRect, queue, buffer_at(to.start), CL_FALSE, to_origin.data(),
            from_origin.data(), size.data(), to.row_pitch, to.slice_pitch, from.row_pitch,
            from.slice_pitch, from.start.address());
  } else {
    require(from.start.is_buffer(), "OpenCL copies a rectangle only to or from a buffer",
            ErrorKind::kUnsupported);
    ENQUEUE(clEnqueueReadBufferRect, queue, buffer_at(from.start), CL_FALSE, from_origin.data(),
            to_origin.data(), size.data(), from.row_pitch, from.slice_pitch, to.row_pitch,
            to.slice_pitch, to.start.address());
  }
}

void enqueue_image_copy(cl_command_queue queue, const ImageCopy& copy, const Links& links) {
  const auto slice_pitch = [](const Rows& rows, const ImagePlace& place) {
    return place.image->shape().dimensions == 3 ? rows.slice_pitch : 0;
  };
  if (const auto* rows = std::get_if<Rows>(&copy.to)) {
    const auto& from = std::get<ImagePlace>(copy.from);
    ENQUEUE(clEnqueueReadImage, queue, Image::native_of(from.image), CL_FALSE, from.origin.data(),
            copy.size.data(), rows->row_pitch, slice_pitch(*rows, from), rows->start.address());
    return;
  }
  const auto& to = std::get<ImagePlace>(copy.to);
  if (const auto* rows = std::get_if<Rows>(&copy.from)) {
    ENQUEUE(clEnqueueWriteImage, queue, Image::native_of(to.image), CL_FALSE, to.origin.data(),
            copy.size.data(), rows->row_pitch, slice_pitch(*rows, to), rows->start.address());
    return;
  }
  const auto& from = std::get<ImagePlace>(copy.from);
  ENQUEUE(clEnqueueCopyImage, queue, Image::native_of(from.image), Image::native_of(to.image),
          from.origin.data(), to.origin.data(), copy.size.data());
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
                 [&](const RectCopy& copy) { enqueue_rect_copy(queue, copy, links); },
                 [&](const ImageCopy& copy) { enqueue_image_copy(queue, copy, links); },
             },
             command);
}

}  // namespace mockdriver::adapters::opencl

#undef ENQUEUE
