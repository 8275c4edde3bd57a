// libmockdriver_turns.so, which `--threads turns` preloads into every process of a run. It hands
// the program's synchronisation, sleeps and clocks to the driver.
//
// A run also has shells, compilers and test runners in it, whose threads and timeouts must stay
// real. So the driver is started only in a process that has a GPU library: before main() if it is
// linked to one, and otherwise at the first thread that it creates after loading one.
//
// It must not need the C++ library: the program may bring a newer one than the system's.

#include <dlfcn.h>
#include <link.h>

#include <atomic>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <type_traits>

#include "mockdriver/os/turns_link.h"

namespace mockdriver::os {
namespace {

std::atomic<const ThreadFunctions*> hooks = nullptr;
[[gnu::tls_model("initial-exec")]] thread_local bool bypass = false;

TurnsLink shared{
    .real = {},
    .install = [](const ThreadFunctions* table) { hooks.store(table, std::memory_order_release); },
    .bypass = [] { return &bypass; }};

template <typename Function>
Function resolved(Function& slot, const char* name) {
  if (!slot) [[unlikely]] {
    // Before glibc 2.36, dlsym finds the oldest version of these.
    void* found = std::strncmp(name, "pthread_cond_", std::strlen("pthread_cond_")) == 0
                      ? dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2")
                      : nullptr;
    slot = reinterpret_cast<Function>(found ? found : dlsym(RTLD_NEXT, name));
  }
  return slot;
}

/// Code whose calls never go to the driver, because the driver itself calls it: a malloc other than
/// the C library's, and the unwinder. A thread must not be stopped with one of their locks held.
struct Exempt {
  std::uintptr_t begin = 0;
  std::uintptr_t size = 0;

  [[nodiscard]] bool contains(const void* code) const {
    return reinterpret_cast<std::uintptr_t>(code) - begin < size;
  }
};
Exempt allocator;
Exempt unwinder;
/// Only for sched_yield, which it calls in a leak check. Its other calls are the program's.
Exempt sanitizer;

int find_exempt_code(dl_phdr_info* module, std::size_t /*size*/, void* /*context*/) {
  const char* const name = module->dlpi_name;
  if (*name == '\0' || std::strstr(name, "/libc.so")) return 0;
  for (int i = 0; i < module->dlpi_phnum; ++i) {
    const ElfW(Phdr) & segment = module->dlpi_phdr[i];
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    const Exempt code{module->dlpi_addr + segment.p_vaddr, segment.p_memsz};
    if (std::strstr(name, "san.so") || std::strstr(name, "/libclang_rt.")) {
      sanitizer = code;
    } else if (code.contains(reinterpret_cast<const void*>(&std::malloc))) {
      allocator = code;
    }
    if (std::strstr(name, "/libgcc_s.so")) unwinder = code;
  }
  return 0;
}

int is_gpu_library(dl_phdr_info* module, std::size_t /*size*/, void* /*context*/) {
  for (const char* name : {"/libOpenCL.so", "/libze_loader.so", "/libur_loader.so", "/libsycl.so",
                           "/libmockdriver.so"}) {
    if (std::strstr(module->dlpi_name, name)) return 1;
  }
  return 0;
}

void start_driver_if_needed() {
  static std::atomic<bool> tried = false;
  if (tried || bypass || hooks.load()) return;
  const char* mode = std::getenv(kThreadsVariable);
  if (!mode || std::strcmp(mode, "turns") != 0 || dl_iterate_phdr(is_gpu_library, nullptr) == 0 ||
      tried.exchange(true)) {
    return;
  }
  Dl_info self{};
  dladdr(&shared, &self);
  const char* const slash = std::strrchr(self.dli_fname, '/');
  char path[PATH_MAX];
  static_cast<void>(std::snprintf(path, sizeof path, "%.*slibmockdriver.so",
                                  slash ? static_cast<int>(slash + 1 - self.dli_fname) : 0,
                                  self.dli_fname));
  // If it cannot be loaded, the loaders will fail in the same way, and the run says so.
  void* const driver = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (void* const start = driver ? dlsym(driver, kStartEngineSymbol) : nullptr) {
    reinterpret_cast<void (*)()>(start)();
  }
}

[[gnu::constructor]] void start_turns() { start_driver_if_needed(); }

template <auto kMember>
struct Named {};

/// Where the function `kMember` goes when `caller` calls it; null for the C library.
template <auto kMember>
[[gnu::always_inline]] inline const ThreadFunctions* route(const void* caller) {
  if constexpr (std::is_same_v<Named<kMember>, Named<&ThreadFunctions::pthread_create>>) {
    start_driver_if_needed();
  }
  if constexpr (std::is_same_v<Named<kMember>, Named<&ThreadFunctions::sched_yield>>) {
    if (sanitizer.contains(caller)) return nullptr;
  }
  const ThreadFunctions* const table = hooks.load(std::memory_order_acquire);
  const bool exempt = bypass || allocator.contains(caller) || unwinder.contains(caller);
  return exempt ? nullptr : table;
}

}  // namespace

#pragma GCC visibility push(default)

// Each ends in a tail call, so that a hook's caller is the program.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define MOCKDRIVER_FORWARD(Result, name, parameters, arguments)                                \
  Result forward_##name parameters __asm__(#name);                                             \
  Result forward_##name parameters {                                                           \
    const ThreadFunctions* table = route<&ThreadFunctions::name>(__builtin_return_address(0)); \
    return (table ? table->name : resolved(shared.real.name, #name))arguments;                 \
  }
MOCKDRIVER_THREAD_FUNCTIONS(MOCKDRIVER_FORWARD)
// NOLINTEND(bugprone-macro-parentheses)

extern "C" const TurnsLink* mockdriver_turns_link() {
#define MOCKDRIVER_RESOLVE(Result, name, parameters, arguments) resolved(shared.real.name, #name);
  MOCKDRIVER_THREAD_FUNCTIONS(MOCKDRIVER_RESOLVE)
  dl_iterate_phdr(find_exempt_code, nullptr);
  return &shared;
}

#pragma GCC visibility pop

}  // namespace mockdriver::os
