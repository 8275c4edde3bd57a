#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "mockdriver/ledger/names.h"
#include "mockdriver/ledger/snapshot.h"

namespace mockdriver::report {

/// A return address, which means the same in every process and run.
struct RawFrame {
  std::string module;  ///< Its absolute path; empty for generated code.
  std::uint64_t offset = 0;

  friend auto operator<=>(const RawFrame&, const RawFrame&) = default;
};
using RawStack = std::vector<RawFrame>;

RawStack raw_stack(const ledger::Snapshot& snapshot, ledger::StackId id);

struct Frame {
  std::string function;  ///< Whole, with its parameters; may be empty.
  std::string file;      ///< May be empty.
  int line = 0;
  RawFrame address;
};
/// Innermost first.
using Stack = std::vector<Frame>;

/// With inlined calls, and without the driver, the loaders or what lies beneath main(). The first
/// stack through a module is slow; the answers are then kept. Thread-safe.
Stack symbolise(const RawStack& stack);

/// "function at file:line", or "function in module", or "module+0x1234".
std::string to_string(const Frame& frame);

using ledger::short_name;

/// Whether it is the standard library's, which says little about whose fault a finding is.
bool is_library_plumbing(const Frame& frame);

/// Whether `glob` matches its text, or its function: whole, short or unqualified.
bool matches(const std::string& glob, const Frame& frame);

/// Whether it is SYCL's or the C++ bindings', in their libraries or inlined from their headers.
bool is_runtimes(const Frame& frame);
inline bool is_users(const Frame& frame) {
  return !is_runtimes(frame) && !is_library_plumbing(frame);
}

}  // namespace mockdriver::report
