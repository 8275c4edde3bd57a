#pragma once

// Running a program so that none of its processes outlives the run.

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace mockdriver::os {

/// Ends the runs that were given it, from any thread.
class StopFlag {
 public:
  StopFlag();
  StopFlag(const StopFlag&) = delete;
  StopFlag& operator=(const StopFlag&) = delete;
  ~StopFlag();

  void raise() { raised_->store(true); }
  [[nodiscard]] bool raised() const { return raised_->load(); }

 private:
  std::atomic<bool>* raised_;  ///< In memory that the supervising processes share.
};

/// Changes to this process's environment. No value removes the variable.
using Environment = std::map<std::string, std::optional<std::string>>;

Environment own_environment();

struct ChildRequest {
  std::vector<std::string> argv;
  Environment environment;
  /// With both set, the program reads nothing, writes to these files and is ended by Ctrl-C.
  /// Otherwise it has the terminal, and decides for itself what Ctrl-C means.
  std::string stdout_path;
  std::string stderr_path;
  /// Turns address space randomisation off, where the system allows that.
  bool fixed_addresses = false;
  std::optional<double> timeout_seconds;
  /// Runs at the timeout, in a forked copy of this process, before anything is killed.
  std::function<void()> at_timeout;
  /// How long other processes may go on once the program has ended.
  double linger_seconds = 0;
  const StopFlag* stop = nullptr;
  /// Removed if this process is killed, and so cannot remove it.
  std::string scratch_folder;
};

struct ChildResult {
  enum class Ending : std::uint8_t { kExited, kSignalled, kTimedOut, kInterrupted, kNotStarted };
  struct Straggler {
    int pid = 0;
    std::string name;
  };

  Ending ending = Ending::kExited;
  int code = 0;  ///< The exit status, the signal, or the errno that kept it from starting.
  int pid = 0;
  std::vector<Straggler> stragglers;  ///< Killed because they outlived the program.
};

/// Returns once the program and all its descendants are gone. Safe on many threads at once.
ChildResult run_child(const ChildRequest& request);

/// From now on SIGINT, SIGTERM, SIGHUP and SIGQUIT end the runs instead of this process.
void catch_interrupts();
/// The signal that was caught, or 0.
int interrupt_signal();
/// Dies of `signal`, with no core dump, so that whoever waits for this process sees that.
[[noreturn]] void die_of(int signal);

/// Such as "SIGSEGV".
std::string signal_name(int signal);

void send_signal(int pid, int signal);

/// Whether process `pid` is running with a file of this name mapped.
bool has_mapped(int pid, const std::string& file_name);

}  // namespace mockdriver::os
