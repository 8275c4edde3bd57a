#pragma once

// Which bits of an operation's result are undefined, given those of its operands.

#include <array>
#include <cstdint>

#include "mockdriver/kernel/lanes/lane_ops.h"

namespace mockdriver::kernel {

struct PartlyDefined {
  std::uint64_t value = 0;
  std::uint64_t undefined = 0;
};

struct Propagated {
  std::uint64_t undefined = 0;
  /// It does more than move bits about, as compilers do to copy a struct or to set a bit-field.
  bool computes = true;
};

Propagated propagate(const Instruction& instruction, const std::array<PartlyDefined, 3>& in);

}  // namespace mockdriver::kernel
