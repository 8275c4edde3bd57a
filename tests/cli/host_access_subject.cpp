// A program that does what programs do, while a fill is pending on the same page as its data.

#include <CL/cl.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <thread>
#include <vector>

#include "fixtures/programs/modes.h"
#include "fixtures/regressions/planted/opencl_session.h"
#include "mockdriver/control/control.h"

namespace {

using planted::check;
using planted::kBytes;

constexpr std::size_t kSize = 8192;

/// The fill writes the `kBytes` from `busy` on, and the host may use the rest.
struct Pending {
  Pending() {
    session.at_end([this] { clSVMFree(session.context, bytes); });
    fill(busy, kBytes);
  }

  void fill(void* target, std::size_t size) const {
    check(clEnqueueSVMMemFill(queue, target, &planted::kValue, 1, size, 0, nullptr, nullptr));
    check(clFlush(queue));
  }

  planted::cl::Session session;
  cl_command_queue queue = session.queue();
  char* const bytes =
      static_cast<char*>(clSVMAlloc(session.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, kSize, 0));
  char* const busy = bytes + 1024;
};

template <typename T>
T touch(const char* at) {
  return *reinterpret_cast<const volatile T*>(at);
}

bool neighbours() {
  const Pending work;
  std::memset(work.bytes, 1, 1024);
  std::memset(work.busy + kBytes, 1, kSize - 1024 - kBytes);
  return touch<char>(work.busy - 1) == 1 && touch<char>(work.busy + kBytes) == 1;
}

/// Only its last bytes are the fill's.
bool wide_load() {
  const Pending work;
  work.fill(work.bytes + 7, 1);
  touch<std::uint64_t>(work.bytes);
  return true;
}

bool system_calls() {
  const Pending work;
  std::array<int, 2> pipe_ends{};
  std::memcpy(work.bytes, "text", 4);
  const iovec part{work.bytes + 16, 4};
  return pipe(pipe_ends.data()) == 0 && write(pipe_ends[1], work.bytes, 4) == 4 &&
         readv(pipe_ends[0], &part, 1) == 4 && std::memcmp(work.bytes + 16, "text", 4) == 0;
}

bool writes_result_to_file() {
  const Pending work;
  return write(open("/dev/null", O_WRONLY), work.busy, kBytes) == kBytes;
}

sigjmp_buf after_fault;

/// Its handler gets its own fault and no other, on a small stack of its own.
bool own_handler() {
  const Pending work;
  static std::array<char, 8192> room;
  const stack_t stack{.ss_sp = room.data(), .ss_size = room.size()};
  struct sigaction action{};
  action.sa_handler = [](int) {
    siglongjmp(after_fault, 1);
  };  // NOLINT(modernize-avoid-setjmp-longjmp)
  action.sa_flags = SA_ONSTACK;
  struct sigaction seen{};
  stack_t old{};
  sigaltstack(&stack, &old);
  sigaction(SIGSEGV, &action, nullptr);
  sigaction(SIGSEGV, nullptr, &seen);
  work.bytes[0] = 1;
  void* const forbidden = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (sigsetjmp(after_fault, 1) == 0) {  // NOLINT(modernize-avoid-setjmp-longjmp)
    touch<char>(static_cast<char*>(forbidden));
    return false;
  }
  sigaltstack(&old, nullptr);
  return touch<char>(work.bytes) == 1 && seen.sa_handler == action.sa_handler;
}

bool threads_that_block_signals() {
  const Pending work;
  const auto count = [&](int* counter) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    *counter = 0;
    for (int i = 0; i < 500; ++i) __atomic_add_fetch(counter, 1, __ATOMIC_RELAXED);
  };
  auto* const counters = reinterpret_cast<int*>(work.bytes);
  std::thread other(count, counters + 1);
  count(counters);
  other.join();
  return counters[0] == 500 && counters[1] == 500;
}

/// In a program at a fixed address, every module then reaches these functions through its imports.
bool takes_address_of_malloc() {
  void* (*const volatile allocate)(std::size_t) = std::malloc;
  void (*const volatile release)(void*) = std::free;
  const Pending work;
  std::thread([&] { release(allocate(64)); }).join();
  return true;
}

bool forks() {
  const Pending work;
  const pid_t child = fork();
  if (child == 0) _exit(touch<char>(work.busy) * 0);
  int status = 1;
  return waitpid(child, &status, 0) == child && status == 0;
}

bool crashes() {
  const Pending work;
  return touch<char>(static_cast<char*>(
             mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) != 0;
}

bool reads_whole_page() {
  const Pending work;
  work.fill(work.bytes + kSize / 2, kSize / 2);
  touch<char>(work.bytes + kSize - 1);
  return true;
}

bool many_accesses() {
  const Pending work;
  for (std::size_t i = 0; i < 100'000; ++i) touch<char>(work.bytes + i % 1024);
  return true;
}

template <bool kDeclares>
bool polls_flag() {
  const Pending work;
  if (kDeclares) mockdriver_declare_flag(work.bytes, 1);
  work.bytes[0] = 0;
  work.fill(work.bytes, 1);
  while (touch<char>(work.bytes) == 0) {
  }
  return touch<char>(work.busy) == planted::kValue;
}

bool frees_staging() {
  const Pending work;
  const std::vector<char> staging(kBytes);
  check(clEnqueueSVMMemcpy(work.queue, CL_FALSE, work.bytes, staging.data(), kBytes, 0, nullptr,
                           nullptr));
  return true;
}

bool overruns_vector() {
  const Pending work;
  std::vector<char> result(kBytes - 1);
  return clEnqueueSVMMemcpy(work.queue, CL_TRUE, result.data(), work.busy, kBytes, 0, nullptr,
                            nullptr) == CL_INVALID_VALUE;
}

/// Fills a vector of its own, and in the same rounds a cache that levels off.
template <bool kMarks>
bool collects() {
  const Pending work;
  std::vector<std::array<char, 1024>> results;
  std::vector<std::vector<char>> cache(100);
  for (std::size_t round = 0; round < 3000; ++round) {
    results.emplace_back();
    cache[round % cache.size()].resize(1 << 14);
    work.fill(work.busy, kBytes);
    check(clFinish(work.queue));
    if (kMarks) mockdriver_mark_round();
  }
  return true;
}

bool sweeps_sizes() {
  const Pending work;
  std::array<std::vector<char>, 3> operands;
  for (std::size_t round = 1; round < 200; ++round) {
    for (std::vector<char>& operand : operands) operand = std::vector<char>(round << 12U);
    work.fill(work.busy, kBytes);
    check(clFinish(work.queue));
  }
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  return fixtures::run_mode(argc, argv,
                            {{"neighbours", neighbours},
                             {"wide-load", wide_load},
                             {"system-calls", system_calls},
                             {"writes-result-to-file", writes_result_to_file},
                             {"own-handler", own_handler},
                             {"threads", threads_that_block_signals},
                             {"takes-address-of-malloc", takes_address_of_malloc},
                             {"forks", forks},
                             {"crashes", crashes},
                             {"reads-whole-page", reads_whole_page},
                             {"many-accesses", many_accesses},
                             {"polls-flag", polls_flag<false>},
                             {"polls-declared-flag", polls_flag<true>},
                             {"frees-staging", frees_staging},
                             {"overruns-vector", overruns_vector},
                             {"sweeps-sizes", sweeps_sizes},
                             {"collects", collects<false>},
                             {"collects-in-marked-rounds", collects<true>}});
}
