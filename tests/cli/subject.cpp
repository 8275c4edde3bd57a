// The program that the command's tests run. Each argument is one step, done in order.

#include <CL/cl.h>
#include <dlfcn.h>
#include <level_zero/ze_api.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>

namespace {

ze_driver_handle_t driver;
ze_device_handle_t device;
ze_context_handle_t context;
ze_event_pool_handle_t pool;
void* volatile sink;

void require(ze_result_t result) {
  if (result != ZE_RESULT_SUCCESS) std::exit(3);
}

void set_up() {
  std::uint32_t one = 1;
  require(zeInit(0));
  require(zeDriverGet(&one, &driver));
  require(zeDeviceGet(driver, &one, &device));
  const ze_context_desc_t context_desc{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  require(zeContextCreate(driver, &context_desc, &context));
  const ze_event_pool_desc_t pool_desc{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr,
                                       ZE_EVENT_POOL_FLAG_HOST_VISIBLE, 1U << 16U};
  require(zeEventPoolCreate(context, &pool_desc, 0, nullptr, &pool));
}

ze_event_handle_t make_event() {
  static std::uint32_t index = 0;
  const ze_event_desc_t desc{ZE_STRUCTURE_TYPE_EVENT_DESC, nullptr, index++};
  ze_event_handle_t event = nullptr;
  require(zeEventCreate(pool, &desc, &event));
  return event;
}

void list_devices() {
  std::uint32_t drivers = 0;
  require(zeDriverGet(&drivers, nullptr));
  ze_device_properties_t properties{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
  require(zeDeviceGetProperties(device, &properties));
  cl_uint platforms = 0;
  clGetPlatformIDs(0, nullptr, &platforms);
  std::printf("%u driver, %u platform, %s\n", drivers, platforms, properties.name);
}

[[gnu::always_inline]] inline ze_context_handle_t make_context() {
  const ze_context_desc_t desc{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  ze_context_handle_t made = nullptr;
  require(zeContextCreate(driver, &desc, &made));
  return made;
}

void use_event() { require(zeEventDestroy(make_event())); }
void leak_context() { make_context(); }
void keep_context() { sink = make_context(); }

void leak_many_events() {
  for (int i = 0; i < 60'000; ++i) make_event();
}

void say_ready_and_block() {
  std::puts("ready");
  static_cast<void>(std::fflush(stdout));
  for (;;) pause();
}

/// Another thread could still signal the event, so this is no certain deadlock.
void wait_for_ever() {
  std::thread([] { pause(); }).detach();
  zeEventHostSynchronize(make_event(), UINT64_MAX);
}

void wait_behind_a_barrier() {
  std::thread([] { pause(); }).detach();
  const ze_command_queue_desc_t desc{ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
  ze_command_list_handle_t list = nullptr;
  require(zeCommandListCreateImmediate(context, device, &desc, &list));
  std::array events = {make_event(), make_event()};
  require(zeCommandListAppendBarrier(list, events[1], 1, events.data()));
  zeEventHostSynchronize(events[1], UINT64_MAX);
}

void run_endless_kernel() {
  cl_platform_id platform = nullptr;
  cl_device_id cl_device = nullptr;
  clGetPlatformIDs(1, &platform, nullptr);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &cl_device, nullptr);
  cl_context cl = clCreateContext(nullptr, 1, &cl_device, nullptr, nullptr, nullptr);
  const char* source = "kernel void endless(volatile global int* p) { while (*p == 0) {} }";
  cl_program program = clCreateProgramWithSource(cl, 1, &source, nullptr, nullptr);
  clBuildProgram(program, 0, nullptr, "", nullptr, nullptr);
  cl_kernel kernel = clCreateKernel(program, "endless", nullptr);
  int zero = 0;
  cl_mem flag = clCreateBuffer(cl, CL_MEM_COPY_HOST_PTR, sizeof zero, &zero, nullptr);
  clSetKernelArg(kernel, 0, sizeof(cl_mem), &flag);
  cl_command_queue queue = clCreateCommandQueueWithProperties(cl, cl_device, nullptr, nullptr);
  clEnqueueTask(queue, kernel, 0, nullptr, nullptr);
  clFinish(queue);
}

/// Reads the device's timer before and after a millisecond.
void print_clock() {
  std::uint64_t host = 0;
  std::uint64_t before = 0;
  std::uint64_t after = 0;
  ze_event_handle_t never = make_event();
  require(zeDeviceGetGlobalTimestamps(device, &host, &before));
  zeEventHostSynchronize(never, 1'000'000);
  require(zeDeviceGetGlobalTimestamps(device, &host, &after));
  require(zeEventDestroy(never));
  std::puts(after < before ? "wrapped" : "rose");
}

void time_a_timeout() {
  constexpr std::chrono::nanoseconds kTimeout = std::chrono::milliseconds(20);
  ze_event_handle_t never = make_event();
  const auto start = std::chrono::steady_clock::now();
  zeEventHostSynchronize(never, kTimeout.count());
  std::puts(std::chrono::steady_clock::now() - start >= kTimeout ? "lasted" : "ended early");
  require(zeEventDestroy(never));
}

/// The thread's stack goes with it, and so does every stale copy of a pointer.
template <void (*kStep)()>
void on_a_thread() {
  std::thread(kStep).join();
  sink = nullptr;
}

void lose_block() { sink = new char[24]; }

void overflow_block() {
  sink = new char[8];
  static_cast<char*>(sink)[8] = 1;
}

void lose_cycle() {
  auto* queue = new std::array<void*, 2>();
  auto* event = new std::array<void*, 5>();
  queue->front() = event;
  event->front() = queue;
  sink = queue;
}

/// The driver has seen both blocks' addresses, and must not keep them alive.
void lose_what_the_driver_saw() {
  const ze_command_queue_desc_t desc{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                     .mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS};
  ze_command_list_handle_t list = nullptr;
  require(zeCommandListCreateImmediate(context, device, &desc, &list));
  require(zeCommandListAppendMemoryCopy(list, new char[100], new char[100](), 100, nullptr, 0,
                                        nullptr));
  require(zeCommandListDestroy(list));
}

void lose_in_plugin() {
  void* plugin = dlopen(PLUGIN_PATH, RTLD_NOW);
  if (!plugin) std::exit(4);
  reinterpret_cast<void (*)()>(dlsym(plugin, "lose_in_unloaded_code"))();
  dlclose(plugin);
}

void fork_and_use_event() {
  if (fork() == 0) {
    use_event();
    std::exit(0);
  }
  wait(nullptr);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> steps = {
      {"list", list_devices},
      {"use", use_event},
      {"leak", leak_context},
      {"keep", keep_context},
      {"leak-many", leak_many_events},
      {"misuse", [] { zeEventHostSignal(nullptr); }},
      {"crash", [] { static_cast<void>(std::raise(SIGKILL)); }},
      {"abort", [] { std::abort(); }},
      {"fail", [] { std::exit(7); }},
      {"block", say_ready_and_block},
      {"wait", wait_for_ever},
      {"wait-behind-barrier", wait_behind_a_barrier},
      {"endless-kernel", run_endless_kernel},
      {"clock", print_clock},
      {"time-out", time_a_timeout},
      {"fork", fork_and_use_event},
      {"lose", on_a_thread<lose_block>},
      {"lose-cycle", on_a_thread<lose_cycle>},
      {"lose-copied", on_a_thread<lose_what_the_driver_saw>},
      {"lose-in-plugin", on_a_thread<lose_in_plugin>},
      {"overflow", overflow_block},
  };
  set_up();
  for (int i = 1; i < argc; ++i) {
    if (const auto step = steps.find(argv[i]); step != steps.end()) step->second();
  }
  require(zeEventPoolDestroy(pool));
  require(zeContextDestroy(context));
}
