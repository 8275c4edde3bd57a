#include "mockdriver/os/process_memory.h"

#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/uio.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <sstream>
#include <utility>

#include "mockdriver/os/descriptor.h"
#include "mockdriver/os/dynamic_section.h"
#include "mockdriver/os/files.h"
#include "mockdriver/os/pages.h"

namespace mockdriver::os {
namespace {

Mapping::Type type_of(const std::string& permissions, const std::string& name) {
  if (permissions.ends_with('s')) return Mapping::Type::kShared;
  if (name == "[heap]") return Mapping::Type::kMainHeap;
  if (!name.empty() && !name.starts_with("[anon:")) return Mapping::Type::kOther;
  if (permissions.starts_with("---")) return Mapping::Type::kGuard;
  return permissions.starts_with("rw") ? Mapping::Type::kAnonymous : Mapping::Type::kOther;
}

void cut_out(Span hole, std::vector<Span>& spans) {
  for (const Span span : std::exchange(spans, {})) {
    for (const Span rest : {Span{span.begin, std::min(span.end, hole.begin)},
                            Span{std::max(span.begin, hole.end), span.end}}) {
      if (rest.begin < rest.end) spans.push_back(rest);
    }
  }
}

/// Writable segments also hold tables of constants, which look like pointers into the low heap of a
/// program that is linked at a fixed address: those that are read-only once relocated, and the
/// symbols, where patchelf has moved them.
ModuleData data_of(const dl_phdr_info& module) {
  ModuleData data{.path = module.dlpi_name};
  Span read_only;
  for (const auto& segment : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
    const std::uintptr_t begin = segment.p_type == PT_TLS
                                     ? reinterpret_cast<std::uintptr_t>(module.dlpi_tls_data)
                                     : module.dlpi_addr + segment.p_vaddr;
    const Span span{begin, begin + segment.p_memsz};
    if (segment.p_type == PT_GNU_RELRO) read_only = span;
    if ((segment.p_type == PT_TLS && begin != 0) ||
        (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0)) {
      data.spans.push_back(span);
    }
  }
  cut_out(read_only, data.spans);
  cut_out(DynamicSection(module).symbol_table(), data.spans);
  return data;
}

/// DWARF's numbers for the registers that a call preserves.
#ifdef __aarch64__
constexpr std::array kPreservedRegisters = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28};
#else
constexpr std::array kPreservedRegisters = {3, 6, 12, 13, 14, 15};
#endif

struct ExitSearch {
  bool in_exit = false;
  ExitingFrames frames;
};

_Unwind_Reason_Code look_for_exit(_Unwind_Context* context, void* argument) {
  auto& search = *static_cast<ExitSearch*>(argument);
  if (!search.in_exit) {
    search.in_exit = _Unwind_GetRegionStart(context) == reinterpret_cast<std::uintptr_t>(&exit);
    return _URC_NO_REASON;
  }
  search.frames.stack_pointer = _Unwind_GetCFA(context);
  for (const int number : kPreservedRegisters) {
    search.frames.registers.push_back(_Unwind_GetGR(context, number));
  }
  return _URC_END_OF_STACK;
}

}  // namespace

const Span* span_at(std::span<const Span> spans, std::uintptr_t address) {
  const auto after = std::ranges::upper_bound(spans, address, {}, &Span::begin);
  return after != spans.begin() && std::prev(after)->contains(address) ? &*std::prev(after)
                                                                       : nullptr;
}

std::vector<Mapping> own_mappings() {
  std::vector<Mapping> mappings;
  std::istringstream maps(try_read_file("/proc/self/maps").value_or(""));
  for (std::string line; std::getline(maps, line);) {
    std::istringstream fields(line);
    Span span;
    char dash = 0;
    std::string permissions;
    std::string skipped;
    std::string name;
    fields >> std::hex >> span.begin >> dash >> span.end >> permissions >> skipped >> skipped >>
        skipped >> std::ws;
    std::getline(fields, name);
    mappings.push_back({span, type_of(permissions, name), permissions.starts_with("rw"), name});
  }
  return mappings;
}

std::span<const std::uintptr_t> read_words(std::uintptr_t address, std::span<std::uintptr_t> room) {
  const iovec to{room.data(), room.size_bytes()};
  const iovec from{reinterpret_cast<void*>(address), room.size_bytes()};
  ssize_t size = process_vm_readv(getpid(), &to, 1, &from, 1, 0);
  // Emulators and some sandboxes lack that call.
  if (size < 0 && errno != EFAULT) {
    const Descriptor memory(open("/proc/self/mem", O_RDONLY | O_CLOEXEC));
    size = pread(memory.number(), room.data(), room.size_bytes(), static_cast<off_t>(address));
  }
  return room.first(static_cast<std::size_t>(std::max<ssize_t>(size, 0)) / sizeof(std::uintptr_t));
}

std::vector<ModuleData> data_of_modules() {
  std::vector<ModuleData> modules;
  visit_modules([&](const dl_phdr_info& module) {
    modules.push_back(data_of(module));
    return false;
  });
  return modules;
}

std::vector<std::uintptr_t> thread_specific_values() {
  std::vector<std::uintptr_t> values;
  for (pthread_key_t key = 0; key < PTHREAD_KEYS_MAX; ++key) {
    if (void* value = pthread_getspecific(key)) {
      values.push_back(reinterpret_cast<std::uintptr_t>(value));
    }
  }
  return values;
}

ExitingFrames exiting_frames() {
  ExitSearch search;
  _Unwind_Backtrace(&look_for_exit, &search);
  return std::move(search.frames);
}

StackHint own_stack() {
  return {reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)), pthread_self()};
}

Span stack_in(std::span<const Mapping> mappings, StackHint hint) {
  const auto mapping = std::ranges::find_if(
      mappings, [&](const Mapping& each) { return each.span.contains(hint.inside); });
  if (mapping == mappings.end()) return {};
  // The kernel may have joined the mapping to the next. The control block is at the stack's top.
  Span stack = mapping->span;
  if (stack.contains(hint.control_block)) {
    stack.end = std::min(stack.end, (hint.control_block / page_size() + 1) * page_size());
    // Or to the one before, where the guard is no mapping of its own.
    std::array<std::uintptr_t, 1> word{};
    std::uintptr_t bottom = hint.inside / page_size() * page_size();
    while (bottom > stack.begin && !read_words(bottom - page_size(), word).empty())
      bottom -= page_size();
    stack.begin = bottom;
  }
  return stack;
}

}  // namespace mockdriver::os
