#include "tests/forward/random_faults.h"

#include <array>
#include <utility>
#include <vector>

namespace mockdriver::differential {
namespace {

constexpr size_t kSize = 2048;
cl_context other_context = nullptr;

/// Correct objects, and calls whose default arguments are correct.
class Bench {
 public:
  Bench(cl_context in, cl_device_id on, std::uint64_t seed)
      : context(in), device(on), some(1 + seed % (kSize / 2)) {
    queue = clCreateCommandQueue(context, device, 0, nullptr);
    mem = buffer(CL_MEM_READ_WRITE);
  }
  Bench(const Bench&) = delete;
  Bench& operator=(const Bench&) = delete;
  ~Bench() {
    // Where a driver has taken a wrong command, that may be waiting for one of these.
    for (cl_event event : user_events_) {
      if (info<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) > CL_COMPLETE) {
        clSetUserEventStatus(event, CL_COMPLETE);
      }
    }
    clFinish(queue);
    for (cl_event event : user_events_) clReleaseEvent(event);
    if (marker_) clReleaseEvent(marker_);
    for (cl_mem each : mems_) clReleaseMemObject(each);
    clReleaseCommandQueue(queue);
  }

  cl_context foreign() const {
    if (other_context) return other_context;
    other_context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    return other_context;
  }
  cl_mem buffer(cl_mem_flags flags, cl_context in = nullptr) {
    return keep(clCreateBuffer(in ? in : context, flags, kSize, nullptr, &code_));
  }
  cl_mem part_of(cl_mem whole, cl_buffer_region region, cl_mem_flags flags = 0) {
    return keep(clCreateSubBuffer(whole, flags, CL_BUFFER_CREATE_TYPE_REGION, &region, &code_));
  }
  cl_event user_event(cl_context in = nullptr) {
    return user_events_.emplace_back(clCreateUserEvent(in ? in : context, nullptr));
  }
  cl_event finished_marker() {
    clEnqueueMarkerWithWaitList(queue, 0, nullptr, &marker_);
    clFinish(queue);
    return marker_;
  }

  cl_int code_of(const void* /*made*/) const { return code_; }
  cl_int create(cl_mem_flags flags, size_t size, void* pointer) {
    return code_of(keep(clCreateBuffer(context, flags, size, pointer, &code_)));
  }
  cl_int read(cl_mem from, size_t offset, size_t size) {
    return clEnqueueReadBuffer(queue, from, CL_TRUE, offset, size, host.data(), 0, nullptr,
                               nullptr);
  }
  cl_int write(cl_mem to, size_t offset, size_t size) {
    return clEnqueueWriteBuffer(queue, to, CL_TRUE, offset, size, host.data(), 0, nullptr, nullptr);
  }
  cl_int read_after(cl_uint count, const cl_event* events) {
    return clEnqueueReadBuffer(queue, mem, CL_FALSE, 0, some, host.data(), count, events, nullptr);
  }
  cl_int copy(cl_mem from, cl_mem to, size_t source, size_t target, size_t size) const {
    return clEnqueueCopyBuffer(queue, from, to, source, target, size, 0, nullptr, nullptr);
  }
  cl_int fill(const void* pattern, size_t unit, size_t offset, size_t size) const {
    return clEnqueueFillBuffer(queue, mem, pattern, unit, offset, size, 0, nullptr, nullptr);
  }
  cl_int map(cl_mem of, cl_map_flags flags, size_t offset, size_t size) {
    void* const at =
        clEnqueueMapBuffer(queue, of, CL_TRUE, flags, offset, size, 0, nullptr, nullptr, &code_);
    if (at) clEnqueueUnmapMemObject(queue, of, at, 0, nullptr, nullptr);
    return code_;
  }
  cl_int read_rect(std::array<size_t, 3> region, size_t row, size_t slice) {
    const std::array<size_t, 3> zero{};
    return clEnqueueReadBufferRect(queue, mem, CL_TRUE, zero.data(), zero.data(), region.data(),
                                   row, slice, 0, 0, host.data(), 0, nullptr, nullptr);
  }
  cl_int profile(cl_event event) {
    return clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 8, host.data(), nullptr);
  }

  cl_context context;
  cl_device_id device;
  size_t some;  ///< From 1 to half of a buffer's size.
  cl_command_queue queue = nullptr;
  cl_mem mem = nullptr;
  std::array<char, 4 * kSize> host{};

 private:
  cl_mem keep(cl_mem made) { return made ? mems_.emplace_back(made) : nullptr; }

  cl_int code_ = CL_SUCCESS;
  cl_event marker_ = nullptr;
  std::vector<cl_mem> mems_;
  std::vector<cl_event> user_events_;
};

struct Mistake {
  const char* name;
  cl_int (*make)(Bench&);
};

void ignore_event(cl_event /*event*/, cl_int /*status*/, void* /*data*/) {}

// clang-format off
#define MISTAKE(name, ...) Mistake{#name, []([[maybe_unused]] Bench& b) -> cl_int { __VA_ARGS__; }}
constexpr Mistake kMistakes[] = {
    MISTAKE(empty_buffer, return b.create(0, 0, nullptr)),
    MISTAKE(read_only_and_write_only, return b.create(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, b.some, nullptr)),
    MISTAKE(use_and_copy_host_ptr, return b.create(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, b.some, b.host.data())),
    MISTAKE(two_host_access_flags, return b.create(CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS, b.some, nullptr)),
    MISTAKE(missing_host_ptr, return b.create(CL_MEM_COPY_HOST_PTR, b.some, nullptr)),
    MISTAKE(needless_host_ptr, return b.create(0, b.some, b.host.data())),
    MISTAKE(sub_buffer_past_the_end, return b.code_of(b.part_of(b.mem, {1024, 1024 + b.some}))),
    MISTAKE(empty_sub_buffer, return b.code_of(b.part_of(b.mem, {0, 0}))),
    MISTAKE(misaligned_sub_buffer, return b.code_of(b.part_of(b.mem, {1, b.some}))),
    MISTAKE(sub_buffer_of_a_sub_buffer, return b.code_of(b.part_of(b.part_of(b.mem, {0, 1024}), {0, b.some}))),
    MISTAKE(sub_buffer_with_more_access, return b.code_of(b.part_of(b.buffer(CL_MEM_READ_ONLY), {0, b.some}, CL_MEM_READ_WRITE))),
    MISTAKE(sub_buffer_with_host_flag, return b.code_of(b.part_of(b.mem, {0, b.some}, CL_MEM_ALLOC_HOST_PTR))),
    MISTAKE(read_past_the_end, return b.read(b.mem, b.some, kSize)),
    MISTAKE(read_past_a_sub_buffer, return b.read(b.part_of(b.mem, {0, 1024}), b.some, 1024)),
    MISTAKE(read_into_null, return clEnqueueReadBuffer(b.queue, b.mem, CL_TRUE, 0, b.some, nullptr, 0, nullptr, nullptr)),
    MISTAKE(read_null_buffer, return b.read(nullptr, 0, b.some)),
    MISTAKE(read_foreign_buffer, return b.read(b.buffer(0, b.foreign()), 0, b.some)),
    MISTAKE(read_host_write_only, return b.read(b.buffer(CL_MEM_HOST_WRITE_ONLY), 0, b.some)),
    MISTAKE(write_past_the_end, return b.write(b.mem, kSize, b.some)),
    MISTAKE(write_host_read_only, return b.write(b.buffer(CL_MEM_HOST_READ_ONLY), 0, b.some)),
    MISTAKE(count_with_no_wait_list, return b.read_after(1, nullptr)),
    MISTAKE(wait_list_with_no_count, cl_event e = b.finished_marker(); return b.read_after(0, &e)),
    MISTAKE(null_in_wait_list, cl_event e = nullptr; return b.read_after(1, &e)),
    MISTAKE(foreign_event_in_wait_list, cl_event e = b.user_event(b.foreign()); return b.read_after(1, &e)),
    MISTAKE(overlapping_copy, return b.copy(b.mem, b.mem, 0, b.some - 1, b.some)),
    MISTAKE(overlapping_sub_buffers, return b.copy(b.part_of(b.mem, {0, 1024}), b.part_of(b.mem, {0, 2048}), 0, 0, b.some)),
    MISTAKE(copy_past_the_source, return b.copy(b.mem, b.buffer(0), b.some, 0, kSize)),
    MISTAKE(copy_past_the_target, return b.copy(b.mem, b.buffer(0), 0, b.some, kSize)),
    MISTAKE(fill_with_three_bytes, return b.fill(b.host.data(), 3, 0, 12)),
    MISTAKE(fill_with_256_bytes, return b.fill(b.host.data(), 256, 0, 256)),
    MISTAKE(fill_with_null, return b.fill(nullptr, 4, 0, 16)),
    MISTAKE(fill_at_an_odd_offset, return b.fill(b.host.data(), 4, b.some | 1U, 16)),
    MISTAKE(fill_an_odd_size, return b.fill(b.host.data(), 4, 0, b.some | 1U)),
    MISTAKE(fill_past_the_end, return b.fill(b.host.data(), 1, b.some, kSize)),
    MISTAKE(map_past_the_end, return b.map(b.mem, CL_MAP_READ, b.some, kSize)),
    MISTAKE(map_nothing, return b.map(b.mem, CL_MAP_READ, b.some, 0)),
    MISTAKE(map_without_host_access, return b.map(b.buffer(CL_MEM_HOST_NO_ACCESS), CL_MAP_WRITE, 0, b.some)),
    MISTAKE(unmap_what_is_not_mapped, return clEnqueueUnmapMemObject(b.queue, b.mem, b.host.data(), 0, nullptr, nullptr)),
    MISTAKE(rect_with_no_rows, return b.read_rect({8, 0, 1}, 0, 0)),
    MISTAKE(rect_with_a_short_row_pitch, return b.read_rect({8, 2, 1}, 4, 0)),
    MISTAKE(rect_with_a_short_slice_pitch, return b.read_rect({8, 4, 2}, 8, 12)),
    MISTAKE(rect_past_the_end, return b.read_rect({64, 8, 5}, 0, 0)),
    MISTAKE(migrate_nothing, return clEnqueueMigrateMemObjects(b.queue, 0, nullptr, 0, 0, nullptr, nullptr)),
    MISTAKE(migrate_with_unknown_flags, return clEnqueueMigrateMemObjects(b.queue, 1, &b.mem, 64, 0, nullptr, nullptr)),
    MISTAKE(marker_with_no_wait_list, return clEnqueueMarkerWithWaitList(b.queue, 2, nullptr, nullptr)),
    MISTAKE(barrier_with_no_wait_list, return clEnqueueBarrierWithWaitList(b.queue, 2, nullptr, nullptr)),
    MISTAKE(wait_for_no_events, cl_event e = b.finished_marker(); return clWaitForEvents(0, &e)),
    MISTAKE(wait_in_two_contexts, cl_event e[] = {b.finished_marker(), b.user_event(b.foreign())}; clSetUserEventStatus(e[1], 0); return clWaitForEvents(2, e)),
    MISTAKE(wait_for_a_failed_event, cl_event e = b.user_event(); clSetUserEventStatus(e, -1); return clWaitForEvents(1, &e)),
    MISTAKE(user_event_set_to_running, return clSetUserEventStatus(b.user_event(), CL_RUNNING)),
    MISTAKE(user_event_set_twice, cl_event e = b.user_event(); clSetUserEventStatus(e, 0); return clSetUserEventStatus(e, 0)),
    MISTAKE(status_set_on_a_command, return clSetUserEventStatus(b.finished_marker(), CL_COMPLETE)),
    MISTAKE(null_callback, return clSetEventCallback(b.finished_marker(), CL_COMPLETE, nullptr, nullptr)),
    MISTAKE(callback_for_queued, return clSetEventCallback(b.finished_marker(), CL_QUEUED, ignore_event, nullptr)),
    MISTAKE(profile_without_profiling, return b.profile(b.finished_marker())),
    MISTAKE(profile_a_user_event, return b.profile(b.user_event())),
    MISTAKE(unknown_event_query, return clGetEventInfo(b.finished_marker(), CL_MEM_SIZE, 8, b.host.data(), nullptr)),
    MISTAKE(unknown_queue_query, return clGetCommandQueueInfo(b.queue, CL_MEM_SIZE, 8, b.host.data(), nullptr)),
    MISTAKE(no_room_for_an_answer, return clGetMemObjectInfo(b.mem, CL_MEM_SIZE, 4, b.host.data(), nullptr)),
    MISTAKE(unknown_queue_property, cl_int code = 0; cl_command_queue q = clCreateCommandQueue(b.context, b.device, 1U << 12U, &code); if (q) clReleaseCommandQueue(q); return code),
};
#undef MISTAKE
// clang-format on

}  // namespace

std::vector<std::string> mistake_names() {
  std::vector<std::string> names;
  for (const Mistake& mistake : kMistakes) names.emplace_back(mistake.name);
  return names;
}

cl_int make_mistake(size_t index, cl_context context, cl_device_id device, std::uint64_t seed) {
  Bench bench(context, device, seed);
  return kMistakes[index].make(bench);
}

void release_other_context() {
  if (other_context) clReleaseContext(std::exchange(other_context, nullptr));
}

}  // namespace mockdriver::differential
