#pragma once

// How `--gdb` tells the driver where to stop. The variable holds the command's pid, a space and a
// place. A process that gets there leaves the file PID.stopped beside its ledger, and waits for
// gdb.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace mockdriver::ledger {

inline constexpr const char* kStopVariable = "MOCKDRIVER_STOP_AT";
inline constexpr const char* kStoppedExtension = ".stopped";

/// `what` is a kind of finding, the name of a command, or the name or kind of a new object.
/// `offsets` are the return addresses within their modules, innermost first, without the driver's
/// and the loaders'. A place matches the longer ones that it begins.
std::string stop_place(std::string_view what, std::vector<std::uint64_t> offsets);

/// Where the driver starts in a process. Unless it `waits`, it leaves the file and goes on.
std::string start_place(const std::vector<std::string>& arguments, bool waits);

}  // namespace mockdriver::ledger
