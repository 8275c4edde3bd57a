#pragma once

#include "mockdriver/kernel/lanes/half.h"
#include "mockdriver/kernel/lanes/lane_ops.h"
#include "mockdriver/kernel/lowering/code.h"
#include "mockdriver/kernel/lowering/linker.h"

namespace mockdriver::kernel {

/// Writes one Function: instructions on scalars, blocks and edges. It folds constants as it goes,
/// and at the end drops what is unused and allocates registers.
class Builder {
 public:
  using Label = std::uint32_t;

  explicit Builder(Linker& linker) : linker_(linker) {}

  Operand literal(std::uint64_t value, bool wide) { return linker_.literal(value, wide); }
  /// A literal as wide as `like`.
  Operand literal(std::uint64_t value, Operand like) { return literal(value, like.wide()); }
  /// A register that edges write: a phi, parameter or result.
  Operand variable(bool wide);

  Operand apply(const LaneFunction& function, Operand a, Operand b = {}, Operand c = {},
                std::uint64_t immediate = 0);
  Operand apply(LaneOp op, Operand a, Operand b = {}, Operand c = {}, std::uint64_t immediate = 0) {
    return apply(lane_function(op, a.wide()), a, b, c, immediate);
  }
  Operand with(LaneOp op, Operand a, std::uint64_t b) { return apply(op, a, literal(b, a)); }
  Operand select(Operand condition, Operand yes, Operand no) {
    if (const auto known = linker_.literal_value(condition); known && yes.wide() == no.wide())
      return *known != 0 ? yes : no;
    return yes == no ? yes : apply(LaneOp::kSelect, yes, no, condition);
  }
  void effect(const Instruction& instruction);
  /// An effect that has a result.
  Operand produce(Instruction instruction, bool wide);

  // Integers of any width, zero-extended in their lanes.
  Operand resize(Operand x, bool wide) { return x.wide() == wide ? x : apply(LaneOp::kResize, x); }
  /// Clears what is above `bits`.
  Operand wrap(Operand x, std::uint32_t bits);
  /// Fills what is above `bits` with the sign.
  Operand extend(Operand x, std::uint32_t bits);
  Operand convert_int(Operand x, std::uint32_t from, std::uint32_t to, bool is_signed);
  /// `address` plus a signed index of `bits` bits times `size`.
  Operand offset(Operand address, Operand index, std::uint32_t bits, std::uint64_t size);

  Operand convert_float(Operand x, std::uint32_t from, std::uint32_t to,
                        Rounding rounding = Rounding::kNearestEven);
  /// A half, from three that have been converted to floats.
  Operand half_fma(Operand a, Operand b, Operand c);
  Operand int_to_float(Operand x, std::uint32_t from, bool is_signed, std::uint32_t to,
                       Rounding rounding = Rounding::kNearestEven);
  /// Saturates.
  Operand float_to_int(Operand x, std::uint32_t from, std::uint32_t to, bool is_signed,
                       Rounding rounding = Rounding::kTowardZero);
  Operand saturate_int(Operand x, std::uint32_t from, bool from_signed, std::uint32_t to,
                       bool to_signed);

  Label new_label();
  /// Starts the next block, and returns its index.
  std::uint32_t begin(Label label);
  /// Adds an edge to the open block. The moves happen as if at once.
  void add_edge(Label target, std::span<Move> moves = {}, std::uint64_t value = 0);
  void end(Exit exit, Operand selector = {});
  /// Each of these two ends the open block and begins the one where work goes on.
  void call(std::uint32_t callee, Scalars arguments);
  void barrier(Operand semantics);

  /// The address and region of a new private variable. Callees must have been declared.
  std::array<Operand, 2> private_variable(Storage storage);
  void declare_callee(std::uint32_t callee);

  /// What follows comes from this one of Library::lines.
  void set_line(std::uint32_t line) { line_ = line; }

  Function& function() { return function_; }
  Function finish() &&;

 private:
  static constexpr std::uint32_t kNoBlock = UINT32_MAX;

  struct Register {
    std::uint32_t block = kNoBlock;  ///< Where it is computed; a variable has none.
    std::uint32_t uses = 0;
    bool saved = false;
    bool surely_used = false;  ///< In its own block, whatever the values are.
    Operand place;
    Operand as_float;  ///< Of a half, if that was computed with it.
  };

  std::optional<Operand> fold(const LaneFunction& function, const Instruction& instruction);
  Operand new_register(bool wide, std::uint32_t block);
  Operand half_of(Operand x, Operand rounded);
  Operand half_as_float(Operand x);

  void settle_speculation();
  void count_uses();
  void remove_unused();
  void allocate_registers();
  void note_constant(Operand operand);
  template <class Visit>
  void visit_exit(Block& block, Visit visit);

  Linker& linker_;
  Function function_;
  std::vector<Register> registers_;
  std::vector<std::uint32_t> label_blocks_;
  std::uint32_t line_ = 0;
};

}  // namespace mockdriver::kernel
