#pragma once

// This process's own memory, as a leak checker looks at it.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace mockdriver::os {

struct Span {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;

  [[nodiscard]] std::size_t size() const { return end - begin; }
  [[nodiscard]] bool contains(std::uintptr_t address) const { return address - begin < size(); }
};

/// The one of `spans`, which are sorted and disjoint, that holds `address`; or null.
const Span* span_at(std::span<const Span> spans, std::uintptr_t address);

struct Mapping {
  enum class Type : std::uint8_t { kAnonymous, kGuard, kMainHeap, kShared, kOther };

  Span span;
  Type type = Type::kOther;
  bool is_writable = false;
  std::string path;
};
/// In the order of their addresses.
std::vector<Mapping> own_mappings();

/// Copies words from `address` on, and returns those that it could. Memory that is not there, or
/// that another thread unmaps meanwhile, is no fault.
std::span<const std::uintptr_t> read_words(std::uintptr_t address, std::span<std::uintptr_t> room);

struct ModuleData {
  std::string path;
  std::vector<Span> spans;  ///< Its writable globals, and the calling thread's thread_locals.
};
std::vector<ModuleData> data_of_modules();

/// What the calling thread has stored with pthread_setspecific().
std::vector<std::uintptr_t> thread_specific_values();

/// The frames that were alive when the calling thread called exit(). A main() that has returned has
/// none.
struct ExitingFrames {
  std::uintptr_t stack_pointer = 0;  ///< 0 if the thread is not in exit().
  std::vector<std::uintptr_t> registers;
};
ExitingFrames exiting_frames();

/// Where a thread's stack is, in terms that stay true while it lives.
struct StackHint {
  std::uintptr_t inside = 0;
  std::uintptr_t control_block = 0;
};
StackHint own_stack();
/// All of it, with the thread's thread_local variables.
Span stack_in(std::span<const Mapping> mappings, StackHint hint);

}  // namespace mockdriver::os
