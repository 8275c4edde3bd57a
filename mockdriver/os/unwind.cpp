#include "mockdriver/os/unwind.h"

#include <sys/auxv.h>
#include <unwind.h>

#include <cstdlib>
#include <memory>

#include "mockdriver/os/dynamic_section.h"

namespace mockdriver::os {
namespace {

struct Walk {
  std::uintptr_t from;
  std::size_t limit;
  std::vector<ReturnAddress> found;
};

[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] _Unwind_Reason_Code visit_frame(
    _Unwind_Context* context, void* argument) {
  auto& walk = *static_cast<Walk*>(argument);
  const std::uintptr_t frame = _Unwind_GetCFA(context);
  const std::uintptr_t address = _Unwind_GetIP(context);
  if (address == 0) return _URC_END_OF_STACK;
  if (walk.found.empty() && frame < walk.from) return _URC_NO_REASON;
  // Where a call instruction pushes the return address, it lies just below the frame address.
  const auto* slot = reinterpret_cast<const std::uintptr_t*>(frame) - 1;
  walk.found.push_back({address, *slot == address ? slot : nullptr});
  return walk.found.size() < walk.limit ? _URC_NO_REASON : _URC_END_OF_STACK;
}

_Unwind_Reason_Code visit_interrupted_frame(_Unwind_Context* context, void* argument) {
  auto& walk = *static_cast<Walk*>(argument);
  int interrupted = 0;
  const std::uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
  if (address == 0) return _URC_END_OF_STACK;
  if (walk.found.empty() && interrupted == 0) return _URC_NO_REASON;
  // Readers take one off a return address, to get into the call.
  walk.found.push_back({address + (interrupted != 0 ? 1 : 0)});
  return walk.found.size() < walk.limit ? _URC_NO_REASON : _URC_END_OF_STACK;
}

constexpr const char* kProgram = "/proc/self/exe";

std::string resolved(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> absolute(realpath(path.c_str(), nullptr), &free);
  return absolute ? absolute.get() : path;
}

}  // namespace

std::vector<ReturnAddress> unwind_from(const void* frame, std::size_t limit) {
  Walk walk{reinterpret_cast<std::uintptr_t>(frame), limit, {}};
  walk.found.reserve(limit);
  _Unwind_Backtrace(&visit_frame, &walk);
  return std::move(walk.found);
}

std::vector<ReturnAddress> unwind_from_signal(std::size_t limit) {
  Walk walk{0, limit, {}};
  _Unwind_Backtrace(&visit_interrupted_frame, &walk);
  return std::move(walk.found);
}

const std::string& program_path() {
  // Never destroyed, because static destructors call the driver too.
  static const auto* const program = new std::string(resolved(kProgram));
  return *program;
}

CodeLocation locate_code(std::uintptr_t address) {
  // Not dladdr: that takes the lock which dlopen holds while constructors call the driver.
  CodeLocation location;
  visit_modules([&](const dl_phdr_info& module) {
    const std::uintptr_t offset = address - module.dlpi_addr;
    if (!segment_at(module, offset)) return false;
    location = {*module.dlpi_name ? module.dlpi_name : kProgram, offset,
                module.dlpi_addr == getauxval(AT_BASE)};
    return true;
  });
  std::string& path = location.module;
  if (path == kProgram) {
    path = program_path();
  } else if (!path.empty() && path[0] != '/') {
    path = resolved(path);
  }
  return location;
}

}  // namespace mockdriver::os
