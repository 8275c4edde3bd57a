// libmockdriver_heap.so, which --heap-leaks preloads into every process of a run.
//
// A process with no LeakSanitizer of its own is started again with one preloaded; choosing here
// lets one script mix both kinds of program. The check runs after every destructor, only where the
// driver was loaded, and leaves the exit status alone.
//
// This code runs before the C library's initialisers, so it uses little of that library, and none
// of the C++ one.

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <climits>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include "mockdriver/os/heap_log.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers' own names.
extern "C" {
#pragma GCC visibility push(default)
[[gnu::weak]] int __lsan_do_recoverable_leak_check();
[[gnu::weak]] void __lsan_do_leak_check();
[[gnu::weak]] void __sanitizer_set_report_fd(void* descriptor);
[[gnu::weak]] void __sanitizer_set_death_callback(void (*callback)());
[[gnu::weak]] void __asan_init();
[[gnu::weak]] void __tsan_init();
[[gnu::weak]] void __msan_init();

/// On its own, LeakSanitizer must not change how the program crashes or runs out of memory.
const char* __lsan_default_options() {
  return __asan_init ? ""
                     : "symbolize=0:allocator_may_return_null=1:handle_segv=0:handle_sigbus=0:"
                       "handle_sigfpe=0:use_sigaltstack=0";
}
#pragma GCC visibility pop
}
// NOLINTEND(bugprone-reserved-identifier)

namespace mockdriver::os::heap_log {
namespace {

constexpr const char* kTraced = "LeakSanitizer cannot run under a debugger or strace";

char folder[PATH_MAX];
const char* unchecked_because = nullptr;
bool has_own_sanitizer = false;
int first_pid = 0;
int exit_status = 0;

/// Every module seen so far. Adapters are unloaded before exit, and stacks still point into them.
struct Module {
  std::uintptr_t start;
  std::uintptr_t end;
  std::uintptr_t bias;
  const char* path;
};
constexpr std::size_t kMostModules = 4096;
Module modules[kMostModules];
std::size_t module_count = 0;
char paths[kMostModules * 128];
std::size_t paths_used = 0;
pthread_mutex_t modules_lock = PTHREAD_MUTEX_INITIALIZER;

char* value_in(char** environment, const char* name) {
  const std::size_t length = std::strlen(name);
  for (; *environment; ++environment) {
    if (std::strncmp(*environment, name, length) == 0 && (*environment)[length] == '=') {
      return *environment + length + 1;
    }
  }
  return nullptr;
}

bool is_traced() {
  char status[4096] = {};
  const int descriptor = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return false;
  const bool was_read = read(descriptor, status, sizeof status - 1) > 0;
  close(descriptor);
  return was_read && std::strstr(status, "TracerPid:") && !std::strstr(status, "TracerPid:\t0\n");
}

const char* keep_path(const char* name) {
  char resolved[PATH_MAX];
  if (*name != '/') name = realpath(*name == '\0' ? "/proc/self/exe" : name, resolved);
  if (!name) return nullptr;
  const std::size_t size = std::strlen(name) + 1;
  if (size > sizeof paths - paths_used) return nullptr;
  paths_used += size;
  return static_cast<const char*>(std::memcpy(paths + paths_used - size, name, size));
}

int remember_module(dl_phdr_info* info, std::size_t /*size*/, void* /*context*/) {
  Module module{UINTPTR_MAX, 0, info->dlpi_addr, nullptr};
  for (int i = 0; i < info->dlpi_phnum; ++i) {
    const ElfW(Phdr) & segment = info->dlpi_phdr[i];
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    const std::uintptr_t start = module.bias + segment.p_vaddr;
    if (start < module.start) module.start = start;
    if (start + segment.p_memsz > module.end) module.end = start + segment.p_memsz;
  }
  for (std::size_t i = 0; i < module_count; ++i) {
    if (modules[i].start == module.start && modules[i].end == module.end) return 0;
  }
  if (module.end == 0 || module_count == kMostModules) return 0;
  module.path = keep_path(info->dlpi_name);
  if (module.path) modules[module_count++] = module;
  return 0;
}

void remember_modules() {
  pthread_mutex_lock(&modules_lock);
  dl_iterate_phdr(remember_module, nullptr);
  pthread_mutex_unlock(&modules_lock);
}

/// Takes the addresses of unloaded code, so that no later module can be mistaken for it.
void reserve_unloaded_code() {
  const auto page = static_cast<std::uintptr_t>(getpagesize());
  pthread_mutex_lock(&modules_lock);
  for (std::size_t i = 0; i < module_count; ++i) {
    auto* start = reinterpret_cast<void*>(modules[i].start / page * page);
    const std::size_t size = modules[i].end - (modules[i].start / page * page);
    void* taken = mmap(start, size, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
    if (taken != MAP_FAILED && taken != start) munmap(taken, size);
  }
  pthread_mutex_unlock(&modules_lock);
}

bool driver_is_loaded() {
  for (std::size_t i = 0; i < module_count; ++i) {
    if (std::strstr(modules[i].path, "/libmockdriver.so")) return true;
  }
  return false;
}

int open_log() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  char path[PATH_MAX + 64];
  static_cast<void>(std::snprintf(path, sizeof path, "%s/%d-%012ld%09ld%s", folder, getpid(),
                                  now.tv_sec, now.tv_nsec, kFileExtension));
  return open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
}

void check_heap(int log) {
  for (std::size_t i = 0; i < module_count; ++i) {
    const Module& module = modules[i];
    dprintf(log, "%s%lx %lx %lx %s\n", kModule, module.start, module.end, module.bias, module.path);
  }
  // If the sanitizer gives up, it ends the process.
  static_cast<void>(std::fflush(nullptr));
  __sanitizer_set_death_callback([] { _exit(exit_status); });
  __sanitizer_set_report_fd(reinterpret_cast<void*>(std::intptr_t{log}));
  __lsan_do_recoverable_leak_check();
  dprintf(log, "\n%s\n", kEnd);
}

void at_exit(int status, void* /*context*/) {
  exit_status = status;
  remember_modules();
  if (!driver_is_loaded()) {
    // The check that its own sanitizer would have made, had we not taken it over.
    if (has_own_sanitizer) __lsan_do_leak_check();
    return;
  }
  const int log = open_log();
  if (log < 0) return;
  if (is_traced()) unchecked_because = kTraced;
  if (unchecked_because) {
    dprintf(log, "%s%s\n", kUnchecked, unchecked_because);
  } else if (getpid() != first_pid) {
    dprintf(log, "%s\n", kForked);
  } else {
    check_heap(log);
  }
}

/// A preloaded library cannot take such a malloc over.
bool program_defines_malloc() {
  Dl_info info{};
  void* symbol = nullptr;
  void* module = nullptr;
  const auto* address = reinterpret_cast<const void*>(&std::malloc);
  return dladdr1(address, &info, &symbol, RTLD_DL_SYMENT) != 0 && symbol &&
         static_cast<const ElfW(Sym)*>(symbol)->st_shndx != SHN_UNDEF &&
         dladdr1(address, &info, &module, RTLD_DL_LINKMAP) != 0 &&
         *static_cast<const link_map*>(module)->l_name == '\0';
}

/// Returns only if it fails. The runtime goes last in LD_PRELOAD, after two separators as a mark.
void restart_with(const char* runtime, const char* preload, char** argv, char** environment) {
  static char self[PATH_MAX];
  static char entry[4 * PATH_MAX];
  if (readlink("/proc/self/exe", self, sizeof self - 1) <= 0) return;
  if (std::strlen(preload) + std::strlen(runtime) + 16 > sizeof entry) return;
  char* end = stpcpy(entry, "LD_PRELOAD=");
  const char* original = preload - (end - entry);
  stpcpy(stpcpy(stpcpy(end, preload), ": "), runtime);
  char** slot = environment;
  while (*slot != original) ++slot;
  char* saved = *slot;
  *slot = entry;
  execve(self, argv, environment);
  *slot = saved;
}

/// Why this process cannot be checked, or null.
const char* obtain_sanitizer(char** argv, char** environment) {
  char* preload = value_in(environment, "LD_PRELOAD");
  if (!preload) return "LD_PRELOAD is not set";
  if (std::strstr(preload, "vgpreload")) return "LeakSanitizer cannot run under valgrind";
  if (__tsan_init) return "LeakSanitizer cannot run beside ThreadSanitizer";
  if (__msan_init) return "LeakSanitizer cannot run beside MemorySanitizer";

  const char* runtime = value_in(environment, kRuntimeVariable);
  if (!runtime || *runtime == '\0') runtime = "liblsan.so.0";
  if (char* mark = std::strstr(preload, ": "); mark && std::strcmp(mark + 2, runtime) == 0) {
    *mark = '\0';  // Children choose for themselves.
    return __lsan_do_leak_check ? nullptr
                                : "LeakSanitizer's runtime was not found: install liblsan0, or set "
                                  "MOCKDRIVER_LSAN_LIBRARY";
  }
  if (__lsan_do_leak_check) {
    has_own_sanitizer = true;
    return nullptr;
  }
  if (is_traced()) return kTraced;
  if (program_defines_malloc()) {
    return "it has a malloc of its own; if that is from -static-libasan, link with -rdynamic";
  }
  if (getauxval(AT_BASE) != 0) restart_with(runtime, preload, argv, environment);
  return "the program could not be started again with LeakSanitizer preloaded";
}

[[gnu::constructor]] void start(int /*argc*/, char** argv, char** environment) {
  const char* directory = value_in(environment, kDirectoryVariable);
  if (!directory || std::strlen(directory) >= sizeof folder) return;
  std::memcpy(folder, directory, std::strlen(directory) + 1);
  first_pid = getpid();
  unchecked_because = obtain_sanitizer(argv, environment);
  if (!unchecked_because) start_listing_blocks();
  // Registered first and tied to no module, it runs last.
  on_exit(at_exit, nullptr);
}

}  // namespace
}  // namespace mockdriver::os::heap_log

extern "C" [[gnu::visibility("default")]] int dlclose(void* handle) noexcept {
  const auto next = reinterpret_cast<int (*)(void*)>(dlsym(RTLD_NEXT, "dlclose"));
  mockdriver::os::heap_log::remember_modules();
  const int result = next(handle);
  mockdriver::os::heap_log::reserve_unloaded_code();
  return result;
}
