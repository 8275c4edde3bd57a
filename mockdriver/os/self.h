#pragma once

// The process that the driver lives in.

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace mockdriver::os {

std::int32_t own_pid();
std::int32_t parent_pid();
std::vector<std::string> own_arguments();
/// What the process that watches a run calls itself, whatever the command's file is named.
inline constexpr const char* kSupervisorName = "mockdriver";
/// The parent's first, up to that one.
std::vector<std::vector<std::string>> arguments_of_ancestors();
bool is_root();
/// Whether AddressSanitizer, LeakSanitizer or valgrind watches the heap.
bool under_memory_checker();
/// Whether `code` lies in the executable or library that holds LeakSanitizer.
bool is_in_leak_checker(const void* code);
bool under_thread_sanitizer();
/// How many bytes from `begin` on AddressSanitizer lets the program touch; `size` without it.
std::size_t addressable_bytes(std::uintptr_t begin, std::size_t size);

/// `handler` gets the status when the process calls exit() or returns from main.
void on_process_exit(void (*handler)(int status));
void around_fork(void (*before)(), void (*in_parent)(), void (*in_child)());
/// Ends the process at once, with no destructors.
[[noreturn]] void end_process(int status);

/// The clock that Intel's driver and adapters use for the host's timestamps.
std::chrono::nanoseconds raw_monotonic_time();

// What could act on the process from outside.

/// Counts those that have ended and were not yet waited for.
bool has_children();
/// Whether a timer that sends it a signal may be running.
bool has_alarm();
/// Whether another process could write at `address`.
bool is_shared_memory(std::uintptr_t address);
bool is_debugged();

}  // namespace mockdriver::os
