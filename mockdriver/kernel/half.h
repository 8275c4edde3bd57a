#pragma once

#include <cstdint>

namespace mockdriver::kernel {

/// In the order of SPIR-V's FPRoundingMode.
enum class Rounding : std::uint8_t { kNearestEven, kTowardZero, kUp, kDown };

float half_to_float(std::uint32_t half);
std::uint32_t to_half(double value, Rounding rounding = Rounding::kNearestEven);

}  // namespace mockdriver::kernel
