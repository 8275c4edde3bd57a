#include "mockdriver/os/self.h"

#include <dirent.h>
#include <pthread.h>
#include <unistd.h>

#include <charconv>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <memory>
#include <system_error>
#include <thread>

#include "mockdriver/os/files.h"

// Present only in programs that run with these sanitizers.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" [[gnu::weak, gnu::visibility("default")]] void __tsan_acquire(void*);
extern "C" [[gnu::weak, gnu::visibility("default")]] void __lsan_do_leak_check();
// NOLINTEND(bugprone-reserved-identifier)

namespace mockdriver::os {
namespace {

std::string read_proc_file(const std::string& path) { return try_read_file(path).value_or(""); }

/// The kernel's letter for the thread's state; 'X' if it is gone.
char state_of(ThreadId thread) {
  const std::string stat =
      read_proc_file("/proc/self/task/" + std::to_string(static_cast<int>(thread)) + "/stat");
  const std::size_t name_end = stat.rfind(')');
  return name_end != std::string::npos && name_end + 2 < stat.size() ? stat[name_end + 2] : 'X';
}

// The kernel encodes a thread's id in the id of its scheduler clock.
clockid_t clock_of(ThreadId thread) {
  return static_cast<clockid_t>((~static_cast<unsigned>(thread) << 3U) | 6U);
}
ThreadId thread_of(clockid_t clock) {
  return static_cast<ThreadId>(~static_cast<unsigned>(clock) >> 3U);
}

std::chrono::nanoseconds read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

std::int32_t own_pid() { return getpid(); }
std::int32_t parent_pid() { return getppid(); }

std::vector<std::string> own_arguments() {
  const std::string all = read_proc_file("/proc/self/cmdline");
  std::vector<std::string> arguments;
  for (std::size_t at = 0; at < all.size(); at += arguments.back().size() + 1) {
    arguments.emplace_back(all.c_str() + at);
  }
  return arguments;
}

bool under_memory_checker() {
  const char* preloaded = std::getenv("LD_PRELOAD");
  return __lsan_do_leak_check != nullptr || (preloaded && std::strstr(preloaded, "vgpreload_"));
}

void on_process_exit(void (*handler)(int status)) {
  on_exit([](int status, void* function) { reinterpret_cast<void (*)(int)>(function)(status); },
          reinterpret_cast<void*>(handler));
}

void around_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
  pthread_atfork(before, in_parent, in_child);
}

void end_process(int status) { _exit(status); }

std::vector<ThreadId> other_threads(ThreadId ours) {
  std::vector<ThreadId> threads;
  const std::unique_ptr<DIR, int (*)(DIR*)> tasks(opendir("/proc/self/task"), &closedir);
  if (!tasks) return threads;
  while (const dirent* task = readdir(tasks.get())) {
    int id = 0;
    std::from_chars(task->d_name, task->d_name + std::strlen(task->d_name), id);
    const auto thread = static_cast<ThreadId>(id);
    if (id == 0 || thread == ours) continue;
    if (const char state = state_of(thread); state != 'X' && state != 'Z') {
      threads.push_back(thread);
    }
  }
  // ThreadSanitizer starts a thread of its own just before the program's first.
  if (__tsan_acquire && threads.size() > 1) threads.erase(threads.begin() + 1);
  return threads;
}

bool is_asleep(ThreadId thread) { return state_of(thread) == 'S'; }

std::chrono::nanoseconds cpu_time() { return read_clock(CLOCK_PROCESS_CPUTIME_ID); }

std::chrono::nanoseconds cpu_time(ThreadId thread) { return read_clock(clock_of(thread)); }

ThreadId start_background_thread(std::function<void()> body) {
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  // A callback that crashes must still reach the program's handlers.
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  ThreadId started{};
  try {
    std::thread thread(std::move(body));
    clockid_t clock{};
    pthread_getcpuclockid(thread.native_handle(), &clock);
    started = thread_of(clock);
    thread.detach();
  } catch (const std::system_error&) {
    started = ThreadId::kNone;
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return started;
}

}  // namespace mockdriver::os
