#pragma once

#include <cstddef>
#include <cstdint>

namespace mockdriver::os {

struct MemoryOperand {
  /// Never more than the instruction touches, so 1 for any that is not known.
  std::size_t size = 1;
  bool repeats = false;  ///< It is a string instruction, which goes on for as long as RCX says.
};

/// Of the x86-64 instruction at `code`. It knows the moves, and the arithmetic that compilers most
/// often do in memory.
MemoryOperand memory_operand_of(const std::uint8_t* code);

}  // namespace mockdriver::os
