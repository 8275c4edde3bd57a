#pragma once

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <new>

namespace benchmarks {

/// What `action` returns in a process that has `library` as its only OpenCL runtime; a default
/// value if that process fails.
template <class Action>
auto on_runtime(const char* library, Action action) {
  using Value = decltype(action());
  void* const shared =
      mmap(nullptr, sizeof(Value), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) return Value();
  auto* const value = new (shared) Value();
  const pid_t child = fork();
  if (child == 0) {
    setenv("OCL_ICD_VENDORS", library, 1);
    *value = action();
    _exit(0);
  }
  waitpid(child, nullptr, 0);
  return *value;
}

inline double peak_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return 1024.0 * static_cast<double>(usage.ru_maxrss);
}

template <class Action>
double milliseconds_of(Action action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

}  // namespace benchmarks
