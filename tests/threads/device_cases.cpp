// Threads and loops that wait for the device, and kernels that wait for them.

#include <atomic>
#include <future>
#include <mutex>
#include <thread>

#include "tests/threads/subject.h"

namespace subject {
namespace {

/// How the main thread comes to know that another has waited for the first fill.
enum class Link : std::uint8_t {
  kSleep,
  kOtherMutex,
  kJoin,
  kMutex,
  kFuture,
  kOwnWait,
  kEvent,
  kUserEvent
};

void fills_twice(Link link) {
  Session session;
  cl_command_queue first = session.queue();
  cl_command_queue second = session.queue();
  cl_mem buffer = session.buffer();
  cl_event gate = session.user_event();
  cl_event filled = session.own(fill(first, buffer));
  std::mutex mutex;
  std::mutex other;
  std::promise<void> promise;
  std::jthread waiter([&] {
    const std::lock_guard lock(mutex);
    check(clFinish(first));
    if (link == Link::kFuture) promise.set_value();
    if (link == Link::kUserEvent) check(clSetUserEventStatus(gate, CL_COMPLETE));
  });
  std::this_thread::sleep_for(50ms);
  if (link == Link::kJoin) waiter.join();
  if (link == Link::kMutex) const std::lock_guard lock(mutex);
  if (link == Link::kOtherMutex) const std::lock_guard lock(other);
  if (link == Link::kFuture) promise.get_future().wait();
  if (link == Link::kOwnWait) check(clFinish(first));
  const cl_event* after = link == Link::kEvent ? &filled : nullptr;
  session.own(fill(second, buffer, link == Link::kUserEvent ? &gate : after));
  check(clFinish(second));
}

void polls_new_markers() {
  Session session;
  const std::array queues = {session.queue(), session.queue()};
  for (cl_command_queue queue : queues) session.own(fill(queue, session.buffer()));
  const auto is_empty = [](cl_command_queue queue) {
    cl_event marker = nullptr;
    check(clEnqueueMarkerWithWaitList(queue, 0, nullptr, &marker));
    const bool empty = status_of(marker) == CL_COMPLETE;
    check(clReleaseEvent(marker));
    return empty;
  };
  while (!is_empty(queues[0]) || !is_empty(queues[1])) {
  }
}

/// Waits for a read by looking at its target, and does `between` meanwhile.
void watches_memory(const std::function<void(cl_command_queue)>& between) {
  Session session;
  cl_command_queue queue = session.queue();
  cl_mem buffer = session.buffer();
  session.own(fill(queue, buffer));
  check(
      clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 1, session.host.data(), 0, nullptr, nullptr));
  check(clFlush(queue));
  while (std::atomic_ref(session.host[0]).load() == 0) between(queue);
}

/// The poller holds the lock whenever it gives way, and the other thread needs it to end the loop.
void polls_with_lock_held() {
  Session session;
  cl_event gate = session.user_event();
  std::mutex mutex;
  const std::jthread opener([&] {
    const std::lock_guard lock(mutex);
    check(clSetUserEventStatus(gate, CL_COMPLETE));
  });
  for (bool open = false; !open;) {
    const std::lock_guard lock(mutex);
    open = status_of(gate) == CL_COMPLETE;
  }
}

void blocked_callback() {
  Session session;
  cl_event gate = session.user_event();
  static std::promise<void> go;
  static std::promise<void> done;
  const auto callback = [](cl_event /*event*/, cl_int /*status*/, void* /*data*/) {
    go.get_future().wait();
    done.set_value();
  };
  check(clSetEventCallback(gate, CL_COMPLETE, callback, nullptr));
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  go.set_value();
  done.get_future().wait();
}

class Flags : public Session {
 public:
  Flags() {
    const char* source =
        "kernel void await(global atomic_int* f) { while (atomic_load(f) == 0); atomic_store(f + "
        "1, 1); }"
        "kernel void raise(global atomic_int* f) { atomic_store(f, 1); }";
    program_ = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    at_end([this] { clReleaseProgram(program_); });
    check(clBuildProgram(program_, 0, nullptr, "-cl-std=CL2.0", nullptr, nullptr));
    buffer_ = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof values, values.data(), nullptr);
    at_end([this] { clReleaseMemObject(buffer_); });
  }

  cl_event launch(const char* name) {
    cl_kernel kernel = clCreateKernel(program_, name, nullptr);
    at_end([kernel] { clReleaseKernel(kernel); });
    check(clSetKernelArg(kernel, 0, sizeof(cl_mem), static_cast<const void*>(&buffer_)));
    cl_command_queue own_queue = queue();
    const std::size_t one = 1;
    cl_event done = nullptr;
    check(clEnqueueNDRangeKernel(own_queue, kernel, 1, nullptr, &one, nullptr, 0, nullptr, &done));
    check(clFlush(own_queue));
    return own(done);
  }

  alignas(4096) static inline std::array<std::atomic<int>, 1024> values{};

 private:
  cl_program program_ = nullptr;
  cl_mem buffer_ = nullptr;
};

void kernel_waits_for(const std::function<void(Flags&, cl_event)>& raise) {
  Flags flags;
  cl_event done = flags.launch("await");
  for (int i = 0; i < 20; ++i) insist(status_of(done) != CL_COMPLETE, "the kernel waits");
  raise(flags, done);
  check(clWaitForEvents(1, &done));
  insist(Flags::values[1] == 1, "the kernel went on");
}

void raise_from_a_thread(Flags& /*flags*/, cl_event done) {
  const std::jthread raiser([] {
    std::this_thread::sleep_for(1ms);
    Flags::values[0] = 1;
  });
  check(clWaitForEvents(1, &done));
}

/// One thread after another, which the C library gives one pthread_t, each keep an event more.
void successive_threads(bool overlap) {
  Session session;
  cl_command_queue queue = session.queue();
  cl_mem buffer = session.buffer();
  std::vector<std::jthread> threads;
  for (int round = 0; round < planted::kRounds; ++round) {
    std::promise<void> done;
    std::future<void> finished = done.get_future();
    threads.emplace_back([&, own = std::move(done)]() mutable {
      session.own(fill(queue, buffer));
      check(clFinish(queue));
      own.set_value();
    });
    finished.wait();
    if (!overlap) threads.clear();
  }
}

}  // namespace

Cases device_cases() {
  return {{"linked-by-sleep", [] { fills_twice(Link::kSleep); }},
          {"linked-by-other-mutex", [] { fills_twice(Link::kOtherMutex); }},
          {"linked-by-future", [] { fills_twice(Link::kFuture); }},
          {"linked-by-join", [] { fills_twice(Link::kJoin); }},
          {"linked-by-mutex", [] { fills_twice(Link::kMutex); }},
          {"linked-by-own-wait", [] { fills_twice(Link::kOwnWait); }},
          {"linked-by-event", [] { fills_twice(Link::kEvent); }},
          {"linked-by-user-event", [] { fills_twice(Link::kUserEvent); }},
          {"polls-new-markers", polls_new_markers},
          {"polls-with-lock-held", polls_with_lock_held},
          {"watches-and-calls", [] { watches_memory(clFlush); }},
          {"watches-and-yields", [] { watches_memory([](auto) { std::this_thread::yield(); }); }},
          {"watches-calls-and-sleeps",
           [] {
             watches_memory([](cl_command_queue queue) {
               clFlush(queue);
               std::this_thread::sleep_for(1ms);
             });
           }},
          {"blocked-callback", blocked_callback},
          {"kernel-waits-for-host",
           [] { kernel_waits_for([](auto&, auto) { Flags::values[0] = 1; }); }},
          {"kernel-waits-for-thread", [] { kernel_waits_for(raise_from_a_thread); }},
          {"kernel-waits-for-kernel",
           [] { kernel_waits_for([](Flags& flags, auto) { flags.launch("raise"); }); }},
          {"kernel-waits-for-ever", [] { kernel_waits_for([](auto&, auto) {}); }},
          {"reused-thread-ids", [] { successive_threads(false); }},
          {"distinct-thread-ids", [] { successive_threads(true); }}};
}

}  // namespace subject
