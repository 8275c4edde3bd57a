#pragma once

#include <cstddef>
#include <cstdint>

// What the preloaded heap checker leaves beside the ledgers: one file "PID-TIME.heap" for each
// process that loaded the driver and reached exit(). It holds these lines, in this order.

namespace mockdriver::os::heap_log {

inline constexpr const char* kDirectoryVariable = "MOCKDRIVER_LEDGER_DIR";
inline constexpr const char* kFileExtension = ".heap";

/// "unchecked REASON": all that the file holds, where LeakSanitizer cannot run.
inline constexpr const char* kUnchecked = "unchecked ";
/// All that the file holds in a forked child, whose heap is mostly its parent's.
inline constexpr const char* kForked = "forked";
/// "module START END BIAS PATH", in hexadecimal, for each module that was ever loaded.
/// LeakSanitizer's own report follows.
inline constexpr const char* kModule = "module ";
inline constexpr const char* kEnd = "checked";

/// Of each stack in that report.
inline constexpr std::size_t kMostFrames = 48;

/// Names the LeakSanitizer runtime to preload, in place of liblsan.so.0.
inline constexpr const char* kRuntimeVariable = "MOCKDRIVER_LSAN_LIBRARY";

/// The preloaded library exports a ListBlocks under this name. `visit` must not allocate.
inline constexpr const char* kListBlocksSymbol = "mockdriver_list_heap_blocks";
using VisitBlock = void (*)(void* context, std::uintptr_t begin, std::size_t size);
using ListBlocks = void (*)(void* context, VisitBlock visit);
/// Within that library.
void start_listing_blocks();

}  // namespace mockdriver::os::heap_log
