// What the engine cannot see: spinning, system calls, signals and other processes.

#include <semaphore.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <future>
#include <mutex>
#include <thread>

#include "tests/threads/subject.h"

namespace subject {
namespace {

void spin() {
  std::atomic<bool> flag = false;
  const std::jthread setter([&] { flag = true; });
  while (!flag) {
  }
}

void pipe_read() {
  std::array<int, 2> ends{};
  insist(pipe(ends.data()) == 0, "there is a pipe");
  const std::jthread writer([&] {
    std::this_thread::sleep_for(1h);
    insist(write(ends[1], "x", 1) == 1, "it is written");
  });
  char letter = 0;
  insist(read(ends[0], &letter, 1) == 1, "it is read");
}

void reap(pid_t child) {
  int status = 0;
  insist(waitpid(child, &status, 0) == child && status == 0, "the child is content");
}

/// A process with no GPU library, whose time is real.
int run_sleep(const char* seconds) {
  const pid_t child = fork();
  if (child == 0) _exit(execlp("sleep", "sleep", seconds, nullptr));
  reap(child);
  return 0;
}

/// The timeout must leave another process its time.
void timeout_on_a_child() {
  std::future<int> status = std::async(std::launch::async, [] { return run_sleep("0.2"); });
  insist(status.wait_for(1min) == std::future_status::ready, "the child is in time");
}

void shared_semaphore() {
  auto* const semaphore = static_cast<sem_t*>(
      mmap(nullptr, sizeof(sem_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  sem_init(semaphore, 1, 0);
  const pid_t child = fork();
  if (child == 0) _exit(run_sleep("0.05") + sem_post(semaphore));
  insist(sem_wait(semaphore) == 0, "another process posts");
  reap(child);
}

void posted_by_a_handler() {
  static sem_t semaphore;
  sem_init(&semaphore, 0, 0);
  std::ignore = std::signal(SIGALRM, [](int /*number*/) { sem_post(&semaphore); });
  ualarm(10'000, 0);
  while (sem_wait(&semaphore) != 0) insist(errno == EINTR, "only a signal interrupts");
}

/// The parent has a thread that the child lacks.
void fork_and_exec() {
  std::promise<void> stop;
  const std::jthread idle([&] { stop.get_future().wait(); });
  for (const bool replaces : {false, true}) {
    const pid_t child = fork();
    if (child == 0 && replaces) {
      execl("/proc/self/exe", "threads_subject", "sleepers-wake-in-order", nullptr);
    }
    if (child == 0) {
      const auto start = Clock::now();
      std::thread([] { std::this_thread::sleep_for(1h); }).join();
      _exit(Clock::now() - start >= 1h && !replaces ? 0 : 1);
    }
    std::this_thread::sleep_for(1ms);
    reap(child);
  }
  stop.set_value();
}

/// The handler runs in the middle of a call: a write to a page that the program has protected.
void exit_in_a_call() {
  static Session session;
  void* const page = mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::ignore = std::signal(SIGSEGV, [](int /*number*/) { std::exit(0); });
  clEnqueueReadBuffer(session.queue(), session.buffer(), CL_TRUE, 0, 1, page, 0, nullptr, nullptr);
  insist(false, "the handler has ended the process");
}

void exit_in_a_call_beside_a_worker() {
  static Session session;
  static std::promise<void> working;
  static const std::jthread worker([](const std::stop_token& stop) {
    clReleaseMemObject(session.unowned_buffer());
    working.set_value();
    while (!stop.stop_requested()) clReleaseMemObject(session.unowned_buffer());
  });
  working.get_future().wait();
  exit_in_a_call();
}

/// A leak check at exit finds one thread ready to run and another asleep.
void exit_beside_threads() {
  std::thread([] { std::this_thread::sleep_for(10us); }).detach();
  std::this_thread::yield();
  std::thread([] {}).detach();
}

void heap_leak() {
  std::jthread([] {
    // The driver has seen the lock's address, and must not keep the block alive by it.
    const std::lock_guard lock(*new std::mutex);  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks)
  });
}

}  // namespace

Cases outside_cases() {
  return {{"spin", spin},
          {"pipe-read", pipe_read},
          {"timeout-on-a-child", timeout_on_a_child},
          {"shared-semaphore", shared_semaphore},
          {"posted-by-a-handler", posted_by_a_handler},
          {"fork-and-exec", fork_and_exec},
          {"exit-in-a-call", exit_in_a_call},
          {"exit-in-a-call-beside-a-worker", exit_in_a_call_beside_a_worker},
          {"exit-beside-threads", exit_beside_threads},
          {"heap-leak", heap_leak}};
}

}  // namespace subject
