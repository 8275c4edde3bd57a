#pragma once

// SPIR-V's VecTypeHint cannot tell `uint4` from `int4`. Clang's metadata can, so the compiler
// copies the sign into the module as an OpString, as the translator does for the types of
// arguments.

#include <cstdint>
#include <string>
#include <string_view>

#include "mockdriver/kernel/spirv/unit.h"

namespace mockdriver::kernel {

bool has_integer_hint(const Unit& unit);

/// The bytes of `unit`, with a string for each kernel whose hint is unsigned in `llvm_assembly`.
std::string with_hint_signs(const Unit& unit, std::string_view llvm_assembly);

/// The attribute as OpenCL C spells it. `hint` is the operand of the kernel's VecTypeHint.
std::string hint_attribute(const Unit& unit, std::string_view kernel, std::uint32_t hint);

}  // namespace mockdriver::kernel
