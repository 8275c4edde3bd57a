#pragma once

// The scalar functions behind OpenCL.std and the rarer conversions.

#include <optional>

#include "mockdriver/kernel/lanes/lane_function.h"

namespace mockdriver::kernel {

/// An OpenCL.std math function with every operand and the result as a double, which serves the
/// narrower types too. The immediate is the width of the real type.
std::optional<LaneFunction> math_function(std::uint32_t instruction);

/// What a math function of the same kind stores through its pointer operand.
std::optional<LaneFunction> second_result_function(std::uint32_t instruction);

/// An OpenCL.std function of bit patterns, zero-extended to 64 bits. The immediate is their width;
/// bits of the result above it are arbitrary.
std::optional<LaneFunction> bits_function(std::uint32_t instruction);

LaneFunction bit_reverse_function();
LaneFunction half_to_float_function();
/// Rounds to the nearest.
LaneFunction float_to_half_function();
/// The nearest half, as a float.
LaneFunction nearest_half_function();
/// Rounds once. The three halves and the result are held as floats.
LaneFunction half_fma_function();

enum class Number : std::uint8_t { kDouble, kSigned, kUnsigned };

/// From a 64-bit number to a float of `bits` bits. The immediate is the Rounding.
LaneFunction rounding_function(Number from, std::uint32_t bits);

}  // namespace mockdriver::kernel
