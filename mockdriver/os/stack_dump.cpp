// All but prepare() runs in signal handlers, perhaps on a damaged heap. So nothing here allocates,
// locks, or calls a function that libmockdriver_turns.so replaces.

#include "mockdriver/os/stack_dump.h"

#include <dirent.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <climits>
#include <csetjmp>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

#include "mockdriver/os/self.h"

namespace mockdriver::os::stack_dump {
namespace {

constexpr int kMostFrames = 128;
constexpr int kMostThreads = 256;
/// For all threads together, in milliseconds.
constexpr int kPatience = 3000;
constexpr std::size_t kSignalStackSize = std::size_t{1} << 20U;

std::array<char, PATH_MAX> dump_path;
pid_t dumping_process = 0;
int dump_file = -1;
std::atomic<pid_t> leader = 0;  ///< The thread that asks the others.
std::atomic<pid_t> asked = 0;
sigjmp_buf after_bad_frame;

void put(std::string_view text) {
  [[maybe_unused]] const ssize_t written = write(dump_file, text.data(), text.size());
}

void put(std::string_view before, std::uintptr_t number, std::string_view after) {
  std::array<char, 16> digits{};
  put(before);
  put({digits.data(), std::to_chars(digits.begin(), digits.end(), number, 16).ptr});
  put(after);
}

void nap() {
  const timespec millisecond{0, 1'000'000};
  ppoll(nullptr, 0, &millisecond, nullptr);
}

[[noreturn]] void stay() {
  for (;;) pause();
}

void set_handler(int signal, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_ONSTACK | SA_NODEFER;
  sigaction(signal, &action, nullptr);
}

void unblock(int signal) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
}

/// A jump to where there is no code leaves the unwinder nothing to go by. The address to return to
/// is on top of the stack then, so this undoes the call.
void undo_wild_call([[maybe_unused]] std::uintptr_t signal_frame) {
#ifdef __x86_64__
  greg_t* const registers = reinterpret_cast<ucontext_t*>(signal_frame)->uc_mcontext.gregs;
  constexpr greg_t kPageFault = 14;
  if (registers[REG_TRAPNO] != kPageFault || registers[REG_RIP] != registers[REG_CR2]) return;
  registers[REG_RIP] = *reinterpret_cast<const greg_t*>(registers[REG_RSP]) - 1;
  registers[REG_RSP] += sizeof(greg_t);
#endif
}

struct Unwinding {
  std::uintptr_t restorer = 0;  ///< What a signal handler returns to.
  int frames = 0;
};

_Unwind_Reason_Code put_frame(_Unwind_Context* context, void* argument) {
  auto& unwinding = *static_cast<Unwinding*>(argument);
  int interrupted = 0;
  const std::uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
  if (address == unwinding.restorer) undo_wild_call(_Unwind_GetCFA(context));
  // The frames before the first interrupted one are the handler's.
  if ((unwinding.frames == 0 && interrupted == 0) || address == 0) return _URC_NO_REASON;
  // Readers take one off a return address, to get into the call.
  put("", address + (interrupted != 0 ? 1 : 0), "\n");
  return ++unwinding.frames < kMostFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void put_own_stack() {
  put("thread ", static_cast<std::uintptr_t>(gettid()), "\n");
  // A damaged stack can lead the unwinder astray, which must not change how the process ends.
  // NOLINTBEGIN(modernize-avoid-setjmp-longjmp)
  for (const int fault : {SIGSEGV, SIGBUS}) {
    set_handler(fault, [](int) {
      if (gettid() != asked) stay();
      siglongjmp(after_bad_frame, 1);
    });
    unblock(fault);
  }
  struct sigaction action{};
  sigaction(SIGSEGV, nullptr, &action);
  Unwinding unwinding{reinterpret_cast<std::uintptr_t>(action.sa_restorer)};
  if (sigsetjmp(after_bad_frame, 0) == 0) _Unwind_Backtrace(&put_frame, &unwinding);
  // NOLINTEND(modernize-avoid-setjmp-longjmp)
}

void put_modules() {
  for (const link_map* module = _r_debug.r_map; module; module = module->l_next) {
    put("module ", module->l_addr, " ");
    put("", reinterpret_cast<std::uintptr_t>(module->l_ld), " ");
    static std::array<char, PATH_MAX> program;
    if (*module->l_name != '\0') {
      put(module->l_name);
    } else if (const ssize_t size = readlink("/proc/self/exe", program.data(), PATH_MAX);
               size > 0) {
      put({program.data(), static_cast<std::size_t>(size)});
    }
    put("\n");
  }
}

/// Whether the thread is alive, and does not block the signal.
bool can_be_asked(int tasks, const char* id) {
  static std::array<char, 4096> text;
  const int task = openat(tasks, id, O_RDONLY | O_CLOEXEC);
  const int file = openat(task, "status", O_RDONLY | O_CLOEXEC);
  const ssize_t size = read(file, text.data(), text.size());
  close(file);
  close(task);
  const std::string_view status(text.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  if (status.empty() || status.find("State:\tZ") != std::string_view::npos) return false;
  constexpr std::string_view kBlocked = "SigBlk:\t";
  std::uint64_t blocked = 0;
  if (const std::size_t at = status.find(kBlocked); at != std::string_view::npos) {
    std::from_chars(status.begin() + at + kBlocked.size(), status.end(), blocked, 16);
  }
  return ((blocked >> static_cast<unsigned>(request_signal() - 1)) & 1U) == 0;
}

void ask_other_threads() {
  const int tasks = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  alignas(dirent64) static std::array<char, std::size_t{kMostThreads} * 32> entries;
  const ssize_t size = getdents64(tasks, entries.data(), entries.size());
  int patience = kPatience;
  for (ssize_t at = 0; at < size && patience > 0;) {
    const auto* const entry = reinterpret_cast<const dirent64*>(entries.data() + at);
    at += entry->d_reclen;
    pid_t thread = 0;
    std::from_chars(entry->d_name, entry->d_name + std::strlen(entry->d_name), thread);
    if (thread == 0 || thread == leader || !can_be_asked(tasks, entry->d_name)) continue;
    asked = thread;
    if (tgkill(getpid(), thread, request_signal()) != 0) continue;
    for (; asked == thread && patience > 0 && tgkill(getpid(), thread, 0) == 0; --patience) nap();
  }
  asked = 0;
}

void on_request(int signal);

/// Returns only in the thread that came first.
void dump(int signal) {
  if (pid_t first = 0; !leader.compare_exchange_strong(first, gettid())) {
    if (first == gettid()) return;
    stay();
  }
  if (getpid() != dumping_process) return;
  dump_file = open(dump_path.data(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (dump_file < 0) return;
  put("signal ", static_cast<std::uintptr_t>(signal), "\n");
  put_modules();
  asked = gettid();
  put_own_stack();
  set_handler(request_signal(), on_request);
  ask_other_threads();
  put(kEnd);
}

void on_request(int /*signal*/) {
  if (asked == gettid()) {
    put_own_stack();
    asked = 0;
  } else {
    dump(0);
  }
  stay();
}

/// It takes no siginfo_t, because a program that saved it with signal() may call it with none.
void on_fatal_signal(int signal) {
  dump(signal);
  set_handler(signal, SIG_DFL);
  unblock(signal);
  static_cast<void>(std::raise(signal));
}

void handle_if_default(int signal, void (*handler)(int)) {
  struct sigaction action{};
  if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_DFL) {
    set_handler(signal, handler);
  }
}

/// So that a stack which has overflowed can be written too.
void lend_signal_stack() {
  stack_t stack{};
  if (sigaltstack(nullptr, &stack) != 0 || (stack.ss_flags & SS_DISABLE) == 0) return;
  stack = {.ss_sp = mmap(nullptr, kSignalStackSize, PROT_READ | PROT_WRITE,
                         MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
           .ss_size = kSignalStackSize};
  if (stack.ss_sp != MAP_FAILED) sigaltstack(&stack, nullptr);
}

}  // namespace

void prepare(const std::string& path) {
  dump_path.at(path.copy(dump_path.data(), dump_path.size() - 1)) = '\0';
  // A debugger shows the stacks itself.
  if (std::exchange(dumping_process, getpid()) != 0 || is_debugged()) return;
  lend_signal_stack();
  for (const int signal : kFatalSignals) handle_if_default(signal, on_fatal_signal);
  handle_if_default(request_signal(), on_request);
}

}  // namespace mockdriver::os::stack_dump
