// Each run has a supervisor: a forked copy of this process that starts the program and adopts its
// orphans. A process group would not do: it takes the terminal away from a debugger, and a daemon
// can leave it.

#include "mockdriver/os/child.h"

#include <dirent.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <memory>
#include <string_view>
#include <system_error>

#include "mockdriver/os/files.h"
#include "mockdriver/os/self.h"

namespace mockdriver::os {
namespace {

using Ending = ChildResult::Ending;

template <typename T>
T* new_shared() {
  void* memory =
      mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  return new (memory) T();
}

struct DeleteShared {
  template <typename T>
  void operator()(T* object) const {
    munmap(object, sizeof(T));
  }
};

struct Interrupts {
  std::atomic<int> typed;  ///< The terminal sent it, and so the program has it too.
  std::atomic<int> sent;
};
Interrupts* interrupts = nullptr;

void note_interrupt(int signal, siginfo_t* info, void* /*context*/) {
  const bool typed = info->si_code == SI_KERNEL && signal != SIGHUP;
  (typed ? interrupts->typed : interrupts->sent).store(signal);
}

void do_nothing(int /*signal*/, siginfo_t* /*info*/, void* /*context*/) {}

void handle_unless_ignored(int signal, void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction action{};
  if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN) return;
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(signal, &action, nullptr);
}

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// What the supervisor tells its parent.
struct Verdict {
  struct Killed {
    int pid;
    std::array<char, 16> name;
  };
  bool complete;
  Ending ending;
  int code;
  int pid;
  std::size_t killed_count;
  std::array<Killed, 200> killed;
};

std::vector<ChildResult::Straggler> living_children() {
  std::vector<ChildResult::Straggler> children;
  DIR* processes = opendir("/proc");
  if (!processes) return children;
  while (const dirent* entry = readdir(processes)) {
    const auto pid = static_cast<int>(std::strtol(entry->d_name, nullptr, 10));
    if (pid == 0) continue;
    // "PID (NAME) STATE PARENT ...", where the name may hold anything.
    const std::string stat = try_read_file("/proc/" + std::to_string(pid) + "/stat").value_or("");
    const std::size_t open = stat.find('(');
    const std::size_t close = stat.rfind(')');
    if (close == std::string::npos || close + 4 > stat.size()) continue;
    if (std::strtol(&stat[close + 4], nullptr, 10) == getpid()) {
      children.push_back({pid, stat.substr(open + 1, close - open - 1)});
    }
  }
  closedir(processes);
  return children;
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::string name_in(const char* entry) { return {entry, std::strcspn(entry, "=")}; }

std::vector<std::string> environment_with(const Environment& changes) {
  std::vector<std::string> entries;
  for (char* const* entry = environ; *entry; ++entry) {
    if (!changes.contains(name_in(*entry))) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : changes) {
    if (value) entries.push_back(name + '=' + *value);
  }
  return entries;
}

class Supervisor {
 public:
  Supervisor(const ChildRequest& request, Verdict& verdict, int parent)
      : request_(request), verdict_(verdict), parent_(parent) {}

  void run() {
    sigset_t all;
    sigset_t original;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &original);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_NAME, kSupervisorName);
    if (const int error = start(original); error != 0) {
      verdict_.ending = Ending::kNotStarted;
      verdict_.code = error;
    } else {
      watch();
      kill_the_rest();
    }
    verdict_.complete = true;
    if (getppid() != parent_ && !request_.scratch_folder.empty()) {
      std::error_code ignored;
      std::filesystem::remove_all(request_.scratch_folder, ignored);
    }
  }

 private:
  static constexpr double kSecondsToObeySignal = 2;

  [[nodiscard]] bool captured() const { return !request_.stdout_path.empty(); }

  int start(const sigset_t& mask) {
    if (request_.fixed_addresses) {
      personality(static_cast<unsigned>(personality(0xffffffff)) | ADDR_NO_RANDOMIZE);
    }
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    if (captured()) {
      constexpr int kFlags = O_WRONLY | O_CREAT | O_APPEND;
      posix_spawn_file_actions_addopen(&files, 0, "/dev/null", O_RDONLY, 0);
      posix_spawn_file_actions_addopen(&files, 1, request_.stdout_path.c_str(), kFlags, 0600);
      posix_spawn_file_actions_addopen(&files, 2, request_.stderr_path.c_str(), kFlags, 0600);
    }
    std::vector<std::string> argv = request_.argv;
    std::vector<std::string> environment = environment_with(request_.environment);
    const auto spawn = [&] {
      return posix_spawnp(&verdict_.pid, argv[0].c_str(), &files, &attributes,
                          pointers_to(argv).data(), pointers_to(environment).data());
    };
    if (const int error = spawn(); error != ENOEXEC) return error;
    // Perhaps a script with no "#!" line, which only a shell runs.
    argv.insert(argv.begin(), {"/bin/sh", "-c", R"(exec "$0" "$@")"});
    return spawn();
  }

  /// Whether any process is left.
  bool reap() {
    int status = 0;
    for (int pid = 0; (pid = waitpid(-1, &status, WNOHANG | __WALL)) != 0;) {
      if (pid < 0) return false;
      if (pid != verdict_.pid || ended_) continue;
      ended_ = seconds_now();
      if (verdict_.ending != Ending::kExited) continue;
      verdict_.ending = WIFSIGNALED(status) ? Ending::kSignalled : Ending::kExited;
      verdict_.code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
    }
    return true;
  }

  static void wait_for_a_child(double seconds) {
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    const timespec limit{0, static_cast<long>(std::clamp(seconds, 0.0, 0.05) * 1e9)};
    sigtimedwait(&child, nullptr, &limit);
  }

  void conclude(Ending ending, int code) {
    verdict_.ending = ending;
    verdict_.code = code;
  }

  /// Returns when all have ended, or when the rest must be killed.
  void watch() {
    constexpr double kNever = 1e18;
    double deadline = seconds_now() + request_.timeout_seconds.value_or(kNever);
    while (reap()) {
      const double now = seconds_now();
      const bool obeying = verdict_.ending == Ending::kInterrupted;
      if (getppid() != parent_ || (request_.stop && request_.stop->raised())) {
        return conclude(Ending::kInterrupted, SIGTERM);
      }
      if (captured() && interrupt_signal() != 0) {
        return conclude(Ending::kInterrupted, interrupt_signal());
      }
      if (const int sent = interrupts ? interrupts->sent.load() : 0; sent != 0 && !obeying) {
        conclude(Ending::kInterrupted, sent);
        if (!ended_) kill(verdict_.pid, sent);
        deadline = now + kSecondsToObeySignal;
        continue;
      }
      if (ended_) {
        deadline = std::min(deadline, *ended_ + request_.linger_seconds);
        if (now >= deadline || obeying || died_of_interrupt()) return;
      } else if (now >= deadline) {
        if (obeying) return;
        conclude(Ending::kTimedOut, 0);
        if (request_.at_timeout) request_.at_timeout();
        return;
      }
      wait_for_a_child(deadline - now);
    }
  }

  [[nodiscard]] bool died_of_interrupt() const {
    return verdict_.ending == Ending::kSignalled && verdict_.code == interrupt_signal();
  }

  /// A generation at a time, since the children of each become ours.
  void kill_the_rest() {
    const bool outlived =
        verdict_.ending == Ending::kExited || verdict_.ending == Ending::kSignalled;
    while (reap()) {
      bool killed_any = false;
      for (const ChildResult::Straggler& child : living_children()) {
        if (kill(child.pid, SIGKILL) != 0) continue;
        killed_any = true;
        waitpid(child.pid, nullptr, __WALL);
        if (outlived && verdict_.killed_count < verdict_.killed.size()) {
          Verdict::Killed& killed = verdict_.killed.at(verdict_.killed_count++);
          killed.pid = child.pid;
          child.name.copy(killed.name.data(), killed.name.size() - 1);
        }
      }
      if (!killed_any) return;
    }
  }

  const ChildRequest& request_;
  Verdict& verdict_;
  int parent_;
  std::optional<double> ended_;  ///< When the program itself ended.
};

}  // namespace

Environment own_environment() {
  Environment environment;
  for (char* const* entry = environ; *entry; ++entry) {
    if (const char* sign = std::strchr(*entry, '=')) environment[name_in(*entry)] = sign + 1;
  }
  return environment;
}

StopFlag::StopFlag() : raised_(new_shared<std::atomic<bool>>()) {}
StopFlag::~StopFlag() { DeleteShared()(raised_); }

ChildResult run_child(const ChildRequest& request) {
  const std::unique_ptr<Verdict, DeleteShared> verdict(new_shared<Verdict>());
  const int parent = getpid();
  const int supervisor = fork();
  if (supervisor < 0) throw std::system_error(errno, std::generic_category(), "cannot fork");
  if (supervisor == 0) {
    try {
      Supervisor(request, *verdict, parent).run();
    } catch (...) {
      _exit(1);
    }
    _exit(0);
  }
  while (waitpid(supervisor, nullptr, 0) < 0 && errno == EINTR) {
  }
  if (!verdict->complete) throw std::runtime_error("the process that watched the program died");

  ChildResult result{verdict->ending, verdict->code, verdict->pid, {}};
  if (result.ending == Ending::kSignalled && result.code == interrupt_signal()) {
    result.ending = Ending::kInterrupted;
  }
  for (std::size_t i = 0; i < verdict->killed_count; ++i) {
    result.stragglers.push_back({verdict->killed.at(i).pid, verdict->killed.at(i).name.data()});
  }
  return result;
}

void catch_interrupts() {
  if (interrupts) return;
  interrupts = new_shared<Interrupts>();
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    handle_unless_ignored(signal, note_interrupt);
  }
  // A failed write is then an error to report. Unlike SIG_IGN, a handler is not inherited.
  for (const int signal : {SIGPIPE, SIGXFSZ}) handle_unless_ignored(signal, do_nothing);
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
}

int interrupt_signal() {
  if (!interrupts) return 0;
  const int sent = interrupts->sent.load();
  return sent != 0 ? sent : interrupts->typed.load();
}

void die_of(int signal) {
  prctl(PR_SET_DUMPABLE, 0);
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
  _exit(128 + signal);
}

std::string signal_name(int signal) {
  const char* name = sigabbrev_np(signal);
  return name ? std::string("SIG") + name : "signal " + std::to_string(signal);
}

void send_signal(int pid, int signal) { kill(pid, signal); }

bool has_mapped(int pid, const std::string& file_name) {
  const auto maps = try_read_file("/proc/" + std::to_string(pid) + "/maps");
  return maps && maps->find('/' + file_name) != std::string::npos;
}

}  // namespace mockdriver::os
