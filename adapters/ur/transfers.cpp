// Copies of rectangles, images and a program's variables.

#include "adapters/ur/entry_points.h"
#include "adapters/ur/submission.h"

// The parameters that place a rectangle on both sides of a copy.
#define RECT(a, b)                                                                   \
  ur_rect_offset_t a##_origin, ur_rect_offset_t b##_origin, ur_rect_region_t region, \
      size_t a##_row, size_t a##_slice, size_t b##_row, size_t b##_slice
#define ROWS(side, start) rows_at(start, side##_origin, region, side##_row, side##_slice)

namespace mockdriver::adapters::ur {
namespace {

Extent extent_of(const ur_rect_region_t& region) {
  return {region.width, region.height, region.depth};
}

Rows rows_at(const Location& start, const ur_rect_offset_t& origin, const ur_rect_region_t& region,
             size_t row, size_t slice) {
  if (row == 0) row = region.width;
  if (slice == 0) slice = row * region.height;
  const size_t offset = origin.z * slice + origin.y * row + origin.x;
  if (start.memory()) return {{start.memory(), start.offset() + offset}, row, slice};
  return {static_cast<std::byte*>(start.address()) + offset, row, slice};
}

ImagePlace place_in(ur_mem_handle_t image, const ur_rect_offset_t& origin) {
  return {use(image).as_image(), {origin.x, origin.y, origin.z}};
}

void enqueue_read_rect(ur_queue_handle_t queue, ur_mem_handle_t buffer, bool blocking,
                       RECT(buffer, host), void* host, ENQUEUE_TAIL) {
  ENQUEUING.command(
      UR_COMMAND_MEM_BUFFER_READ_RECT,
      RectCopy{ROWS(host, at(queue, host)), ROWS(buffer, in(buffer, 0)), extent_of(region)},
      blocking);
}

void enqueue_write_rect(ur_queue_handle_t queue, ur_mem_handle_t buffer, bool blocking,
                        RECT(buffer, host), void* host, ENQUEUE_TAIL) {
  ENQUEUING.command(
      UR_COMMAND_MEM_BUFFER_WRITE_RECT,
      RectCopy{ROWS(buffer, in(buffer, 0)), ROWS(host, at(queue, host)), extent_of(region)},
      blocking);
}

void enqueue_copy_rect(ur_queue_handle_t queue, ur_mem_handle_t from, ur_mem_handle_t to,
                       RECT(from, to), ENQUEUE_TAIL) {
  ENQUEUING.command(UR_COMMAND_MEM_BUFFER_COPY_RECT,
                    RectCopy{ROWS(to, in(to, 0)), ROWS(from, in(from, 0)), extent_of(region)});
}

void append_read_rect(Target target, ur_mem_handle_t buffer, RECT(buffer, host), void* host,
                      APPEND_TAIL) {
  APPENDING.command(
      RectCopy{ROWS(host, at(target, host)), ROWS(buffer, in(buffer, 0)), extent_of(region)});
}

void append_write_rect(Target target, ur_mem_handle_t buffer, RECT(buffer, host), void* host,
                       APPEND_TAIL) {
  APPENDING.command(
      RectCopy{ROWS(buffer, in(buffer, 0)), ROWS(host, at(target, host)), extent_of(region)});
}

void append_copy_rect(Target target, ur_mem_handle_t from, ur_mem_handle_t to, RECT(from, to),
                      APPEND_TAIL) {
  APPENDING.command(RectCopy{ROWS(to, in(to, 0)), ROWS(from, in(from, 0)), extent_of(region)});
}

void enqueue_usm_copy_2d(ur_queue_handle_t queue, bool blocking, void* to, size_t to_pitch,
                         const void* from, size_t from_pitch, size_t width, size_t height,
                         ENQUEUE_TAIL) {
  ENQUEUING.command(
      UR_COMMAND_USM_MEMCPY_2D,
      RectCopy{{at(queue, to), to_pitch}, {at(queue, from), from_pitch}, {width, height, 1}},
      blocking);
}

void enqueue_image_read(ur_queue_handle_t queue, ur_mem_handle_t image, bool blocking,
                        ur_rect_offset_t origin, ur_rect_region_t region, size_t row, size_t slice,
                        void* host, ENQUEUE_TAIL) {
  ENQUEUING.command(
      UR_COMMAND_MEM_IMAGE_READ,
      ImageCopy{Rows{at(queue, host), row, slice}, place_in(image, origin), extent_of(region)},
      blocking);
}

void enqueue_image_write(ur_queue_handle_t queue, ur_mem_handle_t image, bool blocking,
                         ur_rect_offset_t origin, ur_rect_region_t region, size_t row, size_t slice,
                         void* host, ENQUEUE_TAIL) {
  ENQUEUING.command(
      UR_COMMAND_MEM_IMAGE_WRITE,
      ImageCopy{place_in(image, origin), Rows{at(queue, host), row, slice}, extent_of(region)},
      blocking);
}

void enqueue_image_to_image(ur_queue_handle_t queue, ur_mem_handle_t from, ur_mem_handle_t to,
                            ur_rect_offset_t from_origin, ur_rect_offset_t to_origin,
                            ur_rect_region_t region, ENQUEUE_TAIL) {
  ENQUEUING.command(
      UR_COMMAND_MEM_IMAGE_COPY,
      ImageCopy{place_in(to, to_origin), place_in(from, from_origin), extent_of(region)});
}

Location in_variable(ur_program_handle_t program, const char* name, size_t offset) {
  return {use(program).built()->variable(non_null(name)), offset};
}

void enqueue_variable_read(ur_queue_handle_t queue, ur_program_handle_t program, const char* name,
                           bool blocking, size_t size, size_t offset, void* to, ENQUEUE_TAIL) {
  ENQUEUING.command(UR_COMMAND_DEVICE_GLOBAL_VARIABLE_READ,
                    Copy{at(queue, to), in_variable(program, name, offset), size}, blocking);
}

void enqueue_variable_write(ur_queue_handle_t queue, ur_program_handle_t program, const char* name,
                            bool blocking, size_t size, size_t offset, const void* from,
                            ENQUEUE_TAIL) {
  ENQUEUING.command(UR_COMMAND_DEVICE_GLOBAL_VARIABLE_WRITE,
                    Copy{in_variable(program, name, offset), at(queue, from), size}, blocking);
}

}  // namespace

void provide_transfer_entry_points() {
  PROVIDE(urEnqueueMemBufferReadRect, enqueue_read_rect);
  PROVIDE(urEnqueueMemBufferWriteRect, enqueue_write_rect);
  PROVIDE(urEnqueueMemBufferCopyRect, enqueue_copy_rect);
  PROVIDE(urCommandBufferAppendMemBufferReadRectExp, append_read_rect);
  PROVIDE(urCommandBufferAppendMemBufferWriteRectExp, append_write_rect);
  PROVIDE(urCommandBufferAppendMemBufferCopyRectExp, append_copy_rect);
  PROVIDE(urEnqueueUSMMemcpy2D, enqueue_usm_copy_2d);
  PROVIDE(urEnqueueMemImageRead, enqueue_image_read);
  PROVIDE(urEnqueueMemImageWrite, enqueue_image_write);
  PROVIDE(urEnqueueMemImageCopy, enqueue_image_to_image);
  PROVIDE(urEnqueueDeviceGlobalVariableRead, enqueue_variable_read);
  PROVIDE(urEnqueueDeviceGlobalVariableWrite, enqueue_variable_write);
}

}  // namespace mockdriver::adapters::ur

#undef RECT
#undef ROWS
