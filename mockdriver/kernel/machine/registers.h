#pragma once

#include <vector>

#include "mockdriver/kernel/lanes/lanes.h"
#include "mockdriver/kernel/machine/scratch.h"
#include "mockdriver/kernel/machine/shape.h"

namespace mockdriver::kernel {

/// The register file. A register holds a value in each lane, or a Shape, which is expanded into its
/// lanes only when something needs them.
class Registers {
 public:
  enum class Form : std::uint8_t { kLanes, kLinear, kUniform };

  /// Without `uses_shapes`, every register is always in its lanes. Returns whether the literals
  /// must be set again.
  bool prepare(const Executable& executable, std::uint32_t width, bool uses_shapes);
  /// The shapes that are not uniform mean nothing from then on.
  void set_layout(const Layout& layout) { layout_ = layout; }

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] std::uint32_t width() const { return width_; }
  [[nodiscard]] bool uses_shapes() const { return uses_shapes_; }
  [[nodiscard]] std::size_t capacity() const { return lanes_.capacity(); }

  [[nodiscard]] std::byte* lanes(Operand operand) const {
    return lanes_.data() + operand.index() * slot_bytes_;
  }
  [[nodiscard]] Form form(Operand operand) const { return states_[operand.index()].form; }
  [[nodiscard]] const Shape& shape(Operand operand) const { return states_[operand.index()].shape; }
  [[nodiscard]] std::uint64_t value(Operand operand, std::size_t lane) const;

  /// Makes its lanes hold its value: all of them, or for a temporary at least those of `span`.
  void expand(Operand operand, Run span) {
    State& state = states_[operand.index()];
    if (state.is_expanded) return;
    state.is_expanded = true;
    write(operand, state.shape, operand.index() < first_saved_slot_ ? span : Run{0, width_});
  }
  void set(Operand operand, const Shape& shape) {
    State& state = states_[operand.index()];
    state.shape.copy(shape);
    state.form = shape.is_uniform() ? Form::kUniform : Form::kLinear;
    state.is_expanded = false;
    if (!uses_shapes_) forget_shape(operand);
  }
  /// Writes at least the lanes of `span`, and leaves its form as it is.
  void write(Operand operand, const Shape& shape, Run span) const;
  /// For one whose lanes are about to be written.
  void set_to_lanes(Operand operand) {
    State& state = states_[operand.index()];
    state.form = Form::kLanes;
    state.is_expanded = true;
  }
  /// The same, if some of them must keep their values.
  void forget_shape(Operand operand) {
    expand(operand, {0, width_});
    set_to_lanes(operand);
  }

 private:
  struct alignas(64) State {
    Shape shape;
    Form form = Form::kLanes;
    bool is_expanded = true;
  };

  Scratch lanes_;
  std::vector<State> states_;
  Layout layout_ = {1, 1, 1};
  std::size_t slot_bytes_ = 0;
  std::uint32_t width_ = 0;
  std::uint32_t first_saved_slot_ = 0;
  std::uint64_t executable_ = 0;
  bool uses_shapes_ = false;
};

}  // namespace mockdriver::kernel
