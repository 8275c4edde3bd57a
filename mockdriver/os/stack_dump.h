#pragma once

// The stacks of all threads of a process that is dying of a fatal signal, or has met its timeout.
//
// The process writes them itself, in a signal handler, since tracing it would keep debuggers and
// LeakSanitizer out. It asks one thread after another to write its own, and each then stays where
// it is. A handler goes only where the signal has its default action, so the program's own come
// first.
//
// The file has these lines, with numbers in hexadecimal:
//
//   signal NUMBER                 0 after a timeout
//   module BIAS DYNAMIC PATH      its code lies between these two addresses
//   thread ID                     the first is the one that got the signal
//   ADDRESS                       each return address of that thread, innermost first
//   end

#include <array>
#include <csignal>
#include <string>

namespace mockdriver::os::stack_dump {

inline constexpr const char* kFileExtension = ".stacks";
inline constexpr const char* kEnd = "end\n";

/// Those that a program brings on itself by a fault.
inline constexpr std::array kFatalSignals = {SIGSEGV, SIGABRT, SIGBUS, SIGFPE,
                                             SIGILL,  SIGTRAP, SIGSYS};

/// Has a process write its stacks and stop for good.
inline int request_signal() { return SIGRTMAX - 3; }

/// From now on this process, but no child that it forks, writes its stacks to `path`.
void prepare(const std::string& path);

}  // namespace mockdriver::os::stack_dump
