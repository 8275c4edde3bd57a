// Reads, writes, copies and fills of images.

#include <array>
#include <cstring>

#include "mockdriver/kernel/lanes/float_environment.h"
#include "mockdriver/opencl/handlers.h"
#include "mockdriver/opencl/image.h"
#include "mockdriver/opencl/operations.h"

namespace mockdriver::opencl {
namespace {

/// Where the pixels of `box` lie in the program's memory.
api::Region host_pixels(const Mem& mem, const Box& box, const void* pointer, size_t row_pitch,
                        size_t slice_pitch) {
  require(pointer != nullptr, CL_INVALID_VALUE, "ptr is null");
  require(slice_pitch == 0 || has_slices(mem.image->type), CL_INVALID_VALUE,
          "a slice pitch is given for an image that has no slices");
  if (row_pitch == 0) row_pitch = box.extent[0];
  const bool one_row_a_layer = mem.image->type == kernel::ImageType::k1DArray;
  const size_t slice = saturating_product(row_pitch, one_row_a_layer ? 1 : box.extent[1]);
  if (slice_pitch == 0) slice_pitch = slice;
  require(row_pitch >= box.extent[0] && slice_pitch >= slice, CL_INVALID_VALUE,
          "a pitch is less than the region needs");
  return {pointer, {}, one_row_a_layer ? slice_pitch : row_pitch, slice_pitch};
}

/// Where the pixels of `box` lie, tightly packed, in `buffer`.
Box packed_pixels(const Mem& image, const Box& box, const Mem& buffer, size_t offset) {
  require(image.associated != &buffer || image.image->type != kernel::ImageType::k1DBuffer,
          CL_INVALID_MEM_OBJECT, "the image was made from this very buffer");
  buffer.check_range(offset, box.extent[0] * box.rows());
  return {{buffer.data() + offset, {}, box.extent[0], box.extent[0] * box.extent[1]}, box.extent};
}

}  // namespace

Operation copy_image(Call& call, const Context& context, cl_mem source, cl_mem target,
                     const size_t* source_origin, const size_t* target_origin,
                     const size_t* region) {
  Mem& from = get_image(call, context, source);
  Mem& to = get_image(call, context, target);
  const kernel::ImageFormat format = from.image->format;
  require(format.order == to.image->format.order && format.type == to.image->format.type,
          CL_IMAGE_FORMAT_MISMATCH, "the two images have different formats");
  const Box source_box = box_in(from, source_origin, region);
  const Box target_box = box_in(to, target_origin, region);
  return {CL_COMMAND_COPY_IMAGE, disjoint_copy(call, target_box, source_box), {&from, &to}};
}

Operation copy_image_to_buffer(Call& call, const Context& context, cl_mem image, cl_mem buffer,
                               const size_t* origin, const size_t* region, size_t offset) {
  Mem& from = get_image(call, context, image);
  Mem& to = get_buffer(call, context, buffer);
  const Box box = box_in(from, origin, region);
  return {CL_COMMAND_COPY_IMAGE_TO_BUFFER,
          disjoint_copy(call, packed_pixels(from, box, to, offset), box),
          {&from, &to}};
}

Operation copy_buffer_to_image(Call& call, const Context& context, cl_mem buffer, cl_mem image,
                               size_t offset, const size_t* origin, const size_t* region) {
  Mem& from = get_buffer(call, context, buffer);
  Mem& to = get_image(call, context, image);
  const Box box = box_in(to, origin, region);
  return {CL_COMMAND_COPY_BUFFER_TO_IMAGE,
          disjoint_copy(call, box, packed_pixels(to, box, from, offset)),
          {&from, &to}};
}

Operation fill_image(Call& call, const Context& context, cl_mem image, const void* color,
                     const size_t* origin, const size_t* region) {
  Mem& mem = get_image(call, context, image);
  require(color != nullptr, CL_INVALID_VALUE, "fill_color is null");
  const Box box = box_in(mem, origin, region);
  const kernel::ImageFormat format = mem.image->format;
  kernel::Color channels{};
  // The colour of a depth image is a single float.
  std::memcpy(channels.data(), color,
              format.order == kernel::ChannelOrder::kDepth ? sizeof(cl_float) : sizeof channels);
  std::array<std::byte, sizeof channels> pixel{};
  const kernel::FloatEnvironment ieee_rounding;
  kernel::pack_color(format, channels, pixel.data());
  return {CL_COMMAND_FILL_IMAGE,
          api::fill_work(call, box.region, box.extent,
                         std::span(pixel).first(kernel::pixel_size(format)), CL_INVALID_VALUE),
          {&mem}};
}

cl_int clEnqueueReadImage(Call& call, cl_command_queue queue, cl_mem handle, cl_bool blocking,
                          const size_t* origin, const size_t* region, size_t row_pitch,
                          size_t slice_pitch, void* pointer, cl_uint wait_count,
                          const cl_event* wait_list, cl_event* event) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  Mem& image = get_image(call, enqueue.context, handle);
  const Box box = box_in(image, origin, region);
  const api::Region host = host_pixels(image, box, pointer, row_pitch, slice_pitch);
  image.check_host_reads();
  return enqueue.submit({CL_COMMAND_READ_IMAGE,
                         api::copy_work(call, host, box.region, box.extent, CL_INVALID_VALUE),
                         {&image}},
                        blocking);
}

cl_int clEnqueueWriteImage(Call& call, cl_command_queue queue, cl_mem handle, cl_bool blocking,
                           const size_t* origin, const size_t* region, size_t row_pitch,
                           size_t slice_pitch, const void* pointer, cl_uint wait_count,
                           const cl_event* wait_list, cl_event* event) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  Mem& image = get_image(call, enqueue.context, handle);
  const Box box = box_in(image, origin, region);
  const api::Region host = host_pixels(image, box, pointer, row_pitch, slice_pitch);
  image.check_host_writes();
  return enqueue.submit({CL_COMMAND_WRITE_IMAGE,
                         api::copy_work(call, box.region, host, box.extent, CL_INVALID_VALUE),
                         {&image}},
                        blocking);
}

cl_int clEnqueueCopyImage(Call& call, cl_command_queue queue, cl_mem source, cl_mem target,
                          const size_t* source_origin, const size_t* target_origin,
                          const size_t* region, cl_uint wait_count, const cl_event* wait_list,
                          cl_event* event) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  return enqueue.submit(
      copy_image(call, enqueue.context, source, target, source_origin, target_origin, region));
}

cl_int clEnqueueCopyImageToBuffer(Call& call, cl_command_queue queue, cl_mem image, cl_mem buffer,
                                  const size_t* origin, const size_t* region, size_t offset,
                                  cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  return enqueue.submit(
      copy_image_to_buffer(call, enqueue.context, image, buffer, origin, region, offset));
}

cl_int clEnqueueCopyBufferToImage(Call& call, cl_command_queue queue, cl_mem buffer, cl_mem image,
                                  size_t offset, const size_t* origin, const size_t* region,
                                  cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  return enqueue.submit(
      copy_buffer_to_image(call, enqueue.context, buffer, image, offset, origin, region));
}

cl_int clEnqueueFillImage(Call& call, cl_command_queue queue, cl_mem image, const void* color,
                          const size_t* origin, const size_t* region, cl_uint wait_count,
                          const cl_event* wait_list, cl_event* event) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  return enqueue.submit(fill_image(call, enqueue.context, image, color, origin, region));
}

}  // namespace mockdriver::opencl
