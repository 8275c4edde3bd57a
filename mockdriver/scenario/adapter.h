#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace mockdriver::scenario {

/// Of Intel's SYCL runtime: the two for Level Zero, and the one for OpenCL.
enum class Adapter : std::uint8_t { kV1, kV2, kOpenCl };
inline constexpr std::array<std::string_view, 3> kAdapterNames = {"v1", "v2", "opencl"};
inline constexpr std::array kAdapters = {Adapter::kV1, Adapter::kV2, Adapter::kOpenCl};

inline std::string_view name_of(Adapter adapter) {
  return kAdapterNames.at(static_cast<std::size_t>(adapter));
}

}  // namespace mockdriver::scenario
