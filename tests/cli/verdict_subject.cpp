// An OpenCL program for the tests of verdicts and crashes. Each argument is one step, done in
// order.

#include <CL/cl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "tests/os/lingering_thread.h"

namespace {

struct Session {
  cl_device_id device = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
};
/// On the heap and gone by the end, so that it keeps nothing reachable.
std::unique_ptr<Session> session;

cl_command_queue new_queue() {
  return clCreateCommandQueueWithProperties(session->context, session->device, nullptr, nullptr);
}

void open_session() {
  session = std::make_unique<Session>();
  cl_platform_id platform = nullptr;
  clGetPlatformIDs(1, &platform, nullptr);
  if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &session->device, nullptr) != 0) _exit(3);
  session->context = clCreateContext(nullptr, 1, &session->device, nullptr, nullptr, nullptr);
  session->queue = new_queue();
}

cl_mem new_buffer(cl_mem_flags flags = 0) {
  return clCreateBuffer(session->context, flags, 64, nullptr, nullptr);
}

void fill(cl_command_queue queue, cl_mem buffer, cl_event* event = nullptr) {
  const int value = 1;
  clEnqueueFillBuffer(queue, buffer, &value, sizeof value, 0, 64, 0, nullptr, event);
}

// Who holds a buffer at exit.

void keep_behind_pointers() {
  static auto* const cache = new std::map<int, std::list<std::shared_ptr<cl_mem>>>;
  (*cache)[1].push_back(std::make_shared<cl_mem>(new_buffer()));
}

void keep_in_thread_local() { [[maybe_unused]] thread_local cl_mem volatile kept = new_buffer(); }

void keep_in_own_heap() {
  static auto* const arena = static_cast<cl_mem*>(
      mmap(nullptr, 1U << 20U, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  arena[1000] = new_buffer();
}

void lose_with_destroyed_global() {
  static std::vector<cl_mem> buffers;
  buffers.assign(8, new_buffer());
}

void lose_in_every_frame() {
  static cl_mem volatile latest = nullptr;
  for (int frame = 0; frame < 3; ++frame) latest = new_buffer();
  static_cast<void>(latest);
}

/// Leaves the handle all over a thread's stack.
void lose_on_joined_thread() {
  std::thread([] {
    mockdriver::os::linger_after_join();
    std::array<cl_mem volatile, 1024> copies{};
    std::ranges::fill(copies, new_buffer());
  }).join();
}

void keep_on_live_thread() {
  std::promise<void> made;
  std::thread([&] {
    [[maybe_unused]] cl_mem volatile const kept = new_buffer();
    made.set_value();
    for (;;) pause();
  }).detach();
  made.get_future().wait();
}

constexpr std::size_t kSlots = 9;
constexpr std::size_t kBlockBytes = kSlots * sizeof(cl_mem);

/// Frees a block that is full of a new buffer's handle. The allocator hands it out next.
void leave_handle_in_freed_block() { const std::vector<cl_mem> slots(kSlots, new_buffer()); }

/// A block that the program keeps takes the place of such a freed one, and is never written.
template <void* (*Allocate)()>
void lose_under_kept_block() {
  leave_handle_in_freed_block();
  [[maybe_unused]] static void* volatile const kept = Allocate();
}

void* by_malloc() { return std::malloc(kBlockBytes); }
/// The last slot is then among the bytes that the allocator adds.
void* by_new() { return new cl_mem[kSlots - 1]; }
void* by_aligned_alloc() { return std::aligned_alloc(sizeof(cl_mem), kBlockBytes); }
void* by_posix_memalign() {
  void* block = nullptr;
  return posix_memalign(&block, sizeof(cl_mem), kBlockBytes) == 0 ? block : nullptr;
}

/// The block is too large for the allocator's caches, so it shrinks and grows in place.
void regrow(bool keeps_first) {
  constexpr std::size_t kMany = 4000;
  cl_mem buffer = new_buffer();
  static cl_mem* volatile slots = static_cast<cl_mem*>(std::malloc(kMany * sizeof(cl_mem)));
  slots[0] = keeps_first ? buffer : nullptr;
  slots[kMany / 2] = buffer;
  for (const std::size_t count : {std::size_t{1}, kMany}) {
    // NOLINTNEXTLINE(bugprone-suspicious-realloc-usage)
    slots = static_cast<cl_mem*>(std::realloc(slots, count * sizeof(cl_mem)));
  }
}

// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks)
void lose_structure() {
  struct Owner {
    cl_command_queue queue = new_queue();
    std::vector<cl_mem> buffers = {new_buffer(), new_buffer()};
  };
  static_cast<void>(new Owner);
}

void lose_in_cycle() {
  struct Node {
    cl_mem buffer = nullptr;
    Node* other = nullptr;
  };
  auto* const first = new Node{new_buffer()};
  first->other = new Node{nullptr, first};
}
// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)

// Other mistakes.

void branch_on_unwritten_byte() {
  const std::unique_ptr<char> byte(new char);
  // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult)
  if (*byte == 1) std::puts("one");
}

void race_with_no_wait() {
  cl_command_queue other = new_queue();
  cl_mem buffer = new_buffer();
  fill(session->queue, buffer);
  fill(other, buffer);
  clReleaseMemObject(buffer);
  clReleaseCommandQueue(other);
}

void wait_with_no_flush() {
  cl_command_queue other = new_queue();
  cl_mem buffer = new_buffer();
  cl_event filled = nullptr;
  fill(other, buffer, &filled);
  clEnqueueBarrierWithWaitList(session->queue, 1, &filled, nullptr);
  std::printf("the wait gave %d\n", clFinish(session->queue));
  clReleaseEvent(filled);
  clReleaseMemObject(buffer);
  clReleaseCommandQueue(other);
}

void keep_ten_events() {
  std::vector<cl_event> events(10);
  for (cl_event& event : events) {
    clEnqueueMarkerWithWaitList(session->queue, 0, nullptr, &event);
    clFinish(session->queue);
  }
  for (cl_event event : events) clReleaseEvent(event);
}

/// Mapping host memory cannot fail for want of address space, so it has no code for that.
void map_two_buffers() {
  for (const cl_mem_flags flags : {cl_mem_flags{0}, cl_mem_flags{CL_MEM_ALLOC_HOST_PTR}}) {
    cl_mem buffer = new_buffer(flags);
    cl_int error = CL_SUCCESS;
    void* const bytes = clEnqueueMapBuffer(session->queue, buffer, CL_TRUE, CL_MAP_READ, 0, 64, 0,
                                           nullptr, nullptr, &error);
    if (error == CL_MAP_FAILURE && flags != 0) std::abort();
    if (bytes) clEnqueueUnmapMemObject(session->queue, buffer, bytes, 0, nullptr, nullptr);
    clReleaseMemObject(buffer);
  }
}

// Crashes and hangs.

[[noreturn]] void sleep_for_ever() {
  for (;;) pause();
}

void start_sleeping_thread() {
  std::promise<void> started;
  std::thread([&] {
    clFlush(session->queue);
    started.set_value();
    sleep_for_ever();
  }).detach();
  started.get_future().wait();
}

void write_to_null() {
  int* volatile nowhere = nullptr;
  *nowhere = 1;  // NOLINT(clang-analyzer-core.NullDereference)
}

void call_null() {
  void (*volatile nothing)() = nullptr;
  nothing();  // NOLINT(clang-analyzer-core.CallAndMessage)
}

int overflow_stack(int depth) { return depth < 0 ? 0 : overflow_stack(depth + 1) + 1; }

void smash_stack_and_abort() {
  *(static_cast<void* volatile*>(__builtin_frame_address(0)) + 1) = reinterpret_cast<void*>(64);
  std::abort();
}

void say_mine_and_exit(int /*signal*/) { _exit(write(1, "mine\n", 5) == 5 ? 42 : 43); }

void say_mine_and_raise(int signal) {
  if (write(1, "mine\n", 5) != 5) _exit(43);
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

void drop_root() {
  constexpr uid_t kNobody = 65534;
  if (setgid(kNobody) != 0 || setuid(kNobody) != 0) _exit(4);
}

void use_many_buffers() {
  std::vector<cl_mem> buffers(5000);
  for (cl_mem& buffer : buffers) buffer = new_buffer();
  for (cl_mem buffer : buffers) clReleaseMemObject(buffer);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> before_the_driver = {
      {"handler-exits", [] { static_cast<void>(std::signal(SIGSEGV, say_mine_and_exit)); }},
      {"handler-raises", [] { static_cast<void>(std::signal(SIGSEGV, say_mine_and_raise)); }},
      {"drop-root", drop_root},
  };
  const std::map<std::string, void (*)()> steps = {
      {"start", [] {}},
      {"keep", keep_behind_pointers},
      {"keep-thread-local", keep_in_thread_local},
      {"keep-own-heap", keep_in_own_heap},
      {"lose", [] { new_buffer(); }},
      {"lose-with-global", lose_with_destroyed_global},
      {"lose-each-frame", lose_in_every_frame},
      {"lose-structure", lose_structure},
      {"lose-on-joined-thread", lose_on_joined_thread},
      {"keep-on-live-thread", keep_on_live_thread},
      {"lose-cycle", lose_in_cycle},
      {"lose-under-malloc", lose_under_kept_block<by_malloc>},
      {"lose-under-new", lose_under_kept_block<by_new>},
      {"lose-under-aligned-alloc", lose_under_kept_block<by_aligned_alloc>},
      {"lose-under-posix-memalign", lose_under_kept_block<by_posix_memalign>},
      {"lose-under-realloc", [] { regrow(false); }},
      {"keep-through-realloc", [] { regrow(true); }},
      {"branch-on-unwritten", branch_on_unwritten_byte},
      {"race", race_with_no_wait},
      {"no-flush", wait_with_no_flush},
      {"ten-events", keep_ten_events},
      {"map", map_two_buffers},
      {"many", use_many_buffers},
      {"pending", [] { fill(session->queue, new_buffer()); }},
      {"thread", start_sleeping_thread},
      {"segv", write_to_null},
      {"call-null", call_null},
      {"overflow", [] { overflow_stack(0); }},
      {"smash", smash_stack_and_abort},
      {"sleep", [] { sleep_for_ever(); }},
  };
  int status = 0;
  for (const std::string argument : std::vector(argv + 1, argv + argc)) {
    if (argument == "fail") {
      status = 7;
    } else if (before_the_driver.contains(argument)) {
      before_the_driver.at(argument)();
    } else {
      if (!session) open_session();
      steps.at(argument)();
    }
  }
  if (session) {
    clReleaseCommandQueue(session->queue);
    clReleaseContext(session->context);
  }
  return status;
}
