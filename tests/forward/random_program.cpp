#include "tests/forward/random_program.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <deque>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "mockdriver/core/random.h"
#include "tests/forward/random_faults.h"

namespace mockdriver::differential {
namespace {

using Bytes = std::vector<unsigned char>;
using Triple = std::array<size_t, 3>;

constexpr int kSteps = 80;
/// A multiple of every device's alignment for sub-buffers.
constexpr size_t kPage = 1024;

std::string digest(const unsigned char* bytes, size_t size) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (size_t i = 0; i < size; ++i) hash = (hash ^ bytes[i]) * 0x100000001b3;
  return std::to_string(hash);
}

/// A buffer or a sub-buffer. All views of one buffer are used by one command at a time.
struct View {
  struct Use {
    cl_event event = nullptr;
    size_t queue = 0;
    bool behind_barrier = false;
  };

  cl_mem mem;
  size_t size;
  std::shared_ptr<Use> last;
  bool is_part = false;
};

struct Box {
  Triple origin;
  size_t row_pitch;
  size_t slice_pitch;
};

class Program {
 public:
  Program(cl_context context, cl_device_id device, std::uint64_t seed, const Words& left_out)
      : context_(context), device_(device), random_(seed), seed_(seed), left_out_(left_out) {
    const std::array<cl_command_queue_properties, 3> kinds = {
        0, CL_QUEUE_PROFILING_ENABLE, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE};
    for (size_t i = 0; i < kinds.size(); ++i) {
      cl_int code = 0;
      queues_.at(i) = clCreateCommandQueue(context, device, kinds.at(i), &code);
      say("create_queue", code);
    }
    create_buffer();
    create_buffer();
  }

  void run() {
    constexpr std::array kActions = {&Program::create_buffer, &Program::create_sub_buffer,
                                     &Program::release_view,  &Program::write,
                                     &Program::write,         &Program::read,
                                     &Program::read,          &Program::copy,
                                     &Program::copy,          &Program::fill,
                                     &Program::write_rect,    &Program::read_rect,
                                     &Program::copy_rect,     &Program::map,
                                     &Program::migrate,       &Program::marker,
                                     &Program::barrier,       &Program::hold,
                                     &Program::wait,          &Program::poll,
                                     &Program::finish,        &Program::describe,
                                     &Program::fault,         &Program::fault};
    for (step_ = 1; step_ <= kSteps; ++step_) {
      queue_ = random_.below(queues_.size());
      (this->*kActions.at(random_.below(kActions.size())))();
    }
    for (const View& view : views_) read_back(view, 0, view.size, false);
    finish();
    for (const View& view : views_) say("release_mem", clReleaseMemObject(view.mem));
    for (cl_event event : events_) clReleaseEvent(event);
    for (cl_command_queue queue : queues_) say("release_queue", clReleaseCommandQueue(queue));
  }

 private:
  static constexpr size_t kProfiled = 1;
  static constexpr size_t kOutOfOrder = 2;

  void say(const std::string& what, const std::string& result) const {
    std::printf("%s %d %s: %s\n", std::to_string(seed_).c_str(), step_, what.c_str(),
                result.c_str());
  }
  void say(const std::string& what, long long result) const { say(what, std::to_string(result)); }

  bool leaves_out(const std::string& name) const {
    return std::ranges::count(left_out_, name) != 0;
  }
  cl_command_queue queue() { return queues_.at(queue_); }
  View any_view() { return views_.at(random_.below(views_.size())); }
  std::pair<size_t, size_t> range_in(size_t size) {
    const size_t offset = random_.below(size);
    return {offset, 1 + random_.below(size - offset)};
  }
  Bytes& host_bytes(size_t size) {
    Bytes& bytes = host_.emplace_back(size);
    for (unsigned char& byte : bytes) byte = static_cast<unsigned char>(random_.next());
    return bytes;
  }

  /// Enqueues a command on `views`. It names only those events that the queue's order leaves out.
  template <typename Enqueue>
  cl_event command(const char* name, const std::vector<View>& views, const Enqueue& enqueue) {
    std::vector<cl_event> waits;
    for (const View& view : views) {
      const View::Use& last = *view.last;
      const bool ordered = last.queue == queue_ && (queue_ != kOutOfOrder || last.behind_barrier);
      if (!last.event || ordered) continue;
      waits.push_back(last.event);
      if (last.queue != queue_) clFlush(queues_.at(last.queue));
    }
    if (next_waits_for_) waits.push_back(std::exchange(next_waits_for_, nullptr));
    cl_event event = nullptr;
    const cl_int code =
        enqueue(static_cast<cl_uint>(waits.size()), waits.empty() ? nullptr : waits.data(), &event);
    say(name, code);
    if (code != CL_SUCCESS) return nullptr;
    say(std::string(name) + " type",
        info<cl_command_type>(clGetEventInfo, event, CL_EVENT_COMMAND_TYPE));
    for (const View& view : views) *view.last = {event, queue_};
    events_.push_back(event);
    return event;
  }

  /// To release anything but an event while a command waits for a user event is undefined.
  void open_gates() {
    for (cl_event gate : std::exchange(gates_, {})) {
      say("complete_user_event", clSetUserEventStatus(gate, CL_COMPLETE));
    }
  }
  /// Lets all that was held go on, so that the host may wait.
  void unblock() {
    open_gates();
    for (cl_command_queue each : queues_) clFlush(each);
  }
  cl_bool may_block() {
    if (random_.below(3) != 0) return CL_FALSE;
    unblock();
    return CL_TRUE;
  }

  void create_buffer() {
    constexpr std::array<cl_mem_flags, 3> kFlags = {
        CL_MEM_COPY_HOST_PTR, CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR, CL_MEM_USE_HOST_PTR};
    const size_t size = kPage * (1 + random_.below(4));
    const cl_mem_flags flags = CL_MEM_READ_WRITE | kFlags.at(random_.below(kFlags.size()));
    cl_int code = 0;
    // The driver may use these bytes until it calls back, however long after the release.
    auto* const bytes = new Bytes(host_bytes(size));
    cl_mem mem = clCreateBuffer(context_, flags, size, bytes->data(), &code);
    say("create_buffer", code);
    const auto free_bytes = [](cl_mem /*mem*/, void* own) { delete static_cast<Bytes*>(own); };
    say("set_destructor", clSetMemObjectDestructorCallback(mem, free_bytes, bytes));
    views_.push_back({mem, size, std::make_shared<View::Use>()});
  }

  void create_sub_buffer() {
    const View whole = any_view();
    const size_t origin = kPage * random_.below(4);
    if (whole.is_part || origin >= whole.size) return;
    const cl_buffer_region region{origin, kPage};
    cl_int code = 0;
    cl_mem mem = clCreateSubBuffer(whole.mem, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &code);
    say("create_sub_buffer", code);
    views_.push_back({mem, kPage, whole.last, true});
  }

  /// Its commands may still be pending, and its sub-buffers alive.
  void release_view() {
    if (views_.size() <= 2) return;
    const auto view = views_.begin() + static_cast<std::ptrdiff_t>(random_.below(views_.size()));
    open_gates();
    say("release_mem", clReleaseMemObject(view->mem));
    views_.erase(view);
  }

  void write() {
    const View view = any_view();
    const auto range = range_in(view.size);
    const cl_bool blocking = may_block();
    command("write", {view}, [&](auto... sync) {
      return clEnqueueWriteBuffer(queue(), view.mem, blocking, range.first, range.second,
                                  host_bytes(range.second).data(), sync...);
    });
  }

  void expect_data(const Bytes& bytes, bool now) {
    if (now) return say("data", digest(bytes.data(), bytes.size()));
    unread_.push_back(&bytes);
  }
  void read_back(const View& view, size_t offset, size_t size, bool blocking) {
    Bytes& bytes = host_bytes(size);
    command("read", {view}, [&](auto... sync) {
      return clEnqueueReadBuffer(queue(), view.mem, blocking, offset, size, bytes.data(), sync...);
    });
    expect_data(bytes, blocking);
  }
  void read() {
    const View view = any_view();
    const auto range = range_in(view.size);
    read_back(view, range.first, range.second, may_block());
  }

  void copy() {
    const View from = any_view();
    const View to = any_view();
    if (from.last == to.last && from.mem != to.mem) return;
    const size_t half = std::min(from.size, to.size) / 2;
    const auto range = range_in(half);
    const size_t target = half + random_.below(half - range.second + 1);
    command("copy", {from, to}, [&](auto... sync) {
      return clEnqueueCopyBuffer(queue(), from.mem, to.mem, range.first, target, range.second,
                                 sync...);
    });
  }

  void fill() {
    const View view = any_view();
    const size_t unit = size_t{1} << random_.below(8);
    const auto range = range_in(view.size / unit);
    command("fill", {view}, [&](auto... sync) {
      Bytes& pattern = host_bytes(unit);
      const cl_int code = clEnqueueFillBuffer(queue(), view.mem, pattern.data(), unit,
                                              range.first * unit, range.second * unit, sync...);
      // The pattern is the program's again as soon as the call returns.
      std::ranges::fill(pattern, 0);
      return code;
    });
  }

  Triple any_region() {
    return {1 + random_.below(16), 1 + random_.below(4), 1 + random_.below(3)};
  }
  /// It lies within one page.
  Box box_for(const Triple& region) {
    const Triple origin = {random_.below(8), random_.below(3), random_.below(2)};
    if (random_.below(4) == 0) return {origin, 0, 0};
    const size_t row = region[0] + random_.below(8);
    return {origin, row, row * (region[1] + random_.below(3))};
  }

  void write_rect() {
    const View view = any_view();
    const Triple region = any_region();
    const Box in = box_for(region);
    const Box host = box_for(region);
    const cl_bool blocking = may_block();
    command("write_rect", {view}, [&](auto... sync) {
      return clEnqueueWriteBufferRect(queue(), view.mem, blocking, in.origin.data(),
                                      host.origin.data(), region.data(), in.row_pitch,
                                      in.slice_pitch, host.row_pitch, host.slice_pitch,
                                      host_bytes(kPage).data(), sync...);
    });
  }

  void read_rect() {
    const View view = any_view();
    const Triple region = any_region();
    const Box in = box_for(region);
    const Box host = box_for(region);
    const cl_bool blocking = may_block();
    Bytes& bytes = host_bytes(kPage);
    command("read_rect", {view}, [&](auto... sync) {
      return clEnqueueReadBufferRect(
          queue(), view.mem, blocking, in.origin.data(), host.origin.data(), region.data(),
          in.row_pitch, in.slice_pitch, host.row_pitch, host.slice_pitch, bytes.data(), sync...);
    });
    expect_data(bytes, blocking);
  }

  void copy_rect() {
    const View from = any_view();
    const View to = any_view();
    if (from.last == to.last) return;
    if ((from.is_part || to.is_part) && leaves_out("copy_rect_of_part")) return;
    const Triple region = any_region();
    const Box source = box_for(region);
    const Box target = box_for(region);
    command("copy_rect", {from, to}, [&](auto... sync) {
      return clEnqueueCopyBufferRect(
          queue(), from.mem, to.mem, source.origin.data(), target.origin.data(), region.data(),
          source.row_pitch, source.slice_pitch, target.row_pitch, target.slice_pitch, sync...);
    });
  }

  void map() {
    constexpr std::array<cl_map_flags, 4> kFlags = {
        CL_MAP_READ, CL_MAP_WRITE, CL_MAP_READ | CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION};
    const View view = any_view();
    const auto range = range_in(view.size);
    const cl_map_flags flags = kFlags.at(random_.below(kFlags.size()));
    const cl_bool blocking = may_block();
    void* mapped = nullptr;
    cl_event event = command("map", {view}, [&](auto... sync) {
      cl_int code = 0;
      mapped = clEnqueueMapBuffer(queue(), view.mem, blocking, flags, range.first, range.second,
                                  sync..., &code);
      return code;
    });
    if (!event) return;
    if (!blocking) wait_for(event);
    auto* const bytes = static_cast<unsigned char*>(mapped);
    if (flags != CL_MAP_WRITE_INVALIDATE_REGION) say("data", digest(bytes, range.second));
    if (flags != CL_MAP_READ) std::ranges::copy(host_bytes(range.second), bytes);
    command("unmap", {view}, [&](auto... sync) {
      return clEnqueueUnmapMemObject(queue(), view.mem, mapped, sync...);
    });
  }

  void migrate() {
    const View view = any_view();
    if (leaves_out("migrate")) return;
    const cl_mem_migration_flags flags = random_.below(2) ? CL_MIGRATE_MEM_OBJECT_HOST : 0;
    command("migrate", {view}, [&](auto... sync) {
      return clEnqueueMigrateMemObjects(queue(), 1, &view.mem, flags, sync...);
    });
  }

  void marker() {
    // With a wait list a marker or barrier covers only that, so the buffer's last use must be in
    // it.
    const View view = any_view();
    view.last->behind_barrier = false;
    if (!view.last->event && queue_ == kOutOfOrder) return;
    const bool blocks = random_.below(2) == 0;
    command(blocks ? "barrier" : "marker", {view}, [&](auto... sync) {
      return (blocks ? clEnqueueBarrierWithWaitList : clEnqueueMarkerWithWaitList)(queue(),
                                                                                   sync...);
    });
  }

  void barrier() {
    command("barrier", {},
            [&](auto... sync) { return clEnqueueBarrierWithWaitList(queue(), sync...); });
    for (const View& view : views_) view.last->behind_barrier |= view.last->queue == queue_;
  }

  /// Holds a fill behind a user event, until the host next waits or releases something.
  void hold() {
    cl_int code = 0;
    cl_event gate = clCreateUserEvent(context_, &code);
    say("create_user_event", code);
    say("user_event_status", status_of(gate));
    events_.push_back(gate);
    gates_.push_back(gate);
    next_waits_for_ = gate;
    fill();
    clFlush(queue());
    say("held_command_is_waiting", status_of(events_.back()) > CL_RUNNING);
  }

  static cl_int status_of(cl_event event) {
    return info<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
  }
  void wait_for(cl_event event) {
    unblock();
    say("wait", clWaitForEvents(1, &event));
    say("status", status_of(event));
  }

  void wait() {
    const View::Use last = *any_view().last;
    if (!last.event) return;
    wait_for(last.event);
    std::array<cl_ulong, 4> times{};
    cl_int code = 0;
    for (cl_uint i = 0; i < times.size(); ++i) {
      code |= clGetEventProfilingInfo(last.event, CL_PROFILING_COMMAND_QUEUED + i, sizeof(cl_ulong),
                                      &times.at(i), nullptr);
    }
    say("profiling", code);
    if (last.queue == kProfiled) say("times_are_in_order", std::ranges::is_sorted(times));
  }

  void poll() {
    cl_event event = any_view().last->event;
    if (!event) return;
    unblock();
    while (status_of(event) > CL_COMPLETE) {
    }
    say("polled_status", status_of(event));
  }

  void finish() {
    unblock();
    for (cl_command_queue each : queues_) say("finish", clFinish(each));
    for (const Bytes* bytes : std::exchange(unread_, {})) expect_data(*bytes, true);
  }

  void describe() {
    const View view = any_view();
    for (const cl_uint name : std::array<cl_uint, 3>{CL_MEM_SIZE, CL_MEM_OFFSET, CL_MEM_FLAGS}) {
      say("mem_info " + std::to_string(name), info<cl_long>(clGetMemObjectInfo, view.mem, name));
    }
    say("mem_has_host_ptr", info<void*>(clGetMemObjectInfo, view.mem, CL_MEM_HOST_PTR) != nullptr);
    say("queue_properties", info<cl_long>(clGetCommandQueueInfo, queue(), CL_QUEUE_PROPERTIES));
    if (cl_event event = view.last->event) {
      say("event_knows_its_queue",
          info<cl_command_queue>(clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE) ==
              queues_.at(view.last->queue));
    }
  }

  void fault() {
    static const Words names = mistake_names();
    const size_t index = random_.below(names.size());
    const std::uint64_t seed = random_.next();
    if (leaves_out(names[index])) return;
    open_gates();
    say("mistake " + names[index], make_mistake(index, context_, device_, seed));
  }

  cl_context context_;
  cl_device_id device_;
  core::Random random_;
  std::uint64_t seed_;
  const Words& left_out_;
  int step_ = 0;
  std::array<cl_command_queue, 3> queues_{};
  size_t queue_ = 0;
  std::vector<View> views_;
  std::vector<cl_event> events_;
  std::vector<cl_event> gates_;
  cl_event next_waits_for_ = nullptr;
  std::deque<Bytes> host_;
  std::vector<const Bytes*> unread_;
};

}  // namespace

void run_program(cl_context context, cl_device_id device, std::uint64_t seed,
                 const Words& left_out) {
  Program(context, device, seed, left_out).run();
}

}  // namespace mockdriver::differential
