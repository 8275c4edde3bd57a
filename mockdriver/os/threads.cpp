#include "mockdriver/os/threads.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <linux/futex.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstring>
#include <ctime>
#include <memory>
#include <system_error>
#include <thread>

#include "mockdriver/os/self.h"
#include "mockdriver/os/stack_dump.h"
#include "mockdriver/os/turns_link.h"

namespace mockdriver::os {
namespace {

using Status = std::array<char, 128>;

/// The start of "ID (NAME) STATE ...", in `room`; empty if the thread is gone.
/// It does not allocate, so that how often it is asked leaves no trace in the program's heap.
std::string_view status_of(ThreadId thread, Status& room) {
  *fmt::format_to_n(room.data(), room.size() - 1, "/proc/self/task/{}/stat",
                    static_cast<int>(thread))
       .out = '\0';
  const int file = open(room.data(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  const ssize_t size = read(file, room.data(), room.size());
  close(file);
  return {room.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

/// Of those that follow the name, counting from 0; empty if the thread is gone.
std::string_view field_of(ThreadId thread, std::size_t index, Status& room) {
  std::string_view rest = status_of(thread, room);
  rest.remove_prefix(std::min(rest.rfind(')'), rest.size()));
  for (std::size_t i = 0; i <= index; ++i) rest.remove_prefix(rest.find(' ') + 1);
  return rest.substr(0, rest.find(' '));
}

/// The kernel's letter for the thread's state; 'X' if it is gone.
char state_of(ThreadId thread) {
  Status room{};
  const std::string_view state = field_of(thread, 0, room);
  return state.empty() ? 'X' : state.front();
}

bool is_emulators(ThreadId thread) {
  Status room{};
  return status_of(thread, room).find(" (call_rcu) ") != std::string_view::npos;
}

// The kernel encodes a thread's id in the id of its scheduler clock.
clockid_t clock_of(ThreadId thread) {
  return static_cast<clockid_t>((~static_cast<unsigned>(thread) << 3U) | 6U);
}

std::chrono::nanoseconds read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

long futex(const void* word, int operation, std::uint32_t value, const timespec* limit) {
  const TurnsLink* const link = turns_link();
  if (!link) return syscall(SYS_futex, word, operation, value, limit);
  return link->real.syscall(SYS_futex, reinterpret_cast<long>(word), operation, value,
                            reinterpret_cast<long>(limit), 0, 0);
}

std::array<std::atomic<ThreadId>, kMostHiddenThreads> hidden_threads;
std::atomic<std::size_t> hidings = 0;

}  // namespace

const TurnsLink* turns_link() {
  static const TurnsLink* const link = [] {
    void* const find = dlsym(RTLD_DEFAULT, kTurnsLinkSymbol);
    return find ? reinterpret_cast<const TurnsLink* (*)()>(find)() : nullptr;
  }();
  return link;
}

ThreadId own_thread() { return static_cast<ThreadId>(gettid()); }

std::vector<ThreadId> all_threads() {
  std::vector<ThreadId> threads;
  const std::unique_ptr<DIR, int (*)(DIR*)> tasks(opendir("/proc/self/task"), &closedir);
  if (!tasks) return threads;
  while (const dirent* task = readdir(tasks.get())) {
    int id = 0;
    std::from_chars(task->d_name, task->d_name + std::strlen(task->d_name), id);
    const auto thread = static_cast<ThreadId>(id);
    const auto is_it = [&](const std::atomic<ThreadId>& hidden) { return hidden == thread; };
    if (id != 0 && std::ranges::none_of(hidden_threads, is_it)) threads.push_back(thread);
  }
  // ThreadSanitizer and qemu-user each start a thread of their own before the program's first.
  if (threads.size() > 1 && (under_thread_sanitizer() || is_emulators(threads[1])))
    threads.erase(threads.begin() + 1);
  return threads;
}

void hide_thread(ThreadId thread) { hidden_threads[hidings++ % kMostHiddenThreads] = thread; }

std::size_t usable_processors() {
  cpu_set_t processors;
  if (sched_getaffinity(0, sizeof processors, &processors) != 0) return 1;
  return static_cast<std::size_t>(CPU_COUNT(&processors));
}

bool is_alive(ThreadId thread) {
  const char state = state_of(thread);
  return state != 'X' && state != 'Z';
}

bool has_ended(ThreadId thread) {
  constexpr std::size_t kFlagsField = 6;
  constexpr unsigned kExiting = 4;
  Status room{};
  const std::string_view text = field_of(thread, kFlagsField, room);
  unsigned flags = 0;
  std::from_chars(text.begin(), text.end(), flags);
  return text.empty() || (flags & kExiting) != 0;
}

bool is_asleep(ThreadId thread) { return state_of(thread) == 'S'; }

void let_finish(ThreadId thread) {
  for (char state = state_of(thread); state == 'R' || state == 'D'; state = state_of(thread)) {
    std::this_thread::yield();
  }
}

std::chrono::nanoseconds cpu_time() { return read_clock(CLOCK_PROCESS_CPUTIME_ID); }

std::chrono::nanoseconds cpu_time(ThreadId thread) { return read_clock(clock_of(thread)); }

ThreadId start_background_thread(std::function<void()> body) {
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  // A callback that crashes must still reach the program's handlers.
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP}) sigdelset(&blocked, fault);
  sigdelset(&blocked, stack_dump::request_signal());
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  ThreadId started{};
  try {
    Rendezvous running;
    std::thread([&] {
      const auto own = std::make_unique<std::function<void()>>(std::move(body));
      started = own_thread();
      running.arrive();
      (*own)();
    }).detach();
    running.wait();
  } catch (const std::system_error&) {
    started = ThreadId::kNone;
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return started;
}

bool Parker::sleep(Ticket ticket, std::optional<std::chrono::nanoseconds> limit) {
  // Without a limit the kernel would go back to sleep after a handler with SA_RESTART.
  const auto length = std::max(limit.value_or(std::chrono::hours(24)), std::chrono::nanoseconds(0));
  const timespec time{length.count() / std::nano::den, length.count() % std::nano::den};
  return futex(this, FUTEX_WAIT_PRIVATE, static_cast<std::uint32_t>(ticket), &time) == 0 ||
         errno != EINTR;
}

void Parker::wake(const Parker* parker) { futex(parker, FUTEX_WAKE_PRIVATE, 1, nullptr); }

}  // namespace mockdriver::os
