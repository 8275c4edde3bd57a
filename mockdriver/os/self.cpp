#include "mockdriver/os/self.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "mockdriver/os/files.h"
#include "mockdriver/os/process_memory.h"

// Present only in programs that run with these sanitizers.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" [[gnu::weak, gnu::visibility("default")]] void __tsan_acquire(void*);
extern "C" [[gnu::weak, gnu::visibility("default")]] void __lsan_do_leak_check();
extern "C" [[gnu::weak, gnu::visibility("default")]] void* __asan_region_is_poisoned(void*,
                                                                                     std::size_t);
// NOLINTEND(bugprone-reserved-identifier)

namespace mockdriver::os {
namespace {

std::string read_proc_file(const std::string& path) { return try_read_file(path).value_or(""); }

std::vector<std::string> arguments_of(const std::string& process) {
  const std::string all = read_proc_file("/proc/" + process + "/cmdline");
  std::vector<std::string> arguments;
  for (std::size_t at = 0; at < all.size(); at += arguments.back().size() + 1) {
    arguments.emplace_back(all.c_str() + at);
  }
  return arguments;
}

}  // namespace

std::int32_t own_pid() { return getpid(); }
std::int32_t parent_pid() { return getppid(); }

std::vector<std::string> own_arguments() { return arguments_of("self"); }

std::vector<std::vector<std::string>> arguments_of_ancestors() {
  constexpr std::size_t kMostAncestors = 8;
  std::vector<std::vector<std::string>> ancestors;
  for (long pid = parent_pid(); pid > 1 && ancestors.size() < kMostAncestors;) {
    std::vector<std::string> arguments = arguments_of(std::to_string(pid));
    const std::string status = read_proc_file("/proc/" + std::to_string(pid) + "/status");
    if (arguments.empty() || status.starts_with(std::string("Name:\t") + kSupervisorName + '\n'))
      break;
    ancestors.push_back(std::move(arguments));
    constexpr std::string_view kParent = "\nPPid:";
    const std::size_t at = status.find(kParent);
    pid = at == std::string::npos ? 0 : std::strtol(&status[at + kParent.size()], nullptr, 10);
  }
  return ancestors;
}

bool is_root() { return geteuid() == 0; }

bool under_memory_checker() {
  const char* preloaded = std::getenv("LD_PRELOAD");
  return __lsan_do_leak_check != nullptr || (preloaded && std::strstr(preloaded, "vgpreload_"));
}

bool is_in_leak_checker(const void* code) {
  Dl_info checker{};
  Dl_info other{};
  return __lsan_do_leak_check && dladdr(reinterpret_cast<void*>(&__lsan_do_leak_check), &checker) &&
         dladdr(code, &other) && checker.dli_fbase == other.dli_fbase;
}

bool under_thread_sanitizer() { return __tsan_acquire != nullptr; }

std::size_t addressable_bytes(std::uintptr_t begin, std::size_t size) {
  const void* const bad = __asan_region_is_poisoned
                              ? __asan_region_is_poisoned(reinterpret_cast<void*>(begin), size)
                              : nullptr;
  return bad ? std::min(size, reinterpret_cast<std::uintptr_t>(bad) - begin) : size;
}

void on_process_exit(void (*handler)(int status)) {
  on_exit([](int status, void* function) { reinterpret_cast<void (*)(int)>(function)(status); },
          reinterpret_cast<void*>(handler));
}

void around_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
  pthread_atfork(before, in_parent, in_child);
}

void end_process(int status) { _exit(status); }

std::chrono::nanoseconds raw_monotonic_time() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_RAW, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

bool has_children() {
  siginfo_t child{};
  return waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
}

bool has_alarm() {
  itimerval timer{};
  getitimer(ITIMER_REAL, &timer);
  return timerisset(&timer.it_value) || !read_proc_file("/proc/self/timers").empty();
}

bool is_shared_memory(std::uintptr_t address) {
  return std::ranges::any_of(own_mappings(), [&](const Mapping& mapping) {
    return mapping.type == Mapping::Type::kShared && mapping.span.contains(address);
  });
}

bool is_debugged() {
  return read_proc_file("/proc/self/status").find("TracerPid:\t0\n") == std::string::npos;
}

}  // namespace mockdriver::os
