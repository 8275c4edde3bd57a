#include "mockdriver/os/fork_server.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <functional>
#include <system_error>
#include <vector>

#include "mockdriver/os/files.h"
#include "mockdriver/os/process_memory.h"
#include "mockdriver/os/self.h"
#include "mockdriver/os/threads.h"

namespace mockdriver::os::fork_server {
namespace {

constexpr const char* kRequests = "/requests";
constexpr const char* kAnswers = "/answers";

/// Small enough to pass through a pipe in one piece.
struct Message {
  Answer::Kind kind = Answer::Kind::kGone;
  int pid = 0;
  int code = 0;
  std::array<char, 200> reason = {};
};

/// For both directions, so that neither end waits for the other to open it.
int open_pipe(const std::string& path) { return open(path.c_str(), O_RDWR | O_CLOEXEC); }

int make_pipe(const std::string& path) {
  const int number = mkfifo(path.c_str(), 0600) == 0 ? open_pipe(path) : -1;
  if (number < 0) throw std::system_error(errno, std::generic_category(), path);
  return number;
}

template <typename Byte, typename Call>
bool transfer(Call call, const Descriptor& pipe, std::span<Byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t done = call(pipe.number(), bytes.data(), bytes.size());
    if (done <= 0 && errno != EINTR) return false;
    bytes = bytes.subspan(static_cast<std::size_t>(std::max<ssize_t>(done, 0)));
  }
  return true;
}

template <typename T>
void send(const Descriptor& pipe, const T& value) {
  transfer(write, pipe, std::as_bytes(std::span(&value, 1)));
}

template <typename T>
bool receive(const Descriptor& pipe, T& value) {
  return transfer(read, pipe, std::as_writable_bytes(std::span(&value, 1)));
}

std::string target_of(const std::string& link) {
  std::error_code ignored;
  return std::filesystem::read_symlink(link, ignored);
}

bool has_own_files(const std::string& folder, const std::string& own_file) {
  const std::string parents = "/proc/" + std::to_string(parent_pid()) + "/fd/";
  std::vector<std::string> numbers;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd"))
    numbers.push_back(entry.path().filename());
  return std::ranges::any_of(numbers, [&](const std::string& number) {
    const std::string target = target_of("/proc/self/fd/" + number);
    if (number == "0") return target != "/dev/null";
    if (number == "1" || number == "2") return !target.starts_with(absolute_path(folder));
    return !target.empty() && target != own_file && target != target_of(parents + number);
  });
}

/// Returns how the copy ended.
Message wait_for(int copy) {
  int status = 0;
  while (waitpid(copy, &status, __WALL) < 0 && errno == EINTR) {
  }
  return WIFSIGNALED(status) ? Message{Answer::Kind::kSignalled, copy, WTERMSIG(status)}
                             : Message{Answer::Kind::kExited, copy, WEXITSTATUS(status)};
}

}  // namespace

Client::Client(const std::string& folder)
    : requests_(make_pipe(folder + kRequests)), answers_(make_pipe(folder + kAnswers)) {}

void Client::request(std::string_view text) const {
  const std::size_t size = text.size();
  const std::string whole =
      std::string(reinterpret_cast<const char*>(&size), sizeof size).append(text);
  transfer(write, requests_, std::span(whole));
}

Answer Client::await(double seconds) const {
  constexpr double kLongest = 2e6;
  pollfd pipe{answers_.number(), POLLIN, 0};
  int ready = 0;
  while ((ready = poll(&pipe, 1, static_cast<int>(1000 * std::min(seconds, kLongest)))) < 0 &&
         errno == EINTR) {
  }
  Message message;
  if (ready <= 0 || !receive(answers_, message)) return {Answer::Kind::kTimedOut};
  return {message.kind, message.pid, message.code, message.reason.data()};
}

void Client::announce_gone() const { send(answers_, Message()); }

std::string find_obstacle(const std::string& folder, const std::string& own_file) {
  if (under_memory_checker() || under_thread_sanitizer()) return "runs under a sanitizer";
  if (std::ranges::count_if(all_threads(), std::not_fn(has_ended)) > 1) return "has other threads";
  if (has_children()) return "has child processes";
  if (has_alarm()) return "has a timer running";
  if (has_own_files(folder, own_file)) return "has a file, pipe or socket open";
  stack_t for_signals{};
  sigaltstack(nullptr, &for_signals);
  const bool shares_memory = std::ranges::any_of(own_mappings(), [&](const Mapping& mapping) {
    return mapping.type == Mapping::Type::kShared && mapping.is_writable &&
           mapping.path != own_file &&
           !mapping.span.contains(reinterpret_cast<std::uintptr_t>(for_signals.ss_sp));
  });
  return shares_memory ? "has shared memory" : "";
}

void refuse(const std::string& folder, std::string_view reason) {
  Message message{Answer::Kind::kRefused};
  reason.copy(message.reason.data(), message.reason.size() - 1);
  send(Descriptor(open_pipe(folder + kAnswers)), message);
  end_process(0);
}

std::string serve(const std::string& folder, std::span<std::byte> shared) {
  const Descriptor requests(open_pipe(folder + kRequests));
  const Descriptor answers(open_pipe(folder + kAnswers));
  const std::vector<std::byte> original(shared.begin(), shared.end());
  const std::array sizes = {lseek(STDOUT_FILENO, 0, SEEK_END), lseek(STDERR_FILENO, 0, SEEK_END)};
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &before);
  // It adopts what a copy leaves behind, and so learns of it.
  prctl(PR_SET_CHILD_SUBREAPER, 1);

  std::size_t size = 0;
  for (send(answers, Message{Answer::Kind::kReady}); receive(requests, size) && size != 0;) {
    std::ranges::copy(original, shared.begin());
    if (ftruncate(STDOUT_FILENO, sizes[0]) != 0 || ftruncate(STDERR_FILENO, sizes[1]) != 0) break;
    // With no signal at its end, it is waited for even where the program ignores SIGCHLD.
    const auto copy = static_cast<int>(syscall(SYS_clone, 0, 0, 0, 0, 0, 0));
    if (copy < 0) break;
    if (copy == 0) {
      std::string text(size, '\0');
      if (!transfer(read, requests, std::span(text))) end_process(1);
      sigprocmask(SIG_SETMASK, &before, nullptr);
      return text;
    }
    const Message ending = wait_for(copy);
    if (has_children()) refuse(folder, "leaves processes behind");
    send(answers, ending);
  }
  end_process(1);
}

}  // namespace mockdriver::os::fork_server
