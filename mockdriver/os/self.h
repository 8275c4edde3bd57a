#pragma once

// The process that the driver lives in, and its threads.

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace mockdriver::os {

std::int32_t own_pid();
std::int32_t parent_pid();
std::vector<std::string> own_arguments();
/// Whether AddressSanitizer, LeakSanitizer or valgrind watches the heap.
bool under_memory_checker();

/// `handler` gets the status when the process calls exit() or returns from main.
void on_process_exit(void (*handler)(int status));
void around_fork(void (*before)(), void (*in_parent)(), void (*in_child)());
/// Ends the process at once, with no destructors.
[[noreturn]] void end_process(int status);

enum class ThreadId : std::int32_t { kNone = 0 };

/// The threads that can still run the program's code, without `ours`.
std::vector<ThreadId> other_threads(ThreadId ours);
/// Whether it waits for something. One that is merely descheduled, or waits for the disk, does not.
bool is_asleep(ThreadId thread);
/// The processor time used by the process, or by one of its threads.
std::chrono::nanoseconds cpu_time();
std::chrono::nanoseconds cpu_time(ThreadId thread);

/// Starts a detached thread that takes none of the program's signals. kNone if it cannot.
/// `body` must not return before the caller has seen the result.
ThreadId start_background_thread(std::function<void()> body);

}  // namespace mockdriver::os
