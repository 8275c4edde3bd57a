#pragma once

// Most integers in a kernel are the same for all work-items, or are a linear function of their ids.
// Such a value is held as its Shape, and computing with it costs as much as for one work-item. An
// address with a shape is checked by its ends, and its bytes move as a block.

#include <array>
#include <cstdint>
#include <utility>

#include "mockdriver/kernel/lowering/code.h"

namespace mockdriver::kernel {

/// A batch's lanes as a box: lane (x, y, z) is x + layout[0] * (y + layout[1] * z). Axes with one
/// lane come last.
using Layout = std::array<std::uint32_t, 3>;

/// Lane (x, y, z) holds base + x * step[0] + y * step[1] + z * step[2], which wraps as lanes do.
/// In a 32-bit shape the base is zero-extended and the steps are sign-extended. An axis with one
/// lane has no step.
struct Shape {
  std::uint64_t base = 0;
  std::array<std::uint64_t, 3> step = {};

  /// Word by word: a wider load of what was just computed would stall the processor.
  void copy(const Shape& other) {
    base = other.base;
    step[0] = other.step[0];
    step[1] = other.step[1];
    step[2] = other.step[2];
  }
  [[nodiscard]] bool is_uniform() const { return (step[0] | step[1] | step[2]) == 0; }
  /// Whether no sum of its steps over a batch can wrap in 64 bits.
  [[nodiscard]] bool has_small_steps() const {
    constexpr std::uint64_t kLimit = std::uint64_t{1} << 48U;
    return ((step[0] + kLimit) | (step[1] + kLimit) | (step[2] + kLimit)) < 2 * kLimit;
  }
  /// How far its lanes lie below and above the base, given small steps.
  [[nodiscard]] std::pair<std::uint64_t, std::uint64_t> reach(const Layout& layout) const {
    std::uint64_t below = 0;
    std::uint64_t sum = 0;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::uint64_t along = step[axis] * (layout[axis] - 1);
      below -= static_cast<std::int64_t>(along) < 0 ? along : 0;
      sum += along;
    }
    return {below, sum + below};
  }
  /// How many lanes in a row rise by step[0].
  [[nodiscard]] std::uint32_t row_length(const Layout& layout) const {
    std::uint32_t length = layout[0];
    for (std::size_t axis = 1; axis < 3 && step[axis] == step[0] * length; ++axis)
      length *= layout[axis];
    return length;
  }
  [[nodiscard]] std::uint64_t at(std::uint32_t lane, const Layout& layout) const {
    const std::uint32_t row = lane / layout[0];
    return base + lane % layout[0] * step[0] + row % layout[1] * step[1] +
           row / layout[1] * step[2];
  }
  [[nodiscard]] bool has_steps_of(const Shape& other) const {
    return ((step[0] ^ other.step[0]) | (step[1] ^ other.step[1]) | (step[2] ^ other.step[2])) == 0;
  }
  bool operator==(const Shape& other) const { return base == other.base && has_steps_of(other); }
};

/// base + lane * step
inline Shape ramp(std::uint64_t base, std::uint64_t step, const Layout& layout) {
  Shape shape{base};
  for (std::size_t axis = 0; axis < 3; step *= layout[axis++])
    shape.step[axis] = layout[axis] > 1 ? step : 0;
  return shape;
}

/// Calls `visit(first lane, first value)` for each row of `shape.row_length(layout)` lanes.
template <class Visit>
[[gnu::always_inline]] inline void for_each_row(const Shape& shape, const Layout& layout,
                                                const Visit& visit) {
  const Shape own = shape;
  const std::uint32_t length = own.row_length(layout);
  const std::uint32_t rows = length == layout[0] ? layout[1] : 1;
  const std::uint32_t slices = length <= layout[0] * layout[1] ? layout[2] : 1;
  std::uint32_t lane = 0;
  for (std::uint32_t z = 0; z < slices; ++z) {
    for (std::uint32_t y = 0; y < rows; ++y, lane += length) {
      visit(lane, own.base + y * own.step[1] + z * own.step[2]);
    }
  }
}

/// Gives the result of an instruction that has an `op`. False if that has no shape.
bool combine(const Instruction& instruction, const Shape& a, const Shape& b, const Shape& c,
             const Layout& layout, Shape& result);

}  // namespace mockdriver::kernel
