#include "mockdriver/report/stack.h"

#include <fmt/core.h>

#include <algorithm>

#include "mockdriver/ledger/modules.h"
#include "mockdriver/os/files.h"
#include "mockdriver/os/glob.h"
#include "mockdriver/os/symbols.h"

namespace mockdriver::report {
namespace {

using ledger::is_language_runtime;

/// Drops the frames that start a process or a thread.
void trim_start_up(Stack& stack) {
  const auto main = std::ranges::find(stack, "main", &Frame::function);
  if (main != stack.end()) stack.erase(main + 1, stack.end());
  const bool through_libc =
      stack.size() > 2 && is_language_runtime(stack.rbegin()[1].address.module);
  if (main == stack.end() && through_libc &&
      (stack.back().function == "_start" || stack.back().function.empty())) {
    stack.pop_back();
  }
  while (stack.size() > 1 && is_language_runtime(stack.back().address.module)) stack.pop_back();
}

}  // namespace

RawStack raw_stack(const ledger::Snapshot& snapshot, ledger::StackId id) {
  RawStack stack;
  for (const ledger::Frame& frame : snapshot.stack(id)) {
    const std::string& module = snapshot.text(frame.module);
    stack.push_back({module, module.empty() ? 0 : frame.offset});
  }
  return stack;
}

Stack symbolise(const RawStack& stack) {
  Stack frames;
  for (const RawFrame& raw : stack) {
    if (ledger::is_driver(raw.module) || ledger::is_loader(raw.module)) continue;
    for (const os::Symbol& symbol : os::symbols_at(raw.module, raw.offset)) {
      frames.push_back({symbol.function, symbol.file, symbol.line, raw});
    }
  }
  trim_start_up(frames);
  return frames;
}

std::string to_string(const Frame& frame) {
  if (frame.address.module.empty()) return "(generated code)";
  const std::string module = os::file_name(frame.address.module);
  if (frame.function.empty()) return fmt::format("{}+{:#x}", module, frame.address.offset);
  if (frame.file.empty()) return fmt::format("{} in {}", frame.function, module);
  return fmt::format("{} at {}:{}", frame.function, frame.file, frame.line);
}

bool is_library_plumbing(const Frame& frame) {
  const std::string name = short_name(frame.function);
  return name.starts_with("std::") || name.starts_with("__gnu_cxx::") ||
         name.starts_with("operator new") || name.starts_with("__gthread_") ||
         frame.file.find("/include/c++/") != std::string::npos ||
         is_language_runtime(frame.address.module);
}

bool is_runtimes(const Frame& frame) {
  const std::string name = short_name(frame.function);
  return ledger::is_gpu_runtime(frame.address.module) || name.starts_with("sycl::") ||
         name.starts_with("cl::") || frame.file.find("/include/sycl/") != std::string::npos ||
         frame.file.find("/include/CL/") != std::string::npos;
}

bool matches(const std::string& glob, const Frame& frame) {
  if (os::glob_matches(glob, to_string(frame))) return true;
  if (frame.function.empty()) return false;
  const std::string name = short_name(frame.function);
  return os::glob_matches(glob, frame.function) || os::glob_matches(glob, name) ||
         os::glob_matches("*::" + glob, name);
}

}  // namespace mockdriver::report
