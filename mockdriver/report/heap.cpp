#include "mockdriver/report/heap.h"

#include <algorithm>
#include <charconv>
#include <tuple>

#include "mockdriver/ledger/modules.h"
#include "mockdriver/os/heap_log.h"
#include "mockdriver/report/words.h"

namespace mockdriver::report {
namespace {

struct LoadedModule {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t bias = 0;
  std::string path;
};

/// Consumes `text` up to the end of the number that follows `marker`.
std::uint64_t number_after(std::string_view& text, std::string_view marker, int base) {
  const std::size_t at = text.find(marker);
  if (at == std::string_view::npos) return 0;
  text.remove_prefix(at + marker.size());
  std::uint64_t value = 0;
  const char* first = std::to_address(text.begin());
  const char* last = std::from_chars(first, first + text.size(), value, base).ptr;
  text.remove_prefix(static_cast<std::size_t>(last - first));
  return value;
}

LoadedModule module_on(std::string_view line) {
  LoadedModule module;
  for (std::uint64_t* field : {&module.start, &module.end, &module.bias}) {
    *field = number_after(line, " ", 16);
  }
  if (!line.empty()) module.path = line.substr(1);
  return module;
}

/// "Direct leak of 16 byte(s) in 2 object(s) allocated from:"
LostBlocks blocks_on(std::string_view line) {
  LostBlocks lost;
  lost.indirect = line.find("Indirect") != std::string_view::npos;
  lost.bytes = number_after(line, " leak of ", 10);
  lost.blocks = number_after(line, " in ", 10);
  return lost;
}

/// "    #1 0x7f0123456789 ...", with the address of the call's last byte.
RawFrame frame_on(std::string_view line, const std::vector<LoadedModule>& modules) {
  const std::uint64_t address = number_after(line, " 0x", 16);
  const auto module = std::find_if(modules.rbegin(), modules.rend(), [&](const LoadedModule& m) {
    return m.start <= address && address < m.end;
  });
  if (module == modules.rend()) return {};
  return {module->path, address + 1 - module->bias};
}

/// A callback's blocks have the driver further out in their stacks, and are the program's.
bool is_the_drivers(const LostBlocks& lost) {
  const auto origin =
      std::ranges::find_if_not(lost.stack, ledger::is_language_runtime, &RawFrame::module);
  return origin != lost.stack.end() && ledger::is_driver(origin->module);
}

/// LeakSanitizer has the C library allocate as a thread starts. A check at that moment does not yet
/// scan the thread's stack, and takes those blocks for lost.
bool is_the_sanitizers(const LostBlocks& lost) {
  const auto in_sanitizer = [](const RawFrame& frame) {
    return frame.module.find("/liblsan.") != std::string::npos;
  };
  return std::ranges::all_of(lost.stack, ledger::is_language_runtime, &RawFrame::module) &&
         std::ranges::any_of(lost.stack, in_sanitizer);
}

}  // namespace

HeapCheck parse_heap_log(std::string_view text) {
  namespace log = os::heap_log;
  HeapCheck check;
  std::vector<LoadedModule> modules;
  bool complete = false;
  for (const std::string_view line : lines_of(text)) {
    if (line.starts_with(log::kUnchecked)) {
      check.failure = line.substr(std::string_view(log::kUnchecked).size());
    } else if (line.starts_with(log::kModule)) {
      modules.push_back(module_on(line));
    } else if (line == log::kForked || line == log::kEnd) {
      check.forked = line == log::kForked;
      complete = true;
    } else if (line.find("irect leak of ") != std::string_view::npos) {
      check.lost.push_back(blocks_on(line));
    } else if (line.starts_with("    #") && !line.starts_with("    #0 ") && !check.lost.empty()) {
      check.lost.back().stack.push_back(frame_on(line, modules));
    }
  }
  if (!complete && check.failure.empty()) {
    check.failure = "LeakSanitizer did not finish; it needs ptrace, and room for its report";
  }
  std::erase_if(check.lost, is_the_drivers);
  std::erase_if(check.lost, is_the_sanitizers);
  // LeakSanitizer's own order depends on addresses.
  std::ranges::sort(check.lost, [](const LostBlocks& a, const LostBlocks& b) {
    return std::tie(a.indirect, b.bytes, a.stack) < std::tie(b.indirect, a.bytes, b.stack);
  });
  return check;
}

RealDriverHeap::RealDriverHeap(const ledger::Snapshot& snapshot)
    : real_drivers_(snapshot.real_drivers) {
  if (real_drivers_.empty()) return;
  callers_.insert(snapshot.text(snapshot.summary.program));
  for (const std::vector<ledger::Frame>& stack : snapshot.stacks) {
    for (const ledger::Frame& frame : stack) {
      const std::string& module = snapshot.text(frame.module);
      // Beyond this lies the thread on which the real driver has called back.
      if (is_real_driver(module)) break;
      if (!ledger::is_language_runtime(module) && !ledger::is_loader(module) &&
          !ledger::is_driver(module)) {
        callers_.insert(module);
      }
    }
  }
}

bool RealDriverHeap::is_real_driver(const std::string& module) const {
  return std::ranges::count(real_drivers_, module) != 0;
}

bool RealDriverHeap::holds(const LostBlocks& lost) const {
  if (real_drivers_.empty()) return false;
  for (const RawFrame& frame : lost.stack) {
    if (is_real_driver(frame.module) || ledger::is_loader(frame.module)) return true;
    if (callers_.contains(frame.module)) return false;
  }
  // A stack that is cut short in one of its libraries, such as its compiler.
  return lost.stack.size() >= os::heap_log::kMostFrames - 1;
}

}  // namespace mockdriver::report
