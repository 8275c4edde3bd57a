#pragma once

// The work that both APIs' commands do. Each function notes the caller's stack, checks its pointers
// with check_range (which throws `error`), and puts the allocations in Work::needs.

#include <array>
#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "mockdriver/api/call.h"
#include "mockdriver/core/command.h"

namespace mockdriver::api {

/// The stack for a new Work. Recording is work too, as the growth check counts it.
ledger::StackId recording_stack(Call& call);

/// A kernel's name for Work::name(), since commands are described after their program is gone.
std::string_view lasting_copy(const std::string& name);

/// Barriers, markers, signals and the like.
Ref<core::Work> no_work(Call& call, core::CommandKind kind);

Ref<core::Work> copy_work(Call& call, void* target, const void* source, std::size_t size,
                          Code error);

/// Bytes in a row, rows, slices.
using Extent = std::array<std::size_t, 3>;

/// Where a three-dimensional region lies in memory.
struct Region {
  const void* base = nullptr;
  Extent origin{};
  std::size_t row_pitch = 0;
  std::size_t slice_pitch = 0;

  /// From `base` to the region's first byte, and to just past its last. They saturate.
  [[nodiscard]] std::size_t begin_offset() const;
  [[nodiscard]] std::size_t end_offset(const Extent& extent) const;
  /// The first byte of its row `y` in its slice `z`.
  [[nodiscard]] core::Address row_begin(std::size_t y, std::size_t z) const;
};

Ref<core::Work> copy_work(Call& call, const Region& target, const Region& source,
                          const Extent& extent, Code error);

/// Repeats a copy of `pattern`; the last repeat may be cut short.
Ref<core::Work> fill_work(Call& call, void* target, std::size_t size,
                          std::span<const std::byte> pattern, Code error);
/// Repeats it along each row.
Ref<core::Work> fill_work(Call& call, const Region& target, const Extent& extent,
                          std::span<const std::byte> pattern, Code error);

/// False once the run is over, and then no further kernel runs.
bool may_touch_program_memory();

/// Anything else, such as a map or a timestamp. `perform` notes its own accesses.
Ref<core::Work> custom_work(Call& call, core::CommandKind kind,
                            std::function<void(core::Execution&)> perform,
                            core::Forecast forecast = {});

}  // namespace mockdriver::api
