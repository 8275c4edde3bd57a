#pragma once

// The names of both APIs' entry points and error codes.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mockdriver::scenario {

enum class Api : std::uint8_t { kLevelZero, kOpenCl };

inline Api api_of(std::string_view call) {
  return call.starts_with("cl") ? Api::kOpenCl : Api::kLevelZero;
}

/// Only OpenCL's errors are negative.
inline Api api_of_error(std::int32_t code) { return code < 0 ? Api::kOpenCl : Api::kLevelZero; }

/// Every entry point that a rule may name, sorted.
std::span<const std::string_view> known_calls();

/// The name of every result but success.
std::span<const std::string_view> known_errors();

/// The code of "ZE_RESULT_ERROR_..." or "CL_...".
std::optional<std::int32_t> error_code(std::string_view name);

/// The name of a result, or its number where it has none.
std::string error_name(Api api, std::int32_t code);

/// The errors that the specification lets a correct call to `call` return, such as running out of
/// memory, the likeliest first. Empty for a call that cannot fail when used correctly.
std::vector<std::int32_t> runtime_errors(std::string_view call);

/// Whether `code` is how `call` says that the code which it was given does not compile or link.
bool is_failed_build(std::string_view call, std::int32_t code);

}  // namespace mockdriver::scenario
